// Our words on the screen. The client would take a command's output for Markdown, which spoils tables and names.
/** @import { EngineInterface, RenderInput } from "claude-code" */

/**
 * @param {EngineInterface} $
 * @param {RenderInput} e
 * @param {{ summary: string[], table: string[] }} lines the table's first line is its heading
 */
export function draw($, e, { summary, table }) {
  const { Box, Text } = $.ui.resolve(e)
  const prose = summary.map((line) => Text({ children: line || " " }))
  const rows = table.map((line, place) => Text({ children: line, dimColor: place === 0 }))
  return Box({ flexDirection: "column", children: [...prose, ...rows] })
}

/** @param {string} text */
export function plain(text) {
  return { summary: text.split("\n"), table: [] }
}
