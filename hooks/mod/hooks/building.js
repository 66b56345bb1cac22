// The plugin's first build. A hook starts it with the session, but none runs when the plugin is installed in mid-session.
/** @import { EngineInterface } from "claude-code" */
import { waitLong } from "./waiting.js"
import { built, isBuilding } from "./line.js"
import { launchCommand } from "./program.js"

const HOOKS_TURN_MS = 5000
const LONGEST_MS = 600_000 // that the client allows
const NEEDS_CONSENT = 3
const DECLINED = "declinedPythonDownload"
const QUESTION =
  "agent-model-guard needs Python 3.11 to 3.15, and found none. May uv download one? / uv로 Python을 내려받을까요?"
const YES = "Download / 내려받기"
const NO = "Not now / 나중에"

/** @type {Promise<string> | null} */
let building = null

/** @param {EngineInterface} $ */
export async function startBuildIfNoHookHas($) {
  await $.clock.sleep(HOOKS_TURN_MS)
  const problem = isBuilding() && !(await $.store.get(DECLINED)) ? await awaitBuild($) : ""
  if (problem) $.ui.log(problem)
}

/**
 * Starts the build unless it is under way. Resolves to "" once the guard is at work, or else to what stands in the way.
 * @param {EngineInterface} $
 * @returns {Promise<string>}
 */
export async function awaitBuild($) {
  building ??= build($).finally(() => {
    building = null
  })
  const outcome = building
  await waitLong($, outcome)
  return outcome
}

/** @param {EngineInterface} $ */
async function build($) {
  let done = await launch($, "--build")
  if (done.exitCode === NEEDS_CONSENT && (await mayDownload($))) done = await launch($, "--build-with-download")
  if (done.exitCode) return done.stderr.trim() || `The build ended with exit code ${done.exitCode}.`
  await built()
  return ""
}

/**
 * After a no, only `/model-guard` asks again.
 * @param {EngineInterface} $
 */
async function mayDownload($) {
  const answer = await $.ui.ask(QUESTION, { options: [YES, NO], header: "Python" }).catch(() => null)
  if (answer !== null) await $.store.set(DECLINED, answer !== YES)
  return answer === YES
}

/**
 * @param {EngineInterface} $
 * @param {string} option
 */
async function launch($, option) {
  const { argv, env } = await launchCommand($, [option])
  return $.process.run(argv, { env, stdin: "", timeoutMs: LONGEST_MS })
}
