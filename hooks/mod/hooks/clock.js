// The wall clock. No variable or setting moves it, since a repository could then multiply the pings. Tests that need
// time to pass replace this file in their own copy of the mod.
/** @import { EngineInterface } from "claude-code" */

const NAP_MS = 10_000

/** In milliseconds since the epoch. */
export function now() {
  return Date.now()
}

/**
 * Runs an action at a moment. Timers stand still while a laptop sleeps, so this looks at the wall clock between short ones.
 * @param {EngineInterface} $
 * @param {number} moment
 * @param {() => Promise<void>} action
 */
export async function at($, moment, action) {
  for (let left = moment - now(); left > 0; left = Math.min(left - NAP_MS, moment - now())) {
    await $.clock.sleep(Math.min(left, NAP_MS))
  }
  await action()
}
