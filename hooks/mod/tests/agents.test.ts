import { expect, test } from "claude-code/testing"
import { USAGE, type World, world } from "./world.ts"

const WINDING_DOWN = {
  requests_to_spare: 0,
  refusal: "report now",
  hand_back: ["SubagentHandback"],
  partial: "partial",
}

test("an agent gets its model at the spawn and its effort at each step, and no prompt is passed on", async ($, on) => {
  const it = world($, on, { Spawning: { changes: { model: "sonnet" } }, Stepping: { changes: { effort: "low" } } })
  await it.start()

  const { model } = await it.spawn()
  await it.step(0, "sonnet")
  await it.step(1, "sonnet")
  await it.clock.advance(250)

  expect(model).toBe("sonnet")
  expect(it.wire).toEqual([0, 1].map(() => ({ model: "sonnet", effort: "low" })))
  expect(it.heard.map(({ type }) => type)).toEqual(["Hello", "Spawning", "Started", "Stepping", "Answered", "Answered"])
  expect(it.heardOf("Answered")[0]).toMatchObject({ agent_id: "a1", usage: USAGE, changes: { effort: "low" } })
  expect(JSON.stringify(it.heard)).not.toMatch(/HUSH|a finding/)
})

test("a denied spawn does not start", async ($, on) => {
  const it = world($, on, { Spawning: { denial: "AGENT_LIMIT" } })
  await it.start()

  expect(await it.spawn()).toEqual({ deny: "AGENT_LIMIT" })
})

test("the server is asked again when the client falls back to another model", async ($, on) => {
  const it = world($, on, { Stepping: {} })
  await it.start()

  await it.step(0, "sonnet")
  it.answers.Stepping = { changes: { model: "sonnet" } }
  await it.step(1, "opus")

  expect(it.wire.map(({ model }) => model)).toEqual(["sonnet", "sonnet"])
})

test("near a limit a request is counted before the agent goes on, and far from one it is not waited for", async ($, on) => {
  const it = world($, on, { Stepping: { orders: {} }, Answered: { requests_to_spare: 0 } })
  await it.start()
  await it.step(0)
  await it.clock.advance(250)
  let isOver = false

  it.failure = "hangs"
  it.failingServers = 1
  it.answers.Answered = {}
  const near = it.step(1).then(() => (isOver = true))
  await it.clock.settle()
  expect(isOver).toBe(false)
  await it.clock.advance(3000)
  await near

  it.failingServers = 1
  await it.step(2)
  expect(it.heardOf("Answered")).toHaveLength(2)
})

test("an agent makes only as many uncounted requests as it has to spare", async ($, on) => {
  const it = world($, on, { Stepping: { orders: { requests_to_spare: 2 } }, Answered: WINDING_DOWN })
  await it.start()

  await it.step(0)
  await it.step(1)
  await it.clock.settle()
  expect(it.heardOf("Answered")).toHaveLength(0)

  await it.step(2)
  expect(it.heardOf("Answered")).toHaveLength(3)
  expect(await it.tool("Bash")).toEqual({ deny: "report now" })
})

test("a warning is kept for the next tool, though a later count comes first", async ($, on) => {
  const it = world($, on, { Stepping: {}, Answered: { warning: "80% is spent" } })
  await it.start()
  await it.step(0)
  await it.clock.advance(250)
  it.answers.Answered = {}
  await it.step(1)
  await it.clock.advance(250)

  expect([(await it.tool("Read")).context, (await it.tool("Read")).context]).toEqual([["80% is spent"], undefined])
})

for (const [moment, come] of Object.entries({
  "the main conversation's next request": (it: World) => it.mainStep(1),
  "the end of its turn": (it: World) => it.endTurn(),
  "/clear": (it: World) => it.end("clear"),
  "the plugin is turned off": (it: World) => it.end("unload"),
})) {
  test(`the server has heard all about an agent before ${moment}`, async ($, on) => {
    const it = world($, on, { Stepping: {} })
    await it.start()
    await it.step(0)
    await it.endTurn("a1")
    await it.clock.settle()
    expect(it.heardOf("Ended")).toHaveLength(0)

    await come(it)

    expect([it.heardOf("Answered").length, it.heardOf("Ended").length]).toEqual([1, 1])
  })
}

test("an agent at its limit may only hand back", async ($, on) => {
  const it = world($, on, { Stepping: { orders: { requests_to_spare: 0 } }, Answered: WINDING_DOWN })
  await it.start()
  await it.step(0)

  expect(await it.tool("Bash")).toEqual({ deny: "report now" })
  await it.tool("SubagentHandback")
  expect(it.toolsRun).toBe(1)
})

test("an agent that is over makes no request, and hands its last words back when it is prompted", async ($, on) => {
  const it = world($, on, { Stepping: { orders: { requests_to_spare: 0 } }, Answered: WINDING_DOWN })
  await it.start()
  await it.step(0)
  it.answers.Stepping = { orders: { ...WINDING_DOWN, is_over: true } }

  const closed = await it.step(1)
  const prompted = await it.step(2)

  const words = "partial\n\nIts last words were:\na finding"
  expect(it.wire).toHaveLength(1)
  expect(closed.answer).toBe(words)
  expect(prompted.toolUses).toEqual([{ name: "SubagentHandback", input: { message: words } }])
})

test("the hook that asks the user is awake during a call that may be ours, and no other", async ($, on) => {
  const it = world($, on)
  await it.start()

  for (const command of ["model-guard limits unset run_usd", "ls"]) {
    await $.tool.call({ tool: "Bash", command })
    await it.clock.settle()
  }

  expect(it.watched).toEqual([true, false])
})
