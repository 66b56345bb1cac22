// The plugin's first build. A hook starts it with the session, but none runs when the plugin is installed in mid-session.
/** @import { EngineInterface } from "claude-code" */
import { waitLong } from "./holding.js"
import { built, isBuilding } from "./line.js"
import { guardCommand } from "./program.js"

const HOOKS_TURN_MS = 5000
const LONGEST_MS = 180_000 // the launcher gives up sooner

/** @param {EngineInterface} $ */
export async function startBuildIfNoHookHas($) {
  await $.clock.sleep(HOOKS_TURN_MS)
  const hitch = isBuilding() ? await awaitBuild($) : ""
  if (hitch) $.ui.log(hitch)
}

/**
 * Starts the build unless it is under way. Resolves to "" once the guard is at work, or else to what stands in the way.
 * @param {EngineInterface} $
 * @returns {Promise<string>}
 */
export async function awaitBuild($) {
  const { argv, env } = await guardCommand($, "--serve", ["--wait"]) // a server with no input ends at once
  const { stdout } = await $.process.run(argv, { env, stdin: "", timeoutMs: LONGEST_MS })
  if (stdout.trim()) return JSON.parse(stdout).systemMessage
  await waitLong($, built())
  return ""
}
