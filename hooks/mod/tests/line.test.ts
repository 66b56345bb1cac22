import { expect, test } from "claude-code/testing"
import { world } from "./world.ts"

const TO_SONNET = { Spawning: { changes: { model: "sonnet" } } }

for (const failure of ["dies", "hangs"] as const) {
  test(`a server that ${failure} is replaced, and its successor answers`, async ($, on) => {
    const it = world($, on, TO_SONNET)
    await it.start()
    it.failure = failure
    it.failingServers = 1

    const started = it.spawn()
    await it.clock.advance(3000)

    expect((await started).model).toBe("sonnet")
    expect([it.servers, it.told]).toEqual([2, []])
  })

  test(`where every server ${failure}, agents go on, the user is told, and the outage ends by itself`, async ($, on) => {
    const it = world($, on, TO_SONNET)
    await it.start()
    it.failure = failure

    const started = it.spawn()
    await it.clock.advance(7500)
    expect((await started).model).toBe("opus")
    await it.step(0)
    expect(it.variables.AGENT_MODEL_GUARD_SERVED).toBeUndefined()
    expect(it.variables.AGENT_MODEL_GUARD_LAPSE).toMatch(/^s1 \d+$/)

    it.failure = ""
    await it.clock.advance(20_000)

    expect(it.told).toEqual([expect.stringMatching(/did not answer/), expect.stringMatching(/working again/)])
    expect(it.heard.slice(1)).toMatchObject([
      { type: "Answered" },
      { type: "Hello", outage: expect.stringMatching(/^s1/) },
    ])
    expect(it.variables.AGENT_MODEL_GUARD_SERVED).toBe("s1")
    expect((await it.spawn()).model).toBe("sonnet")
  })
}

test("the plugin's first build is no failure, and its end is announced", async ($, on) => {
  const it = world($, on)
  it.failure = "builds"
  await it.start()
  await it.clock.advance(30_000)
  expect([it.told, it.variables.AGENT_MODEL_GUARD_LAPSE]).toEqual([[], undefined])

  it.failure = ""
  await it.clock.advance(10_000)

  expect(it.told).toEqual([expect.stringMatching(/installed and ready/)])
})

test("after /clear the hooks and the server hear of the new session", async ($, on) => {
  const it = world($, on)
  await it.start()
  it.sessionId = "s2"

  await it.tool("Agent")
  expect(it.variables.AGENT_MODEL_GUARD_SERVED).toBe("s2")
  expect(it.heardOf("Hello")).toHaveLength(2)
})

test("a copy that a reload has replaced tells of no outage, and leaves the hooks to its successor", async ($, on) => {
  const it = world($, on, TO_SONNET)
  await it.start()
  it.failure = "dies"

  const started = it.spawn()
  await it.clock.advance(100)
  it.variables.AGENT_MODEL_GUARD_COPY = "its successor"
  await it.clock.advance(20_000)

  expect((await started).agentId).toBe("a1")
  expect([it.told, it.variables.AGENT_MODEL_GUARD_SERVED, it.servers]).toEqual([[], "s1", 2])
})

test("the client's total goes with each batch, beside what the session had inherited", async ($, on) => {
  const it = world($, on)
  it.bill.usd = 3
  await it.start()
  it.bill.usd = 4
  await it.spawn()
  expect(it.lastBill).toEqual({ started_at: 1, usd: 4, entered_usd: 3 })

  it.sessionId = "s2"
  it.bill = { startedAt: Date.now() + 1000, usd: 0.5 } // an agent has gone on since /clear
  await it.tool("Agent")

  expect(it.lastBill).toMatchObject({ usd: 0.5, entered_usd: 0 })
})
