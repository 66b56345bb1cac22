// The line to the server. One loop carries all messages, in order and in batches. It runs from `session.start`, because
// the client cuts off whatever a hook has begun when that hook's agent is stopped.
/** @import { EngineInterface, SessionStartInput, SessionUsage } from "claude-code" */
/** @import { Answers, Batch, Message, PlanWindow, Replies } from "../types/messages" */
import { billIn, enteredAt, noteSession } from "./bill.js"
import { BUILDING, exchange } from "./child.js"
import { now } from "./clock.js"
import { setTranslations, tr } from "./i18n.js"

const MOST_IN_A_BATCH = 32
const MOST_KEPT = 2000 // reports, during an outage. The transcripts have what is dropped
const LEISURE_MS = 250 // for which a message that nobody waits for waits for company
const RECONCILE_MS = 1200 // by when an ended agent's transcript is written
const FIRST_RETRY_MS = 500
const LAST_RETRY_MS = 8000
const BUILD_RETRY_MS = 2000
const RELOAD_MS = 250 // from the end of the old copy's server to the start of the new copy
const REPORTS = ["Started", "Answered", "MainAnswered", "SideRequest", "Compacted", "Ended", "Chosen"] // late too
const OUTAGE =
  "Model Guard did not answer. Agents run without the model policy and spending limits until it does. " +
  "Run `/model-guard doctor` to find the cause."
const RECOVERY = "Model Guard is working again, and has counted what was spent in the meantime."
const READY = "Model Guard is installed and ready. Run `/model-guard setup` to see how you could spend less."

/** @typedef {{ message: Message, isDue: boolean, resolve: (answer: any) => void }} Letter */

const thisCopy = crypto.randomUUID()
/** @type {Letter[]} */
let queue = []
/** @type {"closed" | "open" | "outage" | "building"} */
let state = "closed"
let outage = "" // its name, until the server has heard of it
let wake = () => {}
/** @type {Array<(_: null) => void>} */
const awaitingBuild = []
let announced = ""
let greeted = ""
let reports = 0
let shownStatus = ""
let canAsk = true
let isInteractive = false
let wantsReconciling = false
let isReconcilingTimed = false
let isLeisureTimed = false
/** @type {Promise<unknown>} */
let lastAtLeisure = Promise.resolve()

/**
 * Resolves to the server's answer, or to null where it has none. Nothing waits for a server that is known to be out.
 * @template {Message} Sent
 * @param {Sent} message
 */
export function ask(message) {
  return post(message, true)
}

/**
 * Like `ask`, but the message goes with the next batch, since each batch costs the client five calls.
 * @template {Message} Sent
 * @param {Sent} message
 */
export function askAtLeisure(message) {
  return post(message, false)
}

/**
 * @template {Message} Sent
 * @param {Sent} message
 * @param {boolean} isDue
 * @returns {Promise<Answers[Sent["type"]] | null>}
 */
function post(message, isDue) {
  if (state === "open") {
    /** @type {Promise<Answers[Sent["type"]] | null>} */
    const answer = new Promise((resolve) => queue.push({ message, isDue, resolve }))
    if (!isDue) lastAtLeisure = answer
    wake()
    return answer
  }
  if (REPORTS.includes(message.type) && queue.length < MOST_KEPT) queue.push({ message, isDue, resolve() {} })
  return Promise.resolve(null)
}

/** Sends what is waiting, and resolves once all that was asked at leisure has its answer. */
export function flush() {
  for (const letter of queue) letter.isDue = true
  wake()
  return lastAtLeisure
}

/** Returns the ID of a report about a request. Call it when sending the report, so that the numbers arrive in order. */
export function nextReportId() {
  reports += 1
  return { reporter: thisCopy.slice(0, 8), number: reports }
}

export function isBuilding() {
  return state === "building"
}

/** Resolves once the server answers, or is down for another reason than the plugin's first build. */
export function built() {
  return new Promise((resolve) => (isBuilding() ? awaitingBuild.push(resolve) : resolve(null)))
}

export function hasAUser() {
  return isInteractive
}

/** Has the server go over the transcripts, once they have had time to be written. */
export function reconcileSoon() {
  wantsReconciling = true
  wake()
}

/** A dialog rejects both where nobody is there and where the user dismisses it. Returns whether anybody was. */
export function wasDismissed() {
  canAsk = isInteractive
  return isInteractive
}

export function hangUp() {
  state = "closed"
  for (const { resolve } of queue.splice(0)) resolve(null)
}

/**
 * For when the plugin is turned off, and the session goes on.
 * @param {EngineInterface} $
 */
export async function withdraw($) {
  await $.env.set("AGENT_MODEL_GUARD_SERVED", "off")
}

/**
 * Before a command hook judges a call. `/clear` changes the session's ID and raises no start, and a managed hook, which
 * sees none of our variables, must find that the server has been there.
 * @param {EngineInterface} $
 */
export async function prepareTheHooks($) {
  if ((await announce($)) !== greeted) await ask({ type: "Reconcile" })
}

/**
 * Tells the session's command hooks whether the server is at work.
 * @param {EngineInterface} $
 */
export async function announce($) {
  const sessionId = await $.session.id()
  await noteSession($, sessionId)
  const isOut = state === "outage" || state === "building"
  const news = `${sessionId} ${isOut}`
  if (news !== announced) {
    announced = news
    await $.env.set("AGENT_MODEL_GUARD_SERVED", isOut ? undefined : sessionId)
    await $.env.set("AGENT_MODEL_GUARD_LAPSE", state === "outage" ? `${sessionId} ${outage}` : undefined)
  }
  return sessionId
}

/**
 * @param {EngineInterface} $
 * @param {SessionStartInput} start
 * @param {() => Pick<Batch["info"], "running" | "is_in_a_turn">} activity
 * @param {(ms: number) => void} checkIn called when the server wants a `Check`
 */
export async function serve($, start, activity, checkIn) {
  state = "open"
  isInteractive = start.isInteractive
  await $.env.set("AGENT_MODEL_GUARD_COPY", thisCopy)
  const client = (await $.session.version()).version
  let retryMs = FIRST_RETRY_MS
  while (!isClosed()) {
    const letters = queue.splice(0, MOST_IN_A_BATCH)
    const setting = { folder: start.cwd, client, can_ask: canAsk, is_interactive: isInteractive, ...activity() }
    const outcome = await deliver($, letters, setting, checkIn).catch(() => null)
    if (outcome !== BUILDING) for (const resolve of awaitingBuild.splice(0)) resolve(null)
    if (outcome === "delivered") {
      retryMs = FIRST_RETRY_MS
      await idle($)
    } else if (isClosed() || (await isReplaced($).catch(() => false))) {
      queue.push(...letters)
      hangUp()
    } else {
      await fallOut($, letters, outcome === BUILDING)
      await $.clock.sleep(retryMs)
      retryMs = Math.min(2 * retryMs, isBuilding() ? BUILD_RETRY_MS : LAST_RETRY_MS)
    }
  }
}

function isClosed() {
  return state === "closed"
}

/**
 * A reload ends the old copy's server, raises no event, and lets that copy run on while it has a request out.
 * @param {EngineInterface} $
 */
async function isReplaced($) {
  if (state === "open") await $.clock.sleep(RELOAD_MS)
  return (await $.env.get("AGENT_MODEL_GUARD_COPY")) !== thisCopy
}

/**
 * @param {EngineInterface} $
 * @param {Letter[]} letters
 * @param {Omit<Batch["info"], "session_id">} setting
 * @param {(ms: number) => void} checkIn
 */
async function deliver($, letters, setting, checkIn) {
  const [sessionId, usage] = await Promise.all([announce($), $.session.usage()])
  const hello = sessionId !== greeted || state !== "open" ? [await helloLetter($, sessionId)] : []
  const sent = state === "open" ? [...hello, ...letters] : [...letters, ...hello]
  const bill = await billIn($, usage)
  const measures = { plan: planWindows(usage), bill, now: now(), cache_lifetime: usage.promptCache?.ttl }
  const info = { session_id: sessionId, entered_at: enteredAt(), ...measures, ...setting }
  /** @type {Batch} */
  const batch = { info, messages: sent.map(({ message }) => message) }
  const line = await exchange($, `${JSON.stringify(batch, wellFormed)}\n`)
  if (typeof line !== "string") return line
  /** @type {Replies | null} */
  const replies = JSON.parse(line)
  if (!replies) return null
  greeted = sessionId
  if (replies.translations) setTranslations(replies.translations)
  if (state === "outage" || state === "building") await recover($)
  show($, replies)
  if (replies.check_in_ms) checkIn(replies.check_in_ms)
  for (const [place, { resolve }] of sent.entries()) resolve(replies.answers[place] ?? null)
  return "delivered"
}

/**
 * @param {EngineInterface} $
 * @param {string} sessionId
 * @returns {Promise<Letter>}
 */
async function helloLetter($, sessionId) {
  const news = { outage: outage && `${sessionId} ${outage}`, managed_settings: await managedPricing($) }
  return { message: { type: "Hello", ...news }, isDue: true, resolve: reconcileOn }
}

/**
 * Resolves to the managed settings that change prices. Only the client knows those from a server or a device profile.
 * @param {EngineInterface} $
 */
async function managedPricing($) {
  const managed = await $.settings.read({ source: "policy" }).catch(() => null)
  return managed && { modelPricing: managed.modelPricing }
}

/**
 * @param {SessionUsage} usage
 * @returns {PlanWindow[]}
 */
function planWindows({ rateLimits }) {
  return rateLimits.map(({ kind, percentUsed, resetsAt }) => ({
    window: kind,
    percent: percentUsed,
    resets_at: Date.parse(resetsAt ?? "") || null,
  }))
}

/**
 * Half a surrogate pair is legal in a name that the model typed, but not in the server's JSON.
 * @param {string} _key
 * @param {unknown} value
 */
export function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value
}

/** @param {EngineInterface} $ */
async function idle($) {
  while (!queue.some(({ isDue }) => isDue)) {
    timeReconciling($)
    timeLeisure($)
    await new Promise((resolve) => {
      wake = () => resolve(null)
    })
  }
  timeReconciling($)
}

/** @param {EngineInterface} $ */
function timeLeisure($) {
  if (queue.length === 0 || isLeisureTimed) return
  isLeisureTimed = true
  $.clock.after(LEISURE_MS, () => {
    isLeisureTimed = false
    void flush()
  })
}

/** @param {EngineInterface} $ */
function timeReconciling($) {
  if (!wantsReconciling || isReconcilingTimed) return
  wantsReconciling = false
  isReconcilingTimed = true
  $.clock.after(RECONCILE_MS, () => {
    isReconcilingTimed = false
    void ask({ type: "Reconcile" }).then(reconcileOn)
  })
}

/** @param {Answers["Reconcile"] | null} progress */
function reconcileOn(progress) {
  if (progress && !progress.is_reconciled) reconcileSoon()
}

/**
 * Lets every agent go on, and keeps the reports for when the server is back.
 * @param {EngineInterface} $
 * @param {Letter[]} unanswered
 * @param {boolean} isForABuild
 */
async function fallOut($, unanswered, isForABuild) {
  const letters = [...unanswered, ...queue]
  queue = letters.filter(({ message }) => REPORTS.includes(message.type))
  if (state !== "outage" && isForABuild) {
    state = "building" // the launcher tells the user itself
  } else if (state !== "outage") {
    state = "outage"
    outage = String(Date.now())
    announced = ""
    $.ui.log(tr(OUTAGE))
    showStatus($, tr("not working"))
  }
  await announce($).catch(() => {})
  for (const { resolve } of letters) resolve(null)
}

/** @param {EngineInterface} $ */
async function recover($) {
  $.ui.log(tr(state === "outage" ? RECOVERY : READY))
  state = "open"
  outage = ""
  await announce($)
}

/**
 * @param {EngineInterface} $
 * @param {Replies} replies
 */
function show($, { tell, status }) {
  for (const line of tell) $.ui.log(line)
  showStatus($, status)
}

/**
 * @param {EngineInterface} $
 * @param {string} status
 */
function showStatus($, status) {
  if (status === shownStatus) return
  shownStatus = status
  $.ui.status(status || undefined)
}
