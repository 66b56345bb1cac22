// `/model-guard`, which only the person can run, and whose answer only they see.
/** @import { CommandRunInput, CommandRunResult } from "claude-code" */
import { ask, isBuilding } from "./line.js"

const BUILDING = "The guard is still being set up, which takes about a minute. You are told here when it is ready."
const SILENT = "The guard did not answer. `model-guard doctor` looks for the cause."

/**
 * @param {CommandRunInput} e
 * @returns {Promise<CommandRunResult>}
 */
export async function runCommand(e) {
  const isThePersons = e.origin.kind !== "plugin"
  const answer = await ask({ type: "Command", arguments: isThePersons ? e.args : "" })
  return { text: answer?.text ?? (isBuilding() ? BUILDING : SILENT), isTextDisplayOnly: true }
}
