// Workflow agents and forked skills fire no PreToolUse, so this mod asks the guard about them. It holds no policy,
// and passes on no prompt or description.
import { GUARD } from "./command.js"

const TIMEOUT_MS = 2000
// The client would put any other word on the wire unchecked.
const ALLOWED = {
  model: ["haiku", "sonnet", "opus", "fable"],
  effort: ["low", "medium", "high", "xhigh", "max"],
}

// Resolves to the changes that the guard wants, or to null if it gave no answer.
async function ask($, question) {
  try {
    const { exitCode, stdout } = await $.process.run([GUARD], { stdin: JSON.stringify(question), timeoutMs: TIMEOUT_MS })
    if (exitCode !== 0) return null
    const answer = Object.entries(JSON.parse(stdout || "{}"))
    return Object.fromEntries(answer.filter(([key, value]) => ALLOWED[key]?.includes(value)))
  } catch {
    return null
  }
}

export function register(on) {
  let session = { cwd: "." }
  let parent = {}
  const types = new Map() // agent ID -> its type
  const workflowAgents = new Map() // agent ID -> what its script declared
  const changes = new Map() // agent ID -> what to change in each of its steps

  on("classic.SessionStart", ($, e, next) => {
    session = { session_id: e.session_id, transcript_path: e.transcript_path, cwd: e.cwd }
    return next(e)
  })

  on("classic.SubagentStart", ($, e, next) => {
    session = { ...session, session_id: e.session_id, transcript_path: e.transcript_path }
    types.set(e.agent_id, e.agent_type)
    return next(e)
  })

  on("agent.spawn", async ($, e, next) => {
    const declared = { via: "workflow", agent_type: e.subagentType, declared_model: e.model, parent_model: e.parentModel }
    const answer = e.workflow ? await ask($, { hook_event_name: "ModSpawn", ...session, ...declared }) : null
    const started = await next(answer?.model ? { ...e, model: answer.model } : e)
    // An Agent call has been through PreToolUse, and a guard that has just hung is not asked again.
    if (answer) workflowAgents.set(started?.agentId, declared)
    else changes.set(started?.agentId, {})
    return started
  })

  on("turn.step", async function* ($, e, next) {
    if (!e.agentId) {
      parent = { parent_model: e.model, parent_effort: e.effort }
      return yield* next(e)
    }
    if (!changes.has(e.agentId)) {
      const origin = { via: "skill", ...workflowAgents.get(e.agentId), agent_type: types.get(e.agentId) }
      const step = { agent_id: e.agentId, model: e.model, effort: e.effort }
      changes.set(e.agentId, await ask($, { hook_event_name: "ModStep", ...session, ...parent, ...origin, ...step }))
    }
    return yield* next({ ...e, ...changes.get(e.agentId) })
  })
}
