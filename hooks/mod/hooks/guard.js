// The line to the guard: one Python process for the session, which answers each line of JSON with another.
import { guardCommand } from "./command.js"

const PATIENCE_MS = 2000
const MOST_STARTS = 5
const LAPSE =
  "the guard did not answer, so agents go on without the policy and its limits until it does. " +
  "`model-guard doctor` looks for the cause."

let session = {}
let connecting = null // resolves to the child, or to null if it cannot start
let failures = 0
let isFaulty = false
let hasToldOfLapse = false
let shownStatus

// The variable tells the guard's hooks that the mod is here. A `claude` started from this one has another ID.
export async function enterSession($, facts) {
  if (facts.session_id !== session.session_id) hasToldOfLapse = false
  session = facts
  await $.env.set("AGENT_MODEL_GUARD_MOD", session.session_id)
}

export function sessionId() {
  return session.session_id
}

// Starts the guard unless it is running.
export function connect($) {
  if (!connecting && failures < MOST_STARTS) connecting = open($)
}

// Resolves to the guard's answer, or to null if it gives none in time, of which the person is told once.
export async function ask($, name, facts) {
  const answer = await mention($, name, facts)
  if (!answer && isFaulty) await tellOfLapse($)
  return answer
}

// Like `ask`, for what no agent waits on. The client ends the guard before the session, which is no lapse.
export async function mention($, name, facts) {
  const child = await connecting
  if (!child || child.isStalled) return null
  const id = ++child.lastId
  if (child.waiting.size === 0) child.lastHeard = Date.now()
  const answered = new Promise((resolve) => child.waiting.set(id, resolve))
  const text = JSON.stringify({ id, hook_event_name: name, ...session, ...facts }) + "\n"
  $.process.send({ token: child.token, text }).catch(() => {})
  watch($, child)
  const answer = await answered
  if (!answer || answer.has_failed) return null
  if (answer.tell) $.ui.log(answer.tell)
  if ((facts.session_id ?? sessionId()) === sessionId()) showStatus($, answer.status)
  return answer
}

// The client skips a hook that waits ten seconds with no call of its own in flight, so this keeps a read in flight.
export async function waitPatiently($, promise) {
  const child = await connecting
  let isSettled = false
  const settled = promise.finally(() => (isSettled = true))
  while (child && !child.hasEnded && !isSettled) await Promise.race([settled, listen($, child)])
  await settled
}

async function open($) {
  try {
    const { argv, env } = await guardCommand($)
    const hookEnv = await $.process.hookEnv()
    const { token } = await $.process.open({ argv: [...argv, "--serve"], env: { ...hookEnv, ...env } })
    const child = { token, lastId: 0, waiting: new Map(), unread: "" }
    listenToTheEnd($, child)
    return child
  } catch {
    connecting = null
    failures += 1
    isFaulty = true
    return null
  }
}

async function listenToTheEnd($, child) {
  while (!child.hasEnded) await listen($, child, () => end(child, null))
}

async function listen($, child, onFault = () => {}) {
  const piece = await $.process.read({ token: child.token }).catch(onFault)
  if (piece?.exit) end(child, piece.exit.code)
  if (piece?.stream !== "stdout") return
  const lines = (child.unread + piece.text).split("\n")
  child.unread = lines.pop()
  for (const answer of lines.map(parse).filter(Boolean)) {
    Object.assign(child, { hasAnswered: true, isStalled: false, lastHeard: Date.now() })
    isFaulty = false
    child.waiting.get(answer.id)?.(answer)
    child.waiting.delete(answer.id)
  }
}

function parse(line) {
  try {
    return JSON.parse(line)
  } catch {
    return null
  }
}

// Patience runs from the last answer, since a burst of questions is answered one at a time.
function watch($, child) {
  if (child.isWatched || child.waiting.size === 0) return
  const left = child.lastHeard + PATIENCE_MS - Date.now()
  if (left <= 0) {
    child.isStalled = isFaulty = true
    release(child)
    return
  }
  child.isWatched = true
  $.clock.after(left, () => {
    child.isWatched = false
    watch($, child)
  })
}

// The plugin's launcher exits quietly while its environment is being built, and tells the person itself.
function end(child, exitCode) {
  if (child.hasEnded) return
  child.hasEnded = true
  connecting = null
  isFaulty = exitCode !== 0 || Boolean(child.hasAnswered)
  if (isFaulty) failures += 1
  release(child)
}

function release(child) {
  for (const resolve of child.waiting.values()) resolve(null)
  child.waiting.clear()
}

// The next of the guard's hooks to run sees the variable, and writes the error row.
async function tellOfLapse($) {
  if (hasToldOfLapse) return
  hasToldOfLapse = true
  await $.env.set("AGENT_MODEL_GUARD_LAPSE", session.session_id)
  $.ui.log(LAPSE)
}

function showStatus($, status) {
  if (status === shownStatus) return
  shownStatus = status
  $.ui.status(status || undefined)
}
