// Each request of the main conversation. It is never changed, and is refused only at a limit that covers it.
/** @import { EngineInterface, HookStream, TurnStepChunk, TurnStepInput, TurnStepResult } from "claude-code" */
/** @import { Stepping } from "../types/messages" */
import { now } from "./clock.js"
import { consult } from "./consult.js"
import { announce, ask, flush, nextReportId, reconcileSoon } from "./line.js"
import { endWith } from "./wind-down.js"

/** @type {Pick<Stepping, "parent_model" | "parent_effort">} */
let parent = {}
let sessionId = ""
let isLimited = false
let isInATurn = false
let isRequesting = false
let activeAt = 0
let counting = Promise.resolve()

export function isMainInATurn() {
  return isInATurn
}

export function mainActivity() {
  return { isRequesting, activeAt }
}

export function noteUserActive() {
  activeAt = now()
}

/** A headless session ends with its turn, and takes the server with it. */
export async function endMainTurn() {
  isInATurn = false
  noteUserActive()
  if (isLimited) reconcileSoon()
  await Promise.all([flush(), counting])
}

export function asParent() {
  return parent
}

/**
 * @param {EngineInterface} $
 * @param {TurnStepInput} e
 * @param {(e: TurnStepInput) => HookStream<TurnStepChunk, TurnStepResult>} next
 * @returns {AsyncGenerator<TurnStepChunk, TurnStepResult>}
 */
export async function* mainStep($, e, next) {
  isInATurn = true
  const effort = String(e.effort ?? "")
  parent = { parent_model: e.model, parent_effort: effort }
  if (e.index === 0 || !sessionId) sessionId = await announce($)
  if (e.index === 0 || isLimited) {
    const ruling = await consult($, { type: "MainStepping", turn_id: e.turnId })
    if (ruling?.denial) return yield* endWith(e, ruling.denial)
    if (ruling) isLimited = ruling.orders?.requests_to_spare === 0
  }
  await flush() // so that whatever it goes on to run finds its agents' work on record
  const request = { session_id: sessionId, sent: { at: now(), model: e.model, effort } }
  isRequesting = true
  try {
    const result = yield* next(e)
    if (result.usage) {
      counting = ask({ type: "MainAnswered", ...nextReportId(), ...request, usage: result.usage }).then((orders) => {
        if (orders) isLimited = orders.requests_to_spare === 0
      })
    }
    return result
  } finally {
    isRequesting = false
  }
}
