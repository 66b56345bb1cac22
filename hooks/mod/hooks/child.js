// The server's process: one line in, and one line out.
/** @import { Child, EngineInterface } from "claude-code" */
import { guardCommand } from "./program.js"

export const BUILDING = Symbol("the plugin's launcher ends quietly while its environment is being built")

// Twice a start and once an answer must fit into the ten seconds that the client gives a hook.
const ANSWER_MS = 2500
const START_MS = 4500
const TICK_MS = 500

/** @type {Child | null} */
let child = null
let canKeepAChild = true
/** @type {{ leftMs: number, expire: () => void } | null} */
let patience = null
let isTicking = false

/**
 * Resolves to the server's line, or to null. A server that has died or hangs is replaced, and its successor is asked.
 * @param {EngineInterface} $
 * @param {string} line
 * @returns {Promise<string | typeof BUILDING | null>}
 */
export async function exchange($, line) {
  const answer = child && (await askHeldChild($, child, line, ANSWER_MS))
  return typeof answer === "string" ? answer : askNewChild($, line).catch(() => null)
}

/**
 * A client that cannot keep a child open gets one for each line, which the server takes like any loss of its memory.
 * @param {EngineInterface} $
 * @param {string} line
 */
async function askNewChild($, line) {
  const { argv, env } = await guardCommand($, "--serve")
  if (canKeepAChild) {
    try {
      child = (await $.process.open({ argv, env })).token
      return await askHeldChild($, child, line, START_MS)
    } catch (error) {
      if (!(error instanceof TypeError)) throw error
      canKeepAChild = false
    }
  }
  const { exitCode, stdout } = await $.process.run(argv, { env, stdin: line, timeoutMs: START_MS + ANSWER_MS })
  return stdout || (exitCode === 0 ? BUILDING : null)
}

/**
 * @param {EngineInterface} $
 * @param {Child} token
 * @param {string} line
 * @param {number} patienceMs
 */
async function askHeldChild($, token, line, patienceMs) {
  const sending = $.process.send({ token, text: line })
  const answer = await Promise.race([readLine($, token).catch(() => null), outOfPatience($, patienceMs, sending)])
  patience = null
  if (typeof answer !== "string") {
    child = null
    $.process.signal({ token, signal: "SIGKILL" }).catch(() => {})
  }
  return answer
}

/**
 * @param {EngineInterface} $
 * @param {Child} token
 */
async function readLine($, token) {
  let line = ""
  while (!line.endsWith("\n")) {
    const piece = await $.process.read({ token })
    if ("exit" in piece) return piece.exit.code === 0 ? BUILDING : null
    if (piece.stream === "stdout" && "text" in piece) line += piece.text
  }
  return line
}

/**
 * A line that was not sent gets no answer, but the read has a moment to tell how the child ended.
 * @param {EngineInterface} $
 * @param {number} leftMs
 * @param {Promise<unknown>} sending
 * @returns {Promise<null>}
 */
function outOfPatience($, leftMs, sending) {
  return new Promise((resolve) => {
    const own = { leftMs, expire: () => resolve(null) }
    patience = own
    sending.catch(() => {
      own.leftMs = Math.min(own.leftMs, 2 * TICK_MS)
    })
    tick($)
  })
}

/**
 * All exchanges share one timer, since setting and cancelling one for each slows a busy session measurably.
 * @param {EngineInterface} $
 */
function tick($) {
  if (isTicking) return
  isTicking = true
  $.clock.after(TICK_MS, () => {
    isTicking = false
    if (!patience) return
    patience.leftMs -= TICK_MS
    if (patience.leftMs > 0) tick($)
    else patience.expire()
  })
}
