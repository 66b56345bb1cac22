// Getting the guard's last word on an agent, which may take the person's answer or the client's permission check.
import { ask, waitPatiently } from "./guard.js"

// The client would put any other word on the wire unchecked.
const ALLOWED = {
  model: ["haiku", "sonnet", "opus", "fable"],
  effort: ["low", "medium", "high", "xhigh", "max"],
}
const MOST_ROUNDS = 6

let isInteractive = false
let canAsk = true
let asking = null // the one question that is before the person

export function setInteractive(value) {
  isInteractive = value
}

// Resolves to the guard's answer, whose `changes` are always there and safe to make. Adds to `facts.forbidden`.
export async function consult($, name, facts) {
  const { availableModels, deniedModels } = await $.settings.read()
  for (let round = 0; round < MOST_ROUNDS; round += 1) {
    const answer = await ask($, name, { ...facts, model_lists: { availableModels, deniedModels }, can_ask: canAsk })
    if (!answer) break
    if (answer.question) {
      await putToPerson($, answer.question)
      continue
    }
    const changes = Object.entries(answer.changes ?? {}).filter(([key, value]) => ALLOWED[key]?.includes(value))
    const refusals = await Promise.all(changes.map(([key, value]) => ruleAgainst($, facts.agent_type, key, value)))
    if (!refusals.some(Boolean)) return { ...answer, changes: Object.fromEntries(changes), isAnswered: true }
    facts.forbidden.push(...refusals.filter(Boolean))
  }
  return { changes: {}, isAnswered: false }
}

// No rule sees what a step is given, so a step must not be used to get round one.
async function ruleAgainst($, type, key, value) {
  const input = { description: "", prompt: "", subagent_type: type, [key]: value }
  const { decision, rule } = await $.tool.check({ tool: "Agent", input })
  return decision !== "allow" && rule?.includes(`(${key}`) ? `${key}:${value}` : null
}

// The first spawn of a burst asks, and the others wait for its answer.
function putToPerson($, question) {
  if (asking) return waitPatiently($, asking)
  asking = askPerson($, question).finally(() => (asking = null))
  return asking
}

// The dialog rejects both where nobody is there and where the person dismisses it.
async function askPerson($, { text, options, limits }) {
  const choice = await $.ui.ask(text, { options, header: "Agent limit" }).catch(() => null)
  if (choice === null && !isInteractive) canAsk = false
  else await ask($, "PersonAnswered", { limits, choice })
}
