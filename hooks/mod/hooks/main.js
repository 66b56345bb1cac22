// Each request of the main conversation. It is never changed, and is held back only under a `total_…` limit.
/** @import { EngineInterface, HookStream, TurnStepChunk, TurnStepInput, TurnStepResult } from "claude-code" */
/** @import { Stepping } from "../types/messages" */
import { consult } from "./consult.js"
import { announce, ask } from "./line.js"
import { endWith } from "./wind-down.js"

/** @type {Pick<Stepping, "parent_model" | "parent_effort">} */
let parent = {}
let isLimited = false
let isInATurn = false

export function isMainInATurn() {
  return isInATurn
}

export function endMainTurn() {
  isInATurn = false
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
  if (e.index === 0) await announce($) // `/clear` may have changed the session during a lapse
  if (e.index === 0 || isLimited) {
    const ruling = await consult($, { type: "MainStepping", turn_id: e.turnId })
    if (ruling?.denial) return yield* endWith(e, ruling.denial)
    if (ruling) isLimited = ruling.orders?.is_near_a_limit ?? false
  }
  const began_at = Date.now()
  const result = yield* next(e)
  if (result.usage) {
    void ask({ type: "MainAnswered", began_at, usage: result.usage, effort }).then((orders) => {
      if (orders) isLimited = orders.is_near_a_limit ?? false
    })
  }
  return result
}
