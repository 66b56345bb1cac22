// Showing the answer of `/model-guard` to the user, and never to the model.
/** @import { CommandRunResult, EngineInterface } from "claude-code" */
import { tr } from "./i18n.js"
import { isMainInATurn } from "./main.js"

export const ANSWER_PANE = "model-guard-answer"

const MOST_LINES = 20 // of a longer answer, the transcript would show only the end
const TITLE = "Arrow keys to scroll, Esc to close"
const STAND_IN = /^Answer [0-9a-f]{8} was shown on the screen/

let inThePane = ""
/** @type {Map<string, string>} by the text that stands in for each */
const inTheTranscript = new Map()

/**
 * In mid-turn the client shows no row for a command's output, so that answer gets the pane too.
 * @param {EngineInterface} $
 * @param {string} text
 * @returns {Promise<CommandRunResult>}
 */
export async function show($, text) {
  const lines = text.split("\n")
  const isLong = lines.length > MOST_LINES
  const wantsPane = isLong || (isMainInATurn() && lines.length > 1)
  const isInThePane = wantsPane && (await openAnswerPane($, text, isLong))
  if (isMainInATurn()) {
    for (const line of isInThePane ? [] : lines.filter(Boolean)) $.ui.log(line)
    return {}
  }
  return { text: standInFor(isInThePane ? text.split("\n\n", 2).join("\n") : text), isTextDisplayOnly: true }
}

export function answerInThePane() {
  return inThePane
}

/**
 * Returns the answer that a row stands in for, or "" if it is gone, as in a resumed session.
 * @param {string} rowText of the command's output in the transcript
 */
export function answerBehind(rowText) {
  return inTheTranscript.get(rowText) ?? (STAND_IN.test(rowText) ? "" : rowText)
}

/**
 * @param {EngineInterface} $
 * @param {string} text
 * @param {boolean} isLong
 */
async function openAnswerPane($, text, isLong) {
  inThePane = text
  $.ui.invalidate("ui.render")
  const seat = isLong ? { placement: /** @type {const} */ ("full") } : { rows: MOST_LINES, columns: 80 }
  return (await $.ui.open({ id: ANSWER_PANE, title: tr(TITLE), focus: true, closeOnEscape: true, ...seat })).isPlaced
}

/**
 * `isTextDisplayOnly` does not work once a turn has begun, or on older clients. So the row has the answer drawn in.
 * @param {string} text
 */
function standInFor(text) {
  const standIn = `Answer ${crypto.randomUUID().slice(0, 8)} was shown on the screen, and is not kept.`
  inTheTranscript.set(standIn, text)
  return standIn
}
