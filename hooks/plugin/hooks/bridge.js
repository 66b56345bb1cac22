// The mod asks the guard about each agent, and does as it is told. It holds no policy, and passes on no prompt,
// description or reply. Where the guard gives no answer, the agent goes on as it would have.
import { ask, connect, enterSession } from "./guard.js"

// The client would put any other word on the wire unchecked.
const ALLOWED = {
  model: ["haiku", "sonnet", "opus", "fable"],
  effort: ["low", "medium", "high", "xhigh", "max"],
}

const sources = new Map() // agent type -> where the client found its definition
const agents = new Map() // agent ID -> the `facts` of its spawn, and the `changes` to make in each step
const starting = new Set() // the spawns whose agent ID is not known yet
let parent = {}

export function register(on) {
  on("session.start", async ($, e, next) => {
    const { transcriptPath } = await $.session.info()
    await enterSession($, { session_id: await $.session.id(), transcript_path: transcriptPath, cwd: e.cwd })
    connect($)
    return next(e)
  })

  on("classic.SessionStart", async ($, e, next) => {
    await enterSession($, { session_id: e.session_id, transcript_path: e.transcript_path, cwd: e.cwd })
    return next(e)
  })

  on("agent.offer", ($, e, next) => {
    sources.set(e.agent, e.source)
    return next(e)
  })

  on("classic.SubagentStart", ($, e, next) => {
    connect($)
    agentOf(e.agent_id).facts.agent_type ??= e.agent_type
    return next(e)
  })

  on("classic.StopFailure", async ($, e, next) => {
    if (e.agent_id) await ask($, "AgentFailed", { agent_id: e.agent_id, error: e.error })
    return next(e)
  })

  on("agent.spawn", async ($, e, next) => {
    connect($)
    if (e.resume) {
      agentOf(e.resume.agentId).facts.is_resuming = true
      return next(e)
    }
    const facts = spawnFacts(e)
    const { changes } = await consult($, "AgentSpawn", facts)
    facts.given_model = changes.model
    const started = start($, facts, next(changes.model ? { ...e, model: changes.model } : e))
    starting.add(started)
    return started.finally(() => starting.delete(started))
  })

  on("turn.step", async function* ($, e, next) {
    if (!e.agentId) {
      parent = { parent_model: e.model, parent_effort: e.effort }
      return yield* next(e)
    }
    const agent = agentOf(e.agentId)
    if (e.index === 0) await beginTurn($, e, agent)
    const result = yield* next({ ...e, ...agent.changes })
    await ask($, "AgentAnswered", { agent_id: e.agentId, is_obeyed: agent.isAnswered, usage: result.usage })
    return result
  })
}

function agentOf(id) {
  if (!agents.has(id)) agents.set(id, { facts: { forbidden: [] }, changes: {} })
  return agents.get(id)
}

function spawnFacts(e) {
  return {
    spawn_key: crypto.randomUUID(),
    tool_use_id: e.workflow ? undefined : e.tool_use_id,
    workflow_run: e.workflow?.runId,
    via: e.workflow ? "workflow" : undefined,
    agent_type: e.fork ? "fork" : e.subagentType,
    is_teammate: e.isTeammate,
    declared_model: e.model,
    parent_model: e.parentModel,
    forbidden: [],
  }
}

async function start($, facts, spawning) {
  let started = {}
  try {
    started = await spawning
    if (started.agentId) agentOf(started.agentId).facts = facts
    return started
  } finally {
    await ask($, "AgentStarted", { ...facts, agent_id: started.agentId, model: started.model })
  }
}

// A first step shows what the agent would really get. It is also the first that we hear of a forked skill.
async function beginTurn($, e, agent) {
  if (!agent.facts.spawn_key && starting.size > 0) await Promise.race([Promise.allSettled(starting), $.clock.sleep(500)])
  const listed = agent.facts.workflow_run ? null : (await $.agent.list()).find(({ id }) => id === e.agentId)
  const step = { agent_id: e.agentId, model: e.model, effort: e.effort, own_effort: listed?.effort ?? "" }
  const { answer, changes } = await consult($, "AgentTurn", { ...parent, ...agent.facts, ...step })
  if (answer) agent.changes = changes
  agent.isAnswered = Boolean(answer)
}

// Asks again for as long as a permission rule forbids what the guard chose: a step must not get round the rule.
async function consult($, name, facts) {
  const { availableModels, deniedModels } = await $.settings.read()
  const known = { source: sources.get(facts.agent_type), model_lists: { availableModels, deniedModels } }
  for (;;) {
    const answer = await ask($, name, { ...facts, ...known })
    const chosen = Object.entries(answer?.changes ?? {}).filter(([key, value]) => ALLOWED[key]?.includes(value))
    const changes = chosen.filter(([key, value]) => !facts.forbidden.includes(`${key}:${value}`))
    const refusals = await Promise.all(changes.map(([key, value]) => ruleAgainst($, facts.agent_type, key, value)))
    if (!refusals.some(Boolean)) return { answer, changes: Object.fromEntries(changes) }
    facts.forbidden.push(...refusals.filter(Boolean))
  }
}

async function ruleAgainst($, type, key, value) {
  const input = { description: "", prompt: "", subagent_type: type, [key]: value }
  const { decision, rule } = await $.tool.check({ tool: "Agent", input })
  return decision !== "allow" && rule?.includes(`(${key}`) ? `${key}:${value}` : null
}
