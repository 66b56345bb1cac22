// How our programs are started.
/** @import { EngineInterface } from "claude-code" */

const POWERSHELL_OPTIONS = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"]

/**
 * @param {EngineInterface} $
 * @param {"--serve" | "--typed"} role
 */
export function guardCommand($, role) {
  return launchCommand($, ["agent-model-guard", role])
}

/**
 * Resolves to the command that runs the launcher with these arguments.
 * @param {EngineInterface} $
 * @param {string[]} words
 */
export async function launchCommand($, words) {
  const [env, folder] = await Promise.all([pluginVariables($), launcherFolder($)])
  if (!isWindows($)) return { argv: ["/bin/sh", `${folder}/launch`, ...words], env }
  const python = await recordedPython($, folder, env.CLAUDE_PLUGIN_DATA).catch(() => null)
  return { argv: [...(python ?? [await powerShell($), ...POWERSHELL_OPTIONS, `${folder}/launch.ps1`]), ...words], env }
}

/**
 * Puts `model-guard`, `audit` and `delegate` first on the PATH of Claude's shells: macOS has an `audit` of its own.
 * @param {EngineInterface} $
 */
export async function offerCommands($) {
  const [path, folder] = await Promise.all([$.env.get("PATH"), launcherFolder($)])
  const first = isWindows($) ? `${folder}/commands;`.replaceAll("/", "\\") : `${folder}/commands:`
  if (path) await $.env.set("PATH", first + path.replace(first, ""))
}

/** @param {EngineInterface} $ */
function isWindows($) {
  return !$.plugin.root.startsWith("/")
}

/**
 * The standalone plugin is the whole repository, and the copy that `model-guard init` writes is only hooks/mod.
 * @param {EngineInterface} $
 */
async function launcherFolder($) {
  return (await $.fs.exists(`${$.plugin.root}/launch`)) ? $.plugin.root : `${$.plugin.root}/hooks/mod`
}

/**
 * Reads the launcher's record, since PowerShell is slow to start and would stay between the mod and the server.
 * @param {EngineInterface} $
 * @param {string} folder
 * @param {string | undefined} data
 */
async function recordedPython($, folder, data) {
  const isCopy = await $.fs.exists(`${folder}/installed.path`)
  const version = isCopy ? "" : (await $.fs.read(`${$.plugin.root}/common/version.py`)).split('"')[1]
  const paths = (await $.fs.read(isCopy ? `${folder}/installed.path` : `${data}/${version}.path`)).trim().split("\n")
  const exist = await Promise.all(paths.map((path) => $.fs.exists(path)))
  const start = isCopy ? paths.at(-1) : `${$.plugin.root}/model_guard/start.py`
  return exist.every(Boolean) ? [`${paths[0]}`, "-E", `${start}`] : null
}

/**
 * Prefers PowerShell 7, as the client does. Windows would look for a bare name in the project's folder first.
 * @param {EngineInterface} $
 */
async function powerShell($) {
  const folders = ((await $.env.get("PATH")) ?? "").split(";").filter(Boolean)
  for (const path of ["pwsh.exe", "powershell.exe"].flatMap((name) => folders.map((folder) => `${folder}/${name}`))) {
    if (await $.fs.exists(path).catch(() => false)) return path
  }
  return "powershell.exe"
}

/**
 * Resolves to the variables that the plugin's hooks get, where the client can say.
 * @param {EngineInterface} $
 * @returns {Promise<Record<string, string>>}
 */
async function pluginVariables($) {
  try {
    return await $.process.hookEnv()
  } catch {
    return {}
  }
}
