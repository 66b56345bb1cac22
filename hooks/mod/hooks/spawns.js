// An agent that is about to start or resume.
/** @import { AgentSpawnInput, AgentSpawnResult, EngineInterface } from "claude-code" */
/** @import { Spawning } from "../types/messages" */
/** @import { Agent } from "./agents.js" */
import { agentOf, sourceOf } from "./agents.js"
import { consult, restrictions } from "./consult.js"
import { askAtLeisure } from "./line.js"

const START_MS = 5000

/** @type {Set<Promise<unknown>>} the spawns whose agent ID is not known yet */
const starting = new Set()

/**
 * @param {EngineInterface} $
 * @param {AgentSpawnInput} e
 * @param {(e: AgentSpawnInput) => Promise<AgentSpawnResult>} next
 * @returns {Promise<AgentSpawnResult>}
 */
export async function spawn($, e, next) {
  const spawning = await describe($, e)
  const ruling = await consult($, e.resume ? { type: "Resuming", agent_id: e.resume.agentId, spawning } : spawning)
  if (ruling?.denial) return { deny: ruling.denial }
  if (e.resume || !ruling) return next(e)
  const model = ruling.changes?.model
  const started = reportStart(spawning, model, next(model ? { ...e, model } : e))
  starting.add(started)
  return started.finally(() => starting.delete(started))
}

/**
 * An agent's first step may come before its spawn has told us its ID.
 * @param {EngineInterface} $
 * @param {Agent} agent
 */
export async function awaitItsSpawn($, agent) {
  if (agent.isAnnounced || starting.size === 0) return
  const timeUp = $.clock.sleep(START_MS).catch(() => {})
  for (const spawning of [...starting]) {
    if (!agent.isAnnounced) await Promise.race([spawning.catch(() => {}), timeUp])
  }
}

/**
 * @param {EngineInterface} $
 * @param {AgentSpawnInput} e
 * @returns {Promise<Spawning>}
 */
async function describe($, e) {
  const toolUseId = e.workflow ? "" : e.tool_use_id // a workflow's agents share that of its call
  return {
    type: "Spawning",
    key: toolUseId || crypto.randomUUID(),
    tool_use_id: toolUseId,
    workflow_run: e.workflow?.runId,
    agent_type: e.fork ? "fork" : e.subagentType,
    source: sourceOf(e.subagentType),
    is_teammate: e.isTeammate,
    declared_model: e.model,
    parent_model: e.parentModel,
    restrictions: await restrictions($, e.subagentType),
  }
}

/**
 * @param {Spawning} spawning
 * @param {string | undefined} givenModel
 * @param {Promise<AgentSpawnResult>} start
 */
async function reportStart({ key, workflow_run }, givenModel, start) {
  /** @type {AgentSpawnResult | undefined} */
  let started
  try {
    started = await start
    if (started.agentId) Object.assign(agentOf(started.agentId), { isAnnounced: true, isInAWorkflow: !!workflow_run })
    return started
  } finally {
    const outcome = { agent_id: started?.agentId, model: started?.model, given_model: givenModel }
    void askAtLeisure({ type: "Started", key, ...outcome })
  }
}
