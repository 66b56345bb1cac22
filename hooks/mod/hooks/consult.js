// Getting the server's ruling, which may take the user's answer.
/** @import { EngineInterface } from "claude-code" */
/** @import { MainStepping, Question, Restrictions, Resuming, Ruling, Spawning, Stepping } from "../types/messages" */
import { waitLong } from "./waiting.js"
import { tr } from "./i18n.js"
import { ask, wasDismissed } from "./line.js"

const CHOICES = { model: ["haiku", "sonnet", "opus", "fable"], effort: ["low", "medium", "high", "xhigh", "max"] }
const MOST_QUESTIONS = 5
const RESTRICTIONS_MS = 3000 // for which a burst of spawns shares one reading

/** @type {Promise<void> | null} the one question that is before the user */
let asking = null
/** @type {Map<string, { readAt: number, reading: Promise<Restrictions | undefined> }>} by agent type */
const restrictionsByType = new Map()

/**
 * @param {EngineInterface} $
 * @param {Spawning | Resuming | Stepping | MainStepping} message
 * @returns {Promise<Ruling | null>}
 */
export async function consult($, message) {
  for (let asked = 0; asked <= MOST_QUESTIONS; asked += 1) {
    const ruling = await ask(message)
    if (!ruling?.question) return ruling
    await putToUser($, ruling.question)
  }
  return null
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
async function putToUser($, question) {
  if (!asking) {
    asking = askUser($, question).finally(() => {
      asking = null
    })
    return asking
  }
  await waitLong($, asking)
}

/**
 * @param {EngineInterface} $
 * @param {Question} question
 */
async function askUser($, { text, options, limits }) {
  const choice = await $.ui.ask(text, { options, header: tr("Limit") }).catch(() => null)
  if (choice !== null || wasDismissed()) await ask({ type: "Chosen", limits, choice })
}
