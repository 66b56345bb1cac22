// The saver's hands. At the time that the server names, the mod says what the session is doing, and carries out the
// orders that it gets back. Without an order it sends nothing.
/** @import { EngineInterface, ModelEffort, ModelUsage } from "claude-code" */
/** @import { Check, SaverOrder } from "../types/messages" */
import { agents } from "./agents.js"
import { at, now } from "./clock.js"
import { ask } from "./line.js"
import { mainActivity } from "./main.js"

const EFFORTS = ["low", "medium", "high", "xhigh", "max"]
const COMPACTION_SWITCHES = ["autoCompact", "idleCompaction"] // rows of /config
const SAME_MOMENT_MS = 1000

/** @typedef {{ usage?: ModelUsage, reason: string }} Outcome `reason` says why there is no usage */

let checksAt = Number.POSITIVE_INFINITY

/**
 * A check that comes too early only names the next, so a later time needs no timer of its own.
 * @param {EngineInterface} $
 * @param {number} ms
 */
export function checkIn($, ms) {
  const moment = now() + ms
  if (moment > checksAt - SAME_MOMENT_MS) return
  checksAt = moment
  at($, moment, () => check($, moment)).catch(() => {}) // the timer ends with the module
}

/**
 * @param {EngineInterface} $
 * @param {number} moment
 */
async function check($, moment) {
  if (moment !== checksAt) return
  checksAt = Number.POSITIVE_INFINITY
  const answer = await ask(await describeSession($))
  await Promise.all(answer?.orders.map((order) => carryOut($, order)) ?? [])
}

/**
 * @param {EngineInterface} $
 * @returns {Promise<Check>}
 */
async function describeSession($) {
  const [status, model, isCompactionOff, hasDraft] = await Promise.all([
    orElse("", async () => (await $.session.info()).state?.status ?? ""),
    orElse("", () => $.session.model()),
    orElse(true, () => hasSwitchedCompactionOff($)),
    orElse(true, async () => (await $.prompt.read()).text !== ""),
  ])
  const { isRequesting, activeAt } = mainActivity()
  const requesting = [...agents.values()].filter(({ uncounted }) => uncounted > 0).map(({ id }) => id)
  return {
    type: "Check",
    status,
    model,
    is_compaction_off: isCompactionOff,
    has_draft: hasDraft,
    active_at: activeAt,
    requesting: isRequesting ? ["", ...requesting] : requesting,
  }
}

/**
 * An older client lacks some of the calls.
 * @template Value
 * @param {Value} fallback
 * @param {() => Promise<Value>} read
 */
async function orElse(fallback, read) {
  try {
    return await read()
  } catch {
    return fallback
  }
}

/**
 * Only the client knows all the places: flags, a server's policy, and its own state file.
 * @param {EngineInterface} $
 */
async function hasSwitchedCompactionOff($) {
  const [settings, rows] = await Promise.all([$.settings.read(), $.config.list()])
  const switches = rows.filter(({ key }) => COMPACTION_SWITCHES.includes(key)).map(({ value }) => value)
  return [settings.autoCompactEnabled, settings.idleCompaction, ...switches].includes(false)
}

/**
 * @param {EngineInterface} $
 * @param {SaverOrder} order
 */
async function carryOut($, order) {
  const { id, source, session_id, agent_id, effort, follows } = order
  const sentAt = now()
  if (sentAt >= order.deadline) return
  const { usage, reason } = await orElse({ reason: "refused" }, () => (source === "ping" ? ping($, order) : compact($)))
  if (usage && Object.values(usage).some(Boolean)) {
    const request = { id, source, session_id, agent_id, effort, follows, sent_at: sentAt }
    await ask({ type: "SideRequest", ...request, usage: { ...usage, model: order.served_model } })
  } else {
    await ask({ type: "OrderFailed", source, follows, reason })
  }
}

/**
 * Without a model and an effort, it would go to the agent's original ones and miss the cache.
 * @param {EngineInterface} $
 * @param {SaverOrder} order
 * @returns {Promise<Outcome>}
 */
async function ping($, { agent_id, model, effort, deadline }) {
  const result = await $.model.complete({
    from: agent_id ? { agentId: agent_id } : {},
    model,
    ...(EFFORTS.includes(effort) ? { effort: /** @type {ModelEffort} */ (effort) } : {}),
    prompt: "ping",
    maxTokens: 1,
    timeoutMs: Math.max(deadline - now(), 1), // a retry after that would write the cache
  })
  if (result.isAnswered) return { usage: result.usage, reason: "no usage" }
  return { usage: result.usage, reason: result.reason === "api-error" ? result.error : result.reason }
}

/**
 * @param {EngineInterface} $
 * @returns {Promise<Outcome>}
 */
async function compact($) {
  const result = await $.session.compact()
  if (result.skip !== undefined) return { reason: "skipped" }
  return { usage: result.usage, reason: "no usage" }
}
