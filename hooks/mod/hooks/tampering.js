// Waking the hook that has the user asked before Claude changes what only they may.
//
// That is a command hook, since under managed settings no mod may pass a call to a process before the call is allowed.
// It sleeps through other calls, which so cost no Python. Its `if` filter would miss where output is redirected.
/** @import { EngineInterface, ToolCallInput, ToolCallResult } from "claude-code" */

const TOOLS_THAT_WRITE = ["Bash", "PowerShell", "Monitor", "Write", "Edit", "MultiEdit"]
const MAY_BE_OURS = /model-guard|claude|moai|settings|llm|workflow|audit/i

let callsUnderWay = 0

/**
 * @param {EngineInterface} $
 * @param {ToolCallInput} e
 * @param {() => Promise<ToolCallResult>} call
 */
export async function watchCall($, e, call) {
  const { command, file_path } = /** @type {{ command?: unknown, file_path?: unknown }} */ (e)
  if (!TOOLS_THAT_WRITE.includes(e.tool) || !MAY_BE_OURS.test(String(command ?? file_path))) return call()
  callsUnderWay += 1
  try {
    await $.env.set("AGENT_MODEL_GUARD_WATCH", "1")
    return await call()
  } finally {
    callsUnderWay -= 1
    if (callsUnderWay === 0) $.env.set("AGENT_MODEL_GUARD_WATCH", undefined).catch(() => {})
  }
}
