// The client's running total for the session, and where it stood when the mod first saw it.
/** @import { EngineInterface, SessionUsage } from "claude-code" */
/** @import { Bill } from "../types/messages" */

let entered = { sessionId: "", startedAt: 0, at: 0, usd: 0 }

/** In milliseconds since the epoch. */
export function enteredAt() {
  return entered.at
}

/**
 * @param {EngineInterface} $
 * @param {string} sessionId
 */
export async function noteSession($, sessionId) {
  if (sessionId !== entered.sessionId) await enter($, sessionId)
}

/**
 * Resolves to nothing while `/clear` or `/resume` is swapping one total for another.
 * @param {EngineInterface} $
 * @param {SessionUsage} usage
 * @returns {Promise<Bill | undefined>}
 */
export async function billIn($, { startedAt, cost }) {
  if (!cost || !startedAt) return
  if (startedAt !== entered.startedAt) return void (await enter($, entered.sessionId))
  return { started_at: startedAt, usd: cost.usd, entered_usd: entered.usd, has_unknown_price: cost.hasUnknownPrice }
}

/**
 * A variable keeps the entry, since a reload empties the mod's memory.
 * @param {EngineInterface} $
 * @param {string} sessionId
 */
async function enter($, sessionId) {
  const [{ startedAt, cost }, kept] = await Promise.all([$.session.usage(), $.env.get("AGENT_MODEL_GUARD_ENTERED")])
  const place = `${sessionId} ${startedAt} `
  const isCleared = entered.at > 0 && startedAt >= entered.at // so the total began at 0, whatever agents have added
  const [at = Date.now(), usd = isCleared ? 0 : (cost?.usd ?? 0)] = kept?.startsWith(place)
    ? kept.slice(place.length).split(" ").map(Number)
    : []
  entered = { sessionId, startedAt, at, usd }
  await $.env.set("AGENT_MODEL_GUARD_ENTERED", `${place}${at} ${usd}`)
}
