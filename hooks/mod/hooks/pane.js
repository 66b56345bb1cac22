// The pane that follows the session. While it is closed, nothing here runs.
/** @import { EngineInterface } from "claude-code" */
/** @import { Picture } from "../types/messages" */
import { tr } from "./i18n.js"
import { runJob } from "./jobs.js"
import { ask, hasAUser } from "./line.js"

export const PANE = "model-guard"

const FRAME_MS = 1000
const TRIALS_MS = 10_000 // at least, between two readings of the history
const SIZE = { rows: 16, columns: 66 }
const SILENT = "Model Guard did not answer. Run `/model-guard doctor` to find the cause."

/** @type {Picture | null} */
let picture = null
let trials = { key: "", readAt: 0, lines: /** @type {string[]} */ ([]) }
let isOpen = false
let columns = 0
let wake = () => {}

/**
 * Resolves to the pane's text where no pane can be shown.
 * @param {EngineInterface} $
 */
export async function openPane($) {
  picture = await ask({ type: "Look", columns })
  isOpen = hasAUser() && (await $.ui.open({ id: PANE, title: "model-guard", closeOnEscape: true, ...SIZE })).isPlaced
  if (isOpen) return void wake()
  await readTrials($)
  const { summary, table } = paneLines()
  return [...summary, "", ...table].join("\n")
}

/** @param {number} width of the pane's text. The next frame is laid out for it */
export function noteWidth(width) {
  columns = width
}

export function noteClosed() {
  columns = 0
  isOpen = false
}

export function paneLines() {
  if (!picture) return { summary: [tr(SILENT)], table: [] }
  return { summary: [...picture.summary, ...(picture.trials_key ? trials.lines : [])], table: picture.table }
}

/**
 * Runs from `session.start`, and so outlives the command that opens the pane.
 * @param {EngineInterface} $
 */
export async function follow($) {
  for (;;) {
    if (!isOpen) await new Promise((resolve) => (wake = () => resolve(null)))
    if (Date.now() - trials.readAt > TRIALS_MS) readTrials($).catch(() => {})
    await $.clock.sleep(FRAME_MS)
    picture = await ask({ type: "Look", columns })
    $.ui.invalidate("ui.render")
  }
}

/** @param {EngineInterface} $ */
async function readTrials($) {
  const key = picture?.trials_key ?? ""
  if (!key || key === trials.key) return
  trials = { ...trials, key, readAt: Number.POSITIVE_INFINITY }
  const printed = await runJob($, { type: "Trials" })
  trials = { key, readAt: Date.now(), lines: printed?.text ? printed.text.split("\n") : [] }
}
