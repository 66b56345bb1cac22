// Each request of an agent: it gets the server's changes, and the server gets its usage.
/** @import { EngineInterface, HookStream, TurnCompleteInput } from "claude-code" */
/** @import { TurnStepChunk, TurnStepInput, TurnStepResult } from "claude-code" */
/** @import { Stepping } from "../types/messages" */
/** @import { Agent } from "./agents.js" */
import { agentOf, mayBeAtALimit, sourceOf } from "./agents.js"
import { now } from "./clock.js"
import { consult, restrictions } from "./consult.js"
import { ask, askAtLeisure, nextReportId, reconcileSoon } from "./line.js"
import { asParent, endMainTurn, mainStep } from "./main.js"
import { awaitItsSpawn } from "./spawns.js"
import { closeAgent, markPartial } from "./wind-down.js"

/**
 * @param {EngineInterface} $
 * @param {TurnStepInput} e
 * @param {(e: TurnStepInput) => HookStream<TurnStepChunk, TurnStepResult>} next
 * @returns {AsyncGenerator<TurnStepChunk, TurnStepResult>}
 */
export async function* step($, e, next) {
  if (!e.agentId) return yield* mainStep($, e, next)
  const agent = agentOf(e.agentId)
  agent.isRunning = true
  if (agent.ruledFor !== occasionOf(e) || agent.orders.refusal || agent.denial) await getRuling($, e, agent)
  if (agent.denial || agent.orders.is_over) return yield* closeAgent(e, agent)
  const finishCounting = beginCounting(e, agent)
  /** @type {TurnStepResult | undefined} */
  let result
  try {
    result = yield* markPartial(agent, next({ ...e, .../** @type {Partial<TurnStepInput>} */ (agent.changes) }))
    agent.lastWords = result.answer || agent.lastWords
    agent.totalUsd = await clientTotal($, agent)
    return result
  } finally {
    if (mayBeAtALimit(agent)) await finishCounting(result, ask)
    else void finishCounting(result, askAtLeisure)
  }
}

/** @param {TurnCompleteInput} e */
export async function endTurn(e) {
  if (!e.agentId) return endMainTurn()
  agentOf(e.agentId).isRunning = false
  void askAtLeisure({ type: "Ended", agent_id: e.agentId, has_failed: e.reason === "error" })
  reconcileSoon()
}

/**
 * A fallback of the client's changes the model in mid-turn.
 * @param {TurnStepInput} e
 */
function occasionOf(e) {
  return `${e.turnId} ${e.model}`
}

/**
 * @param {EngineInterface} $
 * @param {TurnStepInput} e
 * @param {Agent} agent
 */
async function getRuling($, e, agent) {
  await awaitItsSpawn($, agent)
  const isFresh = agent.isAnnounced && !agent.ruledFor
  const ruling = await consult($, {
    type: "Stepping",
    agent_id: agent.id,
    index: e.index,
    model: e.model,
    effort: String(e.effort ?? ""),
    ...asParent(),
    ...(isFresh ? {} : await whatItsSpawnWouldSay($, agent)),
  })
  agent.denial = ruling?.denial ?? ""
  agent.orders = ruling?.orders ?? {}
  if (!ruling) return
  agent.changes = ruling.changes ?? {}
  agent.ruledFor = occasionOf(e)
}

/**
 * @param {EngineInterface} $
 * @param {Agent} agent
 * @returns {Promise<Partial<Stepping>>}
 */
async function whatItsSpawnWouldSay($, agent) {
  const listed = (await $.agent.list()).find(({ id }) => id === agent.id)
  const type = listed?.type ?? "general-purpose" // a workflow's agents are not listed
  const saysEfforts = listed?.kind !== undefined
  return {
    listing: listed && { agent_type: type, effort: saysEfforts ? String(listed.effort ?? "") : null },
    source: listed && sourceOf(type),
    restrictions: await restrictions($, type),
  }
}

/**
 * Resolves to all that the client has billed the agent so far, with its compactions and auto mode's reviews.
 * @param {EngineInterface} $
 * @param {Agent} agent
 */
async function clientTotal($, agent) {
  if (agent.isInAWorkflow) return
  const listed = await $.agent.list().catch(() => [])
  return listed.find(({ id }) => id === agent.id)?.cost?.usd
}

/**
 * Returns the function that reports the request. The agent's orders change when the server has answered that.
 * @param {TurnStepInput} e
 * @param {Agent} agent
 */
function beginCounting(e, agent) {
  const sent = { at: now(), model: e.model, effort: String(e.effort ?? ""), ...agent.changes }
  const request = { agent_id: agent.id, changes: agent.changes, sent }
  let finish = () => {}
  agent.uncounted += 1
  agent.counting = new Promise((resolve) => {
    finish = resolve
  })
  return async (/** @type {TurnStepResult | undefined} */ result, /** @type {typeof ask} */ send) => {
    const tools = result?.toolUses.map(({ name }) => name)
    const report = { ...nextReportId(), ...request, usage: result?.usage, tools, total_usd: agent.totalUsd }
    agent.orders = (await send({ type: "Answered", ...report })) ?? {}
    agent.warning = agent.orders.warning ?? agent.warning
    agent.uncounted -= 1
    finish()
  }
}
