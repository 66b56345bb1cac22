// Translations of the mod's own messages. The server sends them, so a message is English until it has answered once.

/** @type {Record<string, string>} */
let translations = {}

/** @type {() => void} */
let notify = () => {}

/** Resolves once there are translations, which is never in English. */
export const translated = new Promise((resolve) => {
  notify = () => resolve(null)
})

/** @param {Record<string, string>} received */
export function setTranslations(received) {
  translations = received
  if (Object.keys(received).length > 0) notify()
}

/** @param {string} message one of those in hooks/server/mod_texts.py */
export function tr(message) {
  return translations[message] ?? message
}
