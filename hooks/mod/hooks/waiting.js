// The client skips a hook that waits ten seconds with no call of its own in flight. So a hook that must wait longer
// reads a variable again and again, and the mod holds each reading back.
/** @import { EngineInterface } from "claude-code" */

const DELAY_MS = 5000

/** @type {Set<Promise<unknown>>} */
const awaited = new Set()

/**
 * @param {EngineInterface} $
 * @param {Promise<unknown>} promise
 */
export async function waitLong($, promise) {
  /** @type {Promise<unknown>} */
  const finished = promise.catch(() => {}).then(() => awaited.delete(finished))
  awaited.add(finished)
  while (awaited.has(finished)) await $.env.get("AGENT_MODEL_GUARD_WAITING")
}

/** @param {EngineInterface} $ */
export async function delayReading($) {
  if (awaited.size > 0) await Promise.race([...awaited, $.clock.sleep(DELAY_MS)])
}
