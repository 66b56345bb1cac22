// `/model-guard setup`: puts each of the guard's steps to the user, and runs what they choose.
/** @import { EngineInterface } from "claude-code" */
/** @import { Choice, Step, SetupPlan } from "../types/messages" */
import { tr } from "./i18n.js"
import { runJob } from "./jobs.js"
import { hasAUser } from "./line.js"

const UNCHANGED = "Nothing was changed."
const FAILED = "That did not work. Run `/model-guard doctor` to find the cause."

/**
 * Resolves to what was done, each with its undo.
 * @param {EngineInterface} $
 * @param {SetupPlan} plan
 * @param {number} columns
 */
export async function runSetup($, { opening, steps, closing }, columns) {
  if (!hasAUser()) return [...opening, ...steps.flatMap(asAdvice), "", ...closing].join("\n")
  for (const line of opening) $.ui.log(line)
  /** @type {string[]} */
  const outcomes = []
  const taken = new Set([""])
  for (const step of steps) {
    const outcome = taken.has(step.needs ?? "") ? await take($, step, columns) : ""
    if (outcome === null) break
    if (outcome) outcomes.push(outcome)
    if (outcome) taken.add(step.name)
  }
  return [...(outcomes.length > 0 ? outcomes : [tr(UNCHANGED)]), "", ...closing].join("\n")
}

/**
 * Resolves to what was done, to "" for a step that was declined, and to null where the user pressed Escape.
 * @param {EngineInterface} $
 * @param {Step} step
 * @param {number} columns
 */
async function take($, step, columns) {
  for (;;) {
    const options = step.choices.map(({ label }) => label)
    const answer = await $.ui.ask(step.question, { options, header: step.name }).catch(() => null)
    if (answer === null) return null
    const choice = choiceOf(step, answer)
    if (!choice) continue
    if (!choice.arguments) return choice.done ?? ""
    const printed = await runJob($, { type: "Typed", arguments: choice.arguments, columns })
    if (printed && !printed.exit_code) return choice.done || printed.text
    $.ui.log(printed?.text.split("\n").at(-1) ?? tr(FAILED))
  }
}

/**
 * @param {Step} step
 * @param {string} answer a label, or what the user typed in its place
 * @returns {Choice | undefined}
 */
function choiceOf({ choices, own_figure }, answer) {
  const chosen = choices.find(({ label }) => label.toLowerCase() === answer.trim().toLowerCase())
  if (chosen || !own_figure) return chosen
  const filled = (text = "") => text.replaceAll("{}", () => answer.replace(/[\s$%'"]/g, ""))
  return { label: answer, arguments: filled(own_figure.arguments), done: filled(own_figure.done) }
}

/** @param {Step} step */
function asAdvice({ question, choices: [yes] }) {
  return ["", question, yes?.arguments ? `  /model-guard ${yes.arguments}` : `  ${yes?.done}`]
}
