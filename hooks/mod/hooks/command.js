// `model-guard init` writes the guard's absolute path into its copy of this file.
export const GUARD = "agent-model-guard"

const GIT_BASH = "C:/Program Files/Git/bin/bash.exe"

// The `argv` and `env` that start the guard. A plugin that carries its own launcher starts it through that.
export async function guardCommand($) {
  const launcher = `${$.plugin.root}/hooks/mod/launch`
  if (!(await $.fs.exists(launcher))) return { argv: [GUARD], env: {} }
  const isWindows = !launcher.startsWith("/")
  const shell = isWindows ? ((await $.env.get("CLAUDE_CODE_GIT_BASH_PATH")) ?? GIT_BASH) : "/bin/sh"
  return { argv: [shell, launcher, GUARD], env: await $.process.hookEnv() }
}
