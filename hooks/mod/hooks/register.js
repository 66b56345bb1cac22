// The mod asks the guard's server about each agent, and does as it is told. It has no policy, and passes on no prompt,
// description or reply. Where the server gives no answer, the agent goes on as it would have.
//
// It hooks no `classic.*` event, since any managed settings keep those from a user's mod.
/** @import { EngineInterface, On } from "claude-code" */
import { agentOf, agents, noteSource, runningIds } from "./agents.js"
import { startBuildIfNoHookHas } from "./building.js"
import { ANSWER_PANE, answerBehind, answerInThePane } from "./answers.js"
import { runCommand } from "./command.js"
import { draw, plain } from "./drawing.js"
import { delayReading } from "./waiting.js"
import { tr, translated } from "./i18n.js"
import { isMainInATurn, noteUserActive } from "./main.js"
import { follow, noteClosed, noteWidth, PANE, paneLines } from "./pane.js"
import { announce, ask, askAtLeisure, flush, hangUp, prepareTheHooks, reconcileSoon, serve, withdraw } from "./line.js"
import { offerCommands } from "./program.js"
import { checkIn } from "./saver.js"
import { spawn } from "./spawns.js"
import { endTurn, step } from "./steps.js"
import { watchCall } from "./tampering.js"
import { guardTool, withPartialNote } from "./wind-down.js"

const TOOLS_THAT_SPAWN = ["Agent", "Task"]

function activity() {
  return { running: runningIds(), is_in_a_turn: isMainInATurn() }
}

/** @param {EngineInterface} $ */
function registerCommand($) {
  const description = tr("See what this session costs and why, set a spending limit, or try a cheaper model")
  const argumentHint = "[setup | why | saver | limits | trial | allow | help]"
  return $.command.register({ name: "model-guard", description, argumentHint, immediate: true })
}

/** @param {On} on */
export function register(on) {
  on("session.start", async ($, e, next) => {
    await announce($)
    await offerCommands($).catch(() => {})
    void serve($, e, activity, (ms) => checkIn($, ms))
    if (e.isInteractive) Promise.all([follow($), startBuildIfNoHookHas($)]).catch(() => {}) // they end with the module
    if (await $.env.get("AGENT_MODEL_GUARD_TRY")) await ask({ type: "Reconcile" }) // `doctor`'s session ends at once
    await registerCommand($)
    translated.then(() => registerCommand($)).catch(() => {})
    return next(e)
  })

  on("session.end", async ($, e, next) => {
    const goesOn = e.reason === "clear" || e.reason === "resume"
    if (goesOn || e.reason === "unload") await flush() // at an exit the client has ended the server already
    if (goesOn)
      reconcileSoon() // the status line must show the next session, whose start raises no event
    else hangUp()
    if (e.reason === "unload") await withdraw($)
    return next(e)
  })

  // A compaction is no step, and a headless session can end right after one.
  on("session.compact", async (_$, e, next) => {
    const result = await next(e)
    const isDone = result.skip === undefined && e.trigger !== "precompute"
    await ask(isDone ? { type: "Compacted", agent_id: e.agentId } : { type: "Measured" })
    return result
  })

  on("session.measure", (_$, e, next) => {
    if (e.changed.includes("cost")) void askAtLeisure({ type: "Measured" })
    return next(e)
  })

  on("agent.spawn", ($, e, next) => spawn($, e, next))

  // A client that lacks `agent.report` refuses a module that names it.
  on("agent.*", (_$, e, next) => {
    if (next.is("agent.offer", e)) noteSource(e.agent, e.source)
    if (next.is("agent.report", e)) return next({ ...e, text: withPartialNote(agentOf(e.agentId), e.text) })
    return next(e)
  })

  on("turn.step", async function* ($, e, next) {
    return yield* step($, e, next)
  })

  on("turn.complete", async (_$, e, next) => {
    await endTurn(e)
    return next(e)
  })

  on("tool.call", async ($, e, next) => {
    if (TOOLS_THAT_SPAWN.includes(e.tool)) await prepareTheHooks($)
    const agent = agents.get(e.agentId ?? "")
    return watchCall($, e, () => (agent ? guardTool($, e, next, agent) : next(e)))
  })

  on("command.run", { command: "model-guard" }, ($, e) => {
    noteUserActive()
    return runCommand($, e)
  })

  on("ui.render", { component: "CommandOutput", props: { command: "model-guard" } }, ($, e) => {
    const answer = answerBehind(e.props.text.replace(`${$.plugin.name}: `, ""))
    return draw($, e, answer ? plain(answer) : { summary: [], table: [] })
  })

  on("ui.render", { component: "Pane" }, ($, e, next) => {
    if (e.requestId === PANE) {
      noteWidth(e.props.bodyColumns)
      return draw($, e, paneLines())
    }
    return e.requestId === ANSWER_PANE ? draw($, e, plain(answerInThePane())) : next(e)
  })

  on("ui.close", (_$, e, next) => {
    if (e.id === PANE) noteClosed()
    return next(e)
  })

  on("env.get", { name: "AGENT_MODEL_GUARD_WAITING" }, async ($, e, next) => {
    await delayReading($)
    return next(e)
  })
}
