// The client skips a hook that waits ten seconds with no call of its own in flight. So a hook that must wait longer
// reads a variable again and again, and the mod holds each reading back.
/** @import { EngineInterface } from "claude-code" */

const HOLD_MS = 5000

/** @type {Set<Promise<unknown>>} */
const awaited = new Set()

/**
 * @param {EngineInterface} $
 * @param {Promise<unknown>} promise
 */
export async function waitLong($, promise) {
  /** @type {Promise<unknown>} */
  const settled = promise.catch(() => {}).then(() => awaited.delete(settled))
  awaited.add(settled)
  while (awaited.has(settled)) await $.env.get("AGENT_MODEL_GUARD_WAITING")
}

/** @param {EngineInterface} $ */
export async function holdReading($) {
  if (awaited.size > 0) await Promise.race([...awaited, $.clock.sleep(HOLD_MS)])
}
