// The mod asks the guard about each agent, and does as it is told. It holds no policy, and passes on no prompt,
// description or reply. Where the guard gives no answer, the agent goes on as it would have.
import { consult, setInteractive } from "./consult.js"
import { ask, connect, enterSession, mention, sessionId } from "./guard.js"
import { closeAgent, guardTool, markPartial, withPartialNote } from "./wind-down.js"

const SETTLE_MS = 1200 // by when an ended agent's transcript is written
const START_MS = 500
// A list, which the client matches itself. With a pattern, it would hand every tool call to the mod.
const TOOLS_THAT_WRITE = ["Bash", "PowerShell", "Monitor", "Write", "Edit", "MultiEdit"]
const MAY_TOUCH_OUR_FILES = /model-guard|claude|moai|settings|llm|workflow/i

const agents = new Map() // by ID; see `agentOf`
const starting = new Set() // the spawns whose agent ID is not known yet
const sources = new Map() // agent type -> where the client found its definition
let parent = {}
let settling

export function register(on) {
  on("session.start", async ($, e, next) => {
    const { transcriptPath } = await $.session.info()
    await enterSession($, { session_id: await $.session.id(), transcript_path: transcriptPath, cwd: e.cwd })
    setInteractive(e.isInteractive)
    connect($)
    const description = "List this session's agents and their cost, or lift the limits"
    await $.command.register({ name: "model-guard", description, argumentHint: "[allow]", immediate: true })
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

  on("agent.spawn", async ($, e, next) => {
    connect($)
    if (e.resume) return resume($, e, next)
    const facts = { ...spawnFacts(e), plan: await plan($) }
    const { deny, changes } = await consult($, "AgentSpawn", facts)
    if (deny) return { deny }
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
    else if (agent.orders.refusal) agent.orders = (await askAbout($, "AgentStep", agent))?.orders ?? {}
    if (agent.denial || agent.orders.is_over) return yield* closeAgent(e, agent)
    let counted
    agent.counting = new Promise((resolve) => (counted = resolve))
    try {
      const result = yield* markPartial(agent, next({ ...e, ...agent.changes }))
      const tools = result.toolUses.map(({ name }) => name)
      agent.orders = (await askAbout($, "AgentAnswered", agent, { usage: result.usage, tools }))?.orders ?? {}
      agent.lastWords = result.answer || agent.lastWords
      return result
    } finally {
      agent.counting = null
      counted()
    }
  })

  on("tool.call", ($, e, next) => (agents.has(e.agentId) ? guardTool($, e, next, agents.get(e.agentId)) : next(e)))

  on("agent.report", ($, e, next) => next({ ...e, text: withPartialNote(agentOf(e.agentId), e.text) }))

  on("classic.StopFailure", async ($, e, next) => {
    if (e.agent_id) await askAbout($, "AgentFailed", agentOf(e.agent_id), { error: e.error })
    return next(e)
  })

  on("turn.complete", async ($, e, next) => {
    if (e.agentId) {
      await askAbout($, "AgentEnded", agentOf(e.agentId))
      settling?.cancel()
      settling = $.clock.after(SETTLE_MS, () => mention($, "AgentsSettled", {}))
    } else if (agents.size > 0) {
      await mention($, "AgentsSettled", {})
    }
    return next(e)
  })

  on("command.run", { command: "model-guard" }, async ($, e) => {
    connect($)
    const isThePersons = e.origin.kind !== "plugin"
    const answer = await ask($, "Command", { arguments: isThePersons ? e.args : "" })
    const text = answer?.text ?? "The guard did not answer. `model-guard doctor` looks for the cause."
    return { text, isTextDisplayOnly: true }
  })

  // Here and not in a hook, since a hook's `if` filter cannot see where a command's output is redirected.
  on("classic.PreToolUse", { tool: TOOLS_THAT_WRITE }, async ($, e, next) => {
    const result = await next(e)
    const { command, file_path } = e
    if (result.deny || !MAY_TOUCH_OUR_FILES.test(command ?? file_path)) return result
    const call = { tool_name: e.tool, tool_input: { command, file_path }, working_folder: await $.session.cwd() }
    const reason = (await ask($, "PreToolUse", call))?.hookSpecificOutput?.permissionDecisionReason
    return reason ? { ...result, allow: undefined, ask: reason } : result
  })
}

function agentOf(id) {
  if (!agents.has(id)) {
    agents.set(id, {
      id,
      facts: { session_id: sessionId(), forbidden: [] }, // an agent outlives `/clear`, and stays its first session's
      changes: {}, // to make in each step
      isObeyed: false, // whether those came in time for its turn
      orders: {}, // the guard's last
      denial: undefined, // for a forked skill that a limit keeps from starting
      hasLimits: false,
      counting: null, // settles once the guard has counted the request that is out
      lastWords: "",
    })
  }
  return agents.get(id)
}

function askAbout($, name, agent, more) {
  const { session_id, spawn_key, agent_type, is_teammate } = agent.facts
  const facts = { session_id, spawn_key, agent_type, is_teammate, agent_id: agent.id, is_obeyed: agent.isObeyed }
  return ask($, name, { ...facts, ...more })
}

function spawnFacts(e) {
  return {
    session_id: sessionId(),
    spawn_key: crypto.randomUUID(),
    tool_use_id: e.workflow ? undefined : e.tool_use_id,
    workflow_run: e.workflow?.runId,
    via: e.workflow ? "workflow" : undefined,
    agent_type: e.fork ? "fork" : e.subagentType,
    source: sources.get(e.subagentType),
    is_teammate: e.isTeammate,
    declared_model: e.model,
    parent_model: e.parentModel,
    forbidden: [],
  }
}

async function plan($) {
  const { rateLimits } = await $.session.usage()
  return rateLimits.map(({ percentUsed, resetsAt }) => ({ percent: percentUsed, resets_at: Date.parse(resetsAt) }))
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

async function resume($, e, next) {
  const agent = agentOf(e.resume.agentId)
  const facts = { ...spawnFacts(e), session_id: agent.facts.session_id, agent_id: agent.id, plan: await plan($) }
  Object.assign(agent.facts, { is_resuming: true, agent_type: facts.agent_type, is_teammate: e.isTeammate })
  const { deny } = await consult($, "AgentResume", facts)
  return deny ? { deny } : next(e)
}

// A first step shows what the agent would really get. It is also the first that we hear of a forked skill.
async function beginTurn($, e, agent) {
  if (!agent.facts.spawn_key && starting.size > 0) {
    await Promise.race([Promise.allSettled(starting), $.clock.sleep(START_MS)])
  }
  const facts = { ...parent, ...agent.facts, agent_id: agent.id, model: e.model, effort: e.effort }
  facts.source ??= sources.get(facts.agent_type)
  facts.plan ??= await plan($)
  if (!facts.workflow_run) facts.own_effort = (await $.agent.list()).find(({ id }) => id === agent.id)?.effort ?? ""
  const answer = await consult($, "AgentTurn", facts)
  agent.isObeyed = answer.isAnswered
  agent.hasLimits = answer.has_limits
  agent.denial = answer.deny
  agent.orders = answer.orders ?? {}
  if (answer.isAnswered) agent.changes = answer.changes
}
