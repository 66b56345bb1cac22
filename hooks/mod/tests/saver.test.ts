import type { On } from "claude-code"
import { type Engine, expect, test } from "claude-code/testing"
import { USAGE, world } from "./world.ts"

const ORDER = {
  id: "o1",
  source: "ping",
  session_id: "s1",
  agent_id: "a1",
  model: "sonnet",
  served_model: "claude-sonnet-5-6",
  effort: "low",
  follows: 7,
  deadline: Number.MAX_SAFE_INTEGER,
}

/** Starts a session in which a check is due in a minute, and is answered with these orders. */
async function withOrders($: Engine, on: On, orders: object[], whilePinging = () => {}) {
  const it = world($, on, { Check: { orders } })
  const pings: object[] = []
  on("model.complete", (_$, ping) => {
    pings.push(ping)
    whilePinging()
    return { value: { isAnswered: true, text: "HUSH", usage: USAGE } as never }
  })
  on("prompt.read", () => ({ value: { text: "HUSH", cursor: 0 } }))
  it.checkInMs = 60_000
  await it.start()
  it.checkInMs = undefined
  return { it, pings }
}

test("a check says that there is a draft but not what, and sends nothing without an order", async ($, on) => {
  const { it, pings } = await withOrders($, on, [])

  await it.clock.advance(59_000)
  expect(it.heardOf("Check")).toEqual([])
  await it.clock.advance(3_600_000)

  // This client answers none of the other questions, so compaction is taken to be off.
  expect(it.heardOf("Check")).toMatchObject([{ has_draft: true, status: "", is_compaction_off: true }])
  expect(JSON.stringify(it.heard)).not.toContain("HUSH")
  expect(pings).toEqual([])
})

test("an order that arrives after its deadline is dropped", async ($, on) => {
  const { it, pings } = await withOrders($, on, [{ ...ORDER, deadline: 1 }])

  await it.clock.advance(60_000)

  expect([it.heardOf("Check").length, pings]).toEqual([1, []])
})

test("a ping's cost is reported once the server is back, and nothing is sent while it is out", async ($, on) => {
  const { it, pings } = await withOrders($, on, [ORDER], () => {
    it.failure = "dies"
  })

  await it.clock.advance(600_000)
  expect(it.heardOf("SideRequest")).toEqual([])
  it.failure = ""
  await it.clock.advance(10_000)

  expect(pings).toMatchObject([{ model: "sonnet", effort: "low", maxTokens: 1, from: { agentId: "a1" } }])
  expect(it.heardOf("SideRequest")).toMatchObject([{ id: "o1", source: "ping", agent_id: "a1", usage: USAGE }])
  expect(JSON.stringify(it.heard)).not.toContain("HUSH")
})

test("a compaction that the client refuses is reported", async ($, on) => {
  const { it } = await withOrders($, on, [{ ...ORDER, source: "compaction", agent_id: "" }])

  await it.clock.advance(60_000)

  expect(it.heardOf("OrderFailed")).toMatchObject([{ source: "compaction", follows: 7 }])
})
