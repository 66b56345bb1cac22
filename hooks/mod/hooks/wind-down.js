// Carrying out the guard's orders for an agent that is near a limit or past it.

const COUNT_MS = 1000
const TICK_MS = 500

let tick = null

// The client starts a tool while its reply is still coming in, so the call waits a moment for that reply's cost.
export async function guardTool($, e, next, agent) {
  if (agent.hasLimits) await waitForCount($, agent)
  if (isRefused(agent, e.tool)) return { deny: agent.orders.refusal }
  const result = await next(e)
  const notice = isRefused(agent, e.tool) ? agent.orders.refusal : agent.orders.warning
  if (!notice || result.deny) return result
  agent.orders.warning = undefined
  return { ...result, context: [...(result.context ?? []), notice] }
}

// Ends the agent with a reply of ours, for which no request is made.
export async function* closeAgent({ turnId, index }, agent) {
  const lastWords = agent.lastWords ? `\n\nIts last words were:\n${agent.lastWords}` : ""
  const answer = agent.denial ?? agent.orders.partial + lastWords
  yield { kind: "text", index: 0, text: answer }
  yield { kind: "stop", stopReason: "end_turn", usage: null }
  return { turnId, index, answer, toolUses: [], stopReason: "end_turn", usage: null }
}

export function withPartialNote(agent, report) {
  const { partial } = agent.orders
  return partial && !report.includes(partial) ? `${partial}\n\n${report}` : report
}

// The client raises no `agent.report` for a workflow's agent or a teammate, so the note goes into its own reply.
export async function* markPartial(agent, chunks) {
  let note = agent.facts.workflow_run || agent.facts.is_teammate ? agent.orders.partial : undefined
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

function isRefused({ orders }, tool) {
  return Boolean(orders.refusal) && !orders.hand_back.includes(tool)
}

async function waitForCount($, agent) {
  const deadline = Date.now() + COUNT_MS
  while (agent.counting && Date.now() < deadline) await Promise.race([agent.counting, nextTick($)])
}

// All calls share one timer, since setting and cancelling one for each slows a busy session measurably.
function nextTick($) {
  tick ??= new Promise((resolve) => $.clock.after(TICK_MS, resolve)).then(() => (tick = null))
  return tick
}
