import { expect, test } from "claude-code/testing"
import { world } from "./world.ts"

const PICTURE = { summary: ["This session"], table: ["State"], trials_key: "" }

for (const kind of ["scheduled-trigger", "peer", "task-notification", "unclassified"] as const) {
  test(`a command that comes as ${kind} is not the user's, and lifts nothing`, async ($, on) => {
    const it = world($, on, { Allow: { text: "Lifted" } })
    await it.start()

    expect((await it.command("allow", kind)).text).toMatch(/Only the user/)
    expect((await it.command("limits unset run_usd", kind)).text).toMatch(/Only the user/)
    expect([it.heardOf("Allow"), it.jobs]).toEqual([[], []])
  })
}

test("a command typed during the first build waits for it", async ($, on) => {
  const it = world($, on, { Allow: { text: "Lifted" } })
  it.failure = "builds"
  await it.start()

  const answered = it.command("allow")
  await it.clock.advance(4000)
  it.failure = ""
  await it.clock.advance(4000)

  expect((await answered).text).toMatch(/Lifted/)
  expect(it.told).toEqual([expect.stringMatching(/waiting for/), expect.stringMatching(/installed and ready/)])
})

test("where nobody can see a pane, it comes as text, and nothing follows the session", async ($, on) => {
  const it = world($, on, { Look: PICTURE })
  await it.start()

  const { text } = await it.command("")
  await it.clock.advance(10_000)

  expect(text).toMatch(/This session\n\nState/)
  expect(it.heardOf("Look")).toHaveLength(1)
})

test("a server that hangs holds no request in mid-turn, but the turn ends only with its last one counted", async ($, on) => {
  const it = world($, on, { MainStepping: {} })
  await it.start()
  await it.mainStep(0)
  await it.clock.settle()
  it.failure = "hangs"
  it.failingServers = 1
  let isOver = false

  await it.mainStep(1)
  await it.mainStep(2)
  const ending = it.endTurn().then(() => (isOver = true))
  await it.clock.settle()
  expect(isOver).toBe(false)
  await it.clock.advance(3000)
  await ending

  expect(it.heardOf("MainAnswered")).toHaveLength(3)
})

test("the main conversation is asked about once a turn, and before each request only under a total", async ($, on) => {
  const it = world($, on, { MainStepping: { orders: {} }, MainAnswered: {} })
  await it.start()
  await it.mainStep(0)
  it.answers.MainAnswered = { requests_to_spare: 0 }
  await it.mainStep(1)
  await it.clock.settle()
  expect(it.heardOf("MainStepping")).toHaveLength(1)

  it.answers.MainStepping = { denial: "AGENT_LIMIT" }

  expect((await it.mainStep(2)).answer).toBe("AGENT_LIMIT")
  expect(it.wire).toEqual([0, 1].map(() => ({ model: "opus", effort: "medium" })))
})
