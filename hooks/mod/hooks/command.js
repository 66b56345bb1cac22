// `/model-guard`, which only the user can run, and whose answer only they see.
/** @import { CommandRunInput, CommandRunResult, EngineInterface } from "claude-code" */
/** @import { Printed } from "../types/messages" */
import { runJob } from "./jobs.js"
import { show } from "./answers.js"
import { awaitBuild } from "./building.js"
import { tr } from "./i18n.js"
import { ask, hasAUser, isBuilding } from "./line.js"
import { isMainInATurn } from "./main.js"
import { openPane } from "./pane.js"
import { runSetup } from "./setup.js"

// A scheduled prompt or another session's message can contain a command too, and the model can write those.
const USER_ORIGINS = ["composer", "bridge", "sdk"]
const MARGIN = 4
const NOT_THE_USER = "Only the user can run /model-guard, by typing it."
const BUILDING = "waiting for the plugin's first build, which takes a few seconds. / 처음 한 번 설치하는 중입니다."
const SILENT = "Model Guard did not answer. Run `/model-guard doctor` to find the cause."
const BROKEN = "Model Guard could not start. Reinstall agent-model-guard, and start a new session."

/**
 * @param {EngineInterface} $
 * @param {CommandRunInput} e
 * @returns {Promise<CommandRunResult>}
 */
export async function runCommand($, e) {
  const { text, exit_code } = USER_ORIGINS.includes(e.origin.kind) ? await answer($, e) : { text: NOT_THE_USER }
  if (!hasAUser() && !isMainInATurn()) return { text, exitCode: exit_code, isTextDisplayOnly: true }
  return text ? show($, text) : {}
}

/**
 * @param {EngineInterface} $
 * @param {CommandRunInput} e
 * @returns {Promise<Printed>}
 */
async function answer($, e) {
  await ask({ type: "Reconcile" })
  if (isBuilding()) {
    $.ui.log(BUILDING)
    const problem = await awaitBuild($)
    if (problem) return { text: problem, exit_code: 1 }
  }
  const columns = e.presentation.columns - MARGIN
  switch (e.args.trim().toLowerCase()) {
    case "":
      return { text: (await openPane($)) ?? "" }
    case "allow":
      return (await ask({ type: "Allow" })) ?? { text: tr(SILENT) }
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
  const plan = await runJob($, { type: "SetUp" })
  const text = plan ? await runSetup($, plan, columns) : tr(BROKEN)
  void ask({ type: "Reconcile" }) // the status line may have a new limit to show
  return { text }
}

/**
 * @param {EngineInterface} $
 * @param {string} typed
 * @param {number} columns
 * @returns {Promise<Printed>}
 */
async function runTyped($, typed, columns) {
  const printed = await runJob($, { type: "Typed", arguments: typed, columns })
  void ask({ type: "Reconcile" })
  return printed ?? { text: tr(BROKEN), exit_code: 1 }
}
