// How the guard's program is started.
/** @import { EngineInterface } from "claude-code" */

// `model-guard init` writes the installed program's command line into its copy of this file.
const GUARD = ["agent-model-guard"]
const GIT_BASH = "C:/Program Files/Git/bin/bash.exe"

/**
 * A plugin that carries its own launcher starts the guard through that.
 * @param {EngineInterface} $
 * @param {"--serve" | "--typed"} role
 * @param {string[]} launcherOptions
 */
export async function guardCommand($, role, launcherOptions = []) {
  const env = await pluginVariables($)
  const launcher = `${$.plugin.root}/hooks/mod/launch`
  if (!(await $.fs.exists(launcher))) return { argv: [...GUARD, role], env }
  const isWindows = !launcher.startsWith("/")
  const shell = isWindows ? ((await $.env.get("CLAUDE_CODE_GIT_BASH_PATH")) ?? GIT_BASH) : "/bin/sh"
  return { argv: [shell, launcher, ...launcherOptions, "agent-model-guard", role], env }
}

/**
 * Those that the plugin's hooks get, where the client can say.
 * @param {EngineInterface} $
 */
async function pluginVariables($) {
  try {
    return await $.process.hookEnv()
  } catch {
    return {}
  }
}
