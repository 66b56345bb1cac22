// Carrying out the server's orders for an agent that is near a limit or past it.
/** @import { EngineInterface, HookStream, ToolCallInput, ToolCallResult } from "claude-code" */
/** @import { TurnStepChunk, TurnStepInput, TurnStepResult } from "claude-code" */
/** @import { Agent } from "./agents.js" */
import { mayBeAtALimit } from "./agents.js"

const COUNT_MS = 1000
const LATE_COUNT_MS = 7500 // within the ten seconds that the client gives a hook
const HAND_BACK = "SubagentHandback"

/**
 * The client starts a tool while its reply is still coming in, so near a limit the call waits for that reply's cost.
 * @param {EngineInterface} $
 * @param {ToolCallInput} e
 * @param {(e: ToolCallInput) => Promise<ToolCallResult>} next
 * @param {Agent} agent
 * @returns {Promise<ToolCallResult>}
 */
export async function guardTool($, e, next, agent) {
  if (mayBeAtALimit(agent)) await Promise.race([agent.counting, $.clock.sleep(COUNT_MS)])
  const refusal = refusalOf(agent, e.tool)
  if (refusal) return { deny: refusal }
  const result = await next(e)
  // The next request waits for the count anyway, and this result is the last chance to tell the agent before it.
  if (mayBeAtALimit(agent)) await Promise.race([agent.counting, $.clock.sleep(LATE_COUNT_MS)])
  const notice = refusalOf(agent, e.tool) ?? agent.warning
  if (!notice || result.deny !== undefined) return result
  agent.warning = ""
  return { ...result, context: [...(result.context ?? []), notice] }
}

/**
 * In auto mode the client delivers no text of an agent's and prompts it again. So our second reply hands the same words
 * back, and the client reviews them as usual.
 * @param {TurnStepInput} e
 * @param {Agent} agent
 * @returns {AsyncGenerator<TurnStepChunk, TurnStepResult>}
 */
export async function* closeAgent({ turnId, index }, agent) {
  const lastWords = agent.lastWords ? `\n\nIts last words were:\n${agent.lastWords}` : ""
  const answer = agent.denial || `${agent.orders.partial}${lastWords}`
  const owesAHandBack = agent.closedAt === `${turnId} ${index - 1}` && agent.handedBackIn !== turnId
  agent.closedAt = `${turnId} ${index}`
  if (!owesAHandBack) return yield* endWith({ turnId, index }, answer)
  agent.handedBackIn = turnId
  const input = { message: answer }
  yield { kind: "tool", index: 0, id: `toolu_${crypto.randomUUID().replaceAll("-", "")}`, name: HAND_BACK }
  yield { kind: "input", index: 0, json: JSON.stringify(input) }
  yield { kind: "stop", stopReason: "tool_use", usage: null }
  return { turnId, index, answer: "", toolUses: [{ name: HAND_BACK, input }], stopReason: "tool_use", usage: null }
}

/**
 * Ends a turn with a reply of ours, for which no request is made.
 * @param {Pick<TurnStepInput, "turnId" | "index">} e
 * @param {string} answer
 * @returns {AsyncGenerator<TurnStepChunk, TurnStepResult>}
 */
export async function* endWith({ turnId, index }, answer) {
  yield { kind: "text", index: 0, text: answer }
  yield { kind: "stop", stopReason: "end_turn", usage: null }
  return { turnId, index, answer, toolUses: [], stopReason: "end_turn", usage: null }
}

/**
 * @param {Agent} agent
 * @param {string} report
 */
export function withPartialNote(agent, report) {
  const { partial } = agent.orders
  return partial && !report.includes(partial) ? `${partial}\n\n${report}` : report
}

/**
 * The client raises no `agent.report` for a workflow's agent or a teammate, so the note goes into the reply too.
 * @param {Agent} agent
 * @param {HookStream<TurnStepChunk, TurnStepResult>} chunks
 * @returns {AsyncGenerator<TurnStepChunk, TurnStepResult>}
 */
export async function* markPartial(agent, chunks) {
  let note = agent.orders.partial
  if (!note) return yield* chunks
  for (;;) {
    const { value, done } = await chunks.next()
    if (done) return value
    if (note && value.kind === "text") {
      yield { ...value, text: `${note}\n\n${value.text}` }
      note = undefined
    } else {
      yield value
    }
  }
}

/**
 * @param {Agent} agent
 * @param {string} tool
 */
function refusalOf({ orders }, tool) {
  return orders.hand_back?.includes(tool) ? undefined : orders.refusal
}
