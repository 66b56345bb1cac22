// Work that may take long, such as reading the history. It gets a process of its own, so that no agent waits for it.
/** @import { EngineInterface } from "claude-code" */
/** @import { Job, Outcomes } from "../types/messages" */
import { announce, wellFormed } from "./line.js"
import { guardCommand } from "./program.js"

const LONGEST_MS = 600_000 // that the client allows

/**
 * Resolves to null where the program gives no outcome.
 * @template {Job} Sent
 * @param {EngineInterface} $
 * @param {Sent} job
 * @returns {Promise<Outcomes[Sent["type"]] | null>}
 */
export async function runJob($, job) {
  const { argv, env: variables } = await guardCommand($, "--typed")
  const env = { ...variables, CLAUDE_CODE_SESSION_ID: await announce($) }
  const stdin = JSON.stringify(job, wellFormed)
  try {
    return JSON.parse((await $.process.run(argv, { env, stdin, timeoutMs: LONGEST_MS })).stdout)
  } catch {
    return null
  }
}
