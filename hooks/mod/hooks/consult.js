// Getting the server's ruling on an agent, which may take the person's answer.
/** @import { EngineInterface } from "claude-code" */
/** @import { PlanWindow, Question, Restrictions, Resuming, Ruling, Spawning, Stepping } from "../types/messages" */
import { ask, wasDismissed } from "./line.js"

const CHOICES = { model: ["haiku", "sonnet", "opus", "fable"], effort: ["low", "medium", "high", "xhigh", "max"] }
const MOST_QUESTIONS = 5
const RESTRICTIONS_MS = 3000 // for which a burst of spawns shares one reading
const HOLD_MS = 5000

/** @type {Promise<void> | null} the one question that is before the person */
let asking = null
/** @type {Map<string, { readAt: number, reading: Promise<Restrictions | undefined> }>} by agent type */
const restrictionsByType = new Map()

/**
 * @param {EngineInterface} $
 * @param {Spawning | Resuming | Stepping} message
 * @returns {Promise<Ruling | null>}
 */
export async function consult($, message) {
  for (let asked = 0; asked <= MOST_QUESTIONS; asked += 1) {
    const ruling = await ask(message)
    if (!ruling?.question) return ruling
    await putToPerson($, ruling.question)
  }
  return null
}

/**
 * The client skips a hook that waits ten seconds with no call of its own in flight. So a spawn that waits for the
 * person reads a variable, and this holds that reading back.
 * @param {EngineInterface} $
 */
export async function holdWhileAsking($) {
  if (asking) await Promise.race([asking, $.clock.sleep(HOLD_MS)])
}

/**
 * @param {EngineInterface} $
 * @returns {Promise<PlanWindow[]>}
 */
export async function plan($) {
  const { rateLimits } = await $.session.usage()
  return rateLimits.map(({ kind, percentUsed, resetsAt }) => ({
    window: kind,
    percent: percentUsed,
    resets_at: Date.parse(resetsAt ?? "") || null,
  }))
}

/**
 * @param {EngineInterface} $
 * @param {string} agentType
 */
export async function restrictions($, agentType) {
  let known = restrictionsByType.get(agentType)
  if (!known || Date.now() - known.readAt > RESTRICTIONS_MS) {
    known = { readAt: Date.now(), reading: readRestrictions($, agentType).catch(() => undefined) }
    restrictionsByType.set(agentType, known)
  }
  return (await known.reading) ?? readRestrictions($, agentType) // a reading is lost with the agent that began it
}

/**
 * No permission rule sees what a step is given, so the server must know them, or a step would get round one.
 * @param {EngineInterface} $
 * @param {string} agentType
 * @returns {Promise<Restrictions>}
 */
async function readRestrictions($, agentType) {
  const checks = Object.entries(CHOICES).flatMap(([setting, values]) =>
    values.map(async (value) => {
      const input = { description: "", prompt: "", subagent_type: agentType, [setting]: value }
      const { decision, rule } = await $.tool.check({ tool: "Agent", input })
      return decision !== "allow" && rule?.includes(`(${setting}`) ? [`${setting}:${value}`] : []
    }),
  )
  const [{ availableModels, deniedModels, modelOverrides }, ...forbidden] = await Promise.all([
    $.settings.read(),
    ...checks,
  ])
  return { forbidden: forbidden.flat(), settings: { availableModels, deniedModels, modelOverrides } }
}

/**
 * The first spawn of a burst asks, and the others wait for its answer.
 * @param {EngineInterface} $
 * @param {Question} question
 */
async function putToPerson($, question) {
  if (!asking) {
    asking = askPerson($, question).finally(() => {
      asking = null
    })
    return asking
  }
  const awaited = asking
  while (asking === awaited) await $.env.get("AGENT_MODEL_GUARD_ASKING")
}

/**
 * @param {EngineInterface} $
 * @param {Question} question
 */
async function askPerson($, { text, options, limits }) {
  const choice = await $.ui.ask(text, { options, header: "Agent limit" }).catch(() => null)
  if (choice !== null || wasDismissed()) await ask({ type: "Chosen", limits, choice })
}
