// `/model-guard`, which only the person can run, and whose answer only they see.
/** @import { CommandRunInput, CommandRunResult, EngineInterface } from "claude-code" */
/** @import { Printed } from "../types/messages" */
import { runErrand } from "./errands.js"
import { waitLong } from "./holding.js"
import { ask, built, hasAPerson, isBuilding } from "./line.js"
import { openPane } from "./pane.js"
import { takeTour } from "./setup.js"

export const ANSWER_PANE = "model-guard-answer"

// A scheduled prompt or another session's message can hold a command too, and the model can write those.
const THE_PERSONS_WAYS = ["composer", "bridge", "sdk"]
const MOST_LINES = 20 // of a longer answer, the transcript would show only the end
const MARGIN = 4
const NOT_THE_PERSON = "Only the person can run /model-guard, by typing it."
const BUILDING = "waiting for the plugin's first build, which takes about a minute."
const SILENT = "The guard did not answer. `/model-guard doctor` looks for the cause."
const BROKEN = "The guard's program did not run. Install agent-model-guard again, and start a new session."

let longAnswer = ""

export function lastLongAnswer() {
  return longAnswer
}

/**
 * @param {EngineInterface} $
 * @param {CommandRunInput} e
 * @returns {Promise<CommandRunResult>}
 */
export async function runCommand($, e) {
  const { text, exit_code } = THE_PERSONS_WAYS.includes(e.origin.kind) ? await answer($, e) : { text: NOT_THE_PERSON }
  return { text: text || undefined, exitCode: exit_code, isTextDisplayOnly: true }
}

/**
 * @param {EngineInterface} $
 * @param {CommandRunInput} e
 * @returns {Promise<Printed>}
 */
async function answer($, e) {
  await ask({ type: "Settle" })
  if (isBuilding()) {
    $.ui.log(BUILDING)
    await waitLong($, built())
  }
  const columns = e.presentation.columns - MARGIN
  switch (e.args.trim().toLowerCase()) {
    case "":
      return { text: (await openPane($)) ?? "" }
    case "allow":
      return (await ask({ type: "Allow" })) ?? { text: SILENT }
    case "setup":
      return setUp($, columns)
    default:
      return runTyped($, e.args, columns)
  }
}

/**
 * @param {EngineInterface} $
 * @param {number} columns
 */
async function setUp($, columns) {
  const tour = await runErrand($, { type: "SetUp" })
  const text = tour ? await takeTour($, tour, columns) : BROKEN
  void ask({ type: "Settle" }) // the status line may have a new limit to show
  return { text }
}

/**
 * @param {EngineInterface} $
 * @param {string} typed
 * @param {number} columns
 * @returns {Promise<Printed>}
 */
async function runTyped($, typed, columns) {
  const printed = await runErrand($, { type: "Typed", arguments: typed, columns })
  if (!printed) return { text: BROKEN, exit_code: 1 }
  void ask({ type: "Settle" })
  if (printed.text.split("\n").length <= MOST_LINES || !hasAPerson()) return printed
  longAnswer = printed.text
  $.ui.invalidate("ui.render")
  const title = "Arrows scroll, and Esc closes"
  const pane = await $.ui.open({ id: ANSWER_PANE, title, placement: "full", focus: true, closeOnEscape: true })
  return pane.isPlaced ? { ...printed, text: printed.text.split("\n\n", 2).join("\n") } : printed
}
