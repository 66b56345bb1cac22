// Having the person asked before Claude changes what only they may. A command hook could not do it as cheaply, since
// its `if` filter cannot see where a command's output is redirected.
/** @import { EngineInterface, ToolCheckInput, ToolCheckResult } from "claude-code" */
import { ask } from "./line.js"

const MAY_BE_OURS = /model-guard|claude|moai|settings|llm|workflow|audit/i

/**
 * Only ever tightens the client's verdict.
 * @param {EngineInterface} $
 * @param {ToolCheckInput} e
 * @param {ToolCheckResult} verdict
 * @returns {Promise<ToolCheckResult>}
 */
export async function checkTool($, e, verdict) {
  const input = /** @type {{ command?: unknown, file_path?: unknown }} */ (e.input)
  const target = input.command ?? input.file_path
  if (verdict.decision === "deny" || typeof target !== "string" || !MAY_BE_OURS.test(target)) return verdict
  const question = await ask({
    type: "ToolCall",
    tool: e.tool,
    target,
    working_folder: await $.session.cwd(),
    mentions_trials: /trials/i.test(JSON.stringify(input)),
  })
  return question?.text ? { decision: "ask", reason: question.text } : verdict
}
