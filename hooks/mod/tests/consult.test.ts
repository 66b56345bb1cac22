import { expect, test } from "claude-code/testing"
import { world } from "./world.ts"

const VERDICTS: Record<string, object> = {
  opus: { decision: "deny", rule: "Agent(model:opus)" },
  max: { decision: "ask", rule: "Agent(effort:max)" },
  sonnet: { decision: "allow", rule: "Agent(model:sonnet)" },
  haiku: { decision: "deny", rule: "Agent(Explore)" },
  low: { decision: "ask" },
}

test("the server hears which models and efforts a permission rule forbids, and no others", async ($, on) => {
  on("tool.check", { tool: "Agent" }, (_$, { input }) => {
    const { model, effort } = input as Record<string, string>
    return (VERDICTS[model ?? effort ?? ""] ?? { decision: "allow" }) as never
  })
  const it = world($, on, { Spawning: { changes: {} } })
  await it.start()

  await it.spawn()

  expect(it.heardOf("Spawning")[0]).toMatchObject({ restrictions: { forbidden: ["model:opus", "effort:max"] } })
})
