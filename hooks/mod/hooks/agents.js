// What the mod remembers of the agents. A reload empties it, and the server then tells it again what it needs.
/** @import { Orders, StepChanges } from "../types/messages" */

/**
 * @typedef {object} Agent
 * @property {string} id
 * @property {boolean} isAnnounced whether the server has been told of its spawn
 * @property {boolean} isRunning
 * @property {boolean} isInAWorkflow the client does not list those
 * @property {number} [totalUsd] the client's running total for it, after its last request
 * @property {string} ruledFor the turn and the model that `changes` and `denial` are meant for
 * @property {StepChanges} changes to make in each step
 * @property {string} denial for a forked skill that a limit keeps from starting
 * @property {Orders} orders the server's last
 * @property {string} warning which the server gives once, so it is kept until a tool's result carries it
 * @property {number} uncounted its requests that the server has yet to count, with the one that is out
 * @property {Promise<void> | null} counting resolves once the server has counted the request that is out
 * @property {string} lastWords
 * @property {string} closedAt the turn and the step at which the mod last ended it
 * @property {string} handedBackIn the turn in which the mod handed its words back
 */

/** @type {Map<string, Agent>} */
export const agents = new Map()
/** @type {Map<string, string>} */
const sources = new Map()

/** @param {string} id */
export function agentOf(id) {
  const agent = agents.get(id) ?? {
    id,
    isAnnounced: false,
    isRunning: false,
    isInAWorkflow: false,
    ruledFor: "",
    changes: {},
    denial: "",
    orders: {},
    warning: "",
    uncounted: 0,
    counting: null,
    lastWords: "",
    closedAt: "",
    handedBackIn: "",
  }
  agents.set(id, agent)
  return agent
}

/**
 * Whether the requests that the server has yet to count could have taken it to a limit.
 * @param {Agent} agent
 */
export function mayBeAtALimit({ uncounted, orders }) {
  return uncounted > (orders.requests_to_spare ?? Number.POSITIVE_INFINITY)
}

export function runningIds() {
  return [...agents.values()].filter((agent) => agent.isRunning).map((agent) => agent.id)
}

/**
 * @param {string} agentType
 * @param {string} source where the client found its definition
 */
export function noteSource(agentType, source) {
  sources.set(agentType, source)
}

/** @param {string} agentType */
export function sourceOf(agentType) {
  return sources.get(agentType)
}
