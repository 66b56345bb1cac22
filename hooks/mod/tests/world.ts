// All that lies beneath the mod in a test: a client, and a server whose answers and failures the test scripts.
import type { On } from "claude-code"
import { type Engine, mock } from "claude-code/testing"
import type { Batch, Message } from "../types/messages"

export const USAGE = {
  model: "claude-sonnet-5-6",
  input_tokens: 1,
  output_tokens: 2,
  cache_read_input_tokens: 3,
  cache_creation_input_tokens: 4,
}

type Piece = { stream: "stdout"; text: string } | { exit: { code: number | null; signal: string | null } }

export type World = ReturnType<typeof world>

export function world($: Engine, on: On, answers: Partial<Record<Message["type"], unknown>> = {}) {
  const clock = mock.clock(on)
  const it = {
    clock,
    answers,
    failure: "" as "" | "hangs" | "dies" | "builds",
    failingServers: Number.POSITIVE_INFINITY,
    servers: 0,
    sessionId: "s1",
    bill: { startedAt: 1, usd: 0 },
    lastBill: undefined as Batch["info"]["bill"],
    checkInMs: undefined as number | undefined,
    heard: [] as Message[],
    jobs: [] as unknown[],
    told: [] as string[],
    variables: {} as Record<string, string | undefined>,
    wire: [] as { model: string; effort?: unknown }[],
    toolsRun: 0,
    watched: [] as boolean[],
    heardOf: (type: Message["type"]) => it.heard.filter((message) => message.type === type),

    async start() {
      await $.session.start({ cwd: "/project", surface: null, isInteractive: false })
      await clock.settle()
    },

    spawn: () =>
      $.agent.spawn({
        tool_use_id: "toolu_1",
        prompt: "HUSH",
        description: "HUSH",
        subagentType: "Explore",
        provider: { plugin: "engine", tier: "core" },
        parentModel: "opus",
        background: false,
        fork: false,
      }),

    step: (index: number, model = "opus") => step({ index, model, agentId: "a1" }),

    mainStep: (index: number) => step({ index, model: "opus" }),

    endTurn: (agentId?: string) => $.turn.complete({ turnId: "t1", agentId, answer: "", reason: "answer" } as never),

    end: (reason: string) => $.session.end({ reason, sessionId: it.sessionId } as never),

    command: (args: string, kind = "composer") =>
      $.command.run({
        command: "model-guard",
        args,
        origin: { kind },
        presentation: { isFullscreen: false, columns: 80 },
      } as never),

    tool: (tool: string) => $.tool.call({ tool, agentId: "a1" } as never),
  }

  async function step(which: { index: number; model: string; agentId?: string }) {
    const chunks = $.turn.step({ turnId: "t1", effort: "medium", messageCount: 1, ...which })
    for (;;) {
      const { value, done } = await chunks.next()
      if (done) return value
    }
  }

  const pieces: Piece[] = []
  let deliver = () => {}
  const put = (piece: Piece) => {
    pieces.push(piece)
    deliver()
  }
  on("process.open", () => {
    it.servers += 1
    pieces.length = 0
    return { value: {} }
  })
  on("process.send", (_$, { text }) => {
    const failure = it.failingServers > 0 ? it.failure : ""
    if (failure) it.failingServers -= 1
    if (failure === "dies" || failure === "builds") put({ exit: { code: failure === "dies" ? 1 : 0, signal: null } })
    if (!failure) {
      const { messages, info }: Batch = JSON.parse(text)
      it.lastBill = info.bill
      it.heard.push(...messages)
      const given = messages.map(({ type }) => it.answers[type] ?? null)
      const replies = { answers: given, tell: [], status: "", check_in_ms: it.checkInMs }
      put({ stream: "stdout", text: `${JSON.stringify(replies)}\n` })
    }
    return { value: undefined }
  })
  on("process.read", async () => {
    while (pieces.length === 0) await new Promise((resolve) => (deliver = () => resolve(null)))
    return { value: pieces.shift() as Piece }
  })
  on("process.run", (_$, job) => {
    it.jobs.push(job)
    return { value: { exitCode: 0, stdout: "", stderr: "" } as never }
  })
  on("process.signal", () => ({ value: undefined }))
  on("process.hookEnv", () => ({ value: {} }))
  on("fs.exists", () => ({ value: false }))
  on("env.get", (_$, { name }) => ({ value: it.variables[name] }))
  on("env.set", (_$, { name, value }) => {
    it.variables[name] = value
    return { value: {} }
  })
  on("ui.log", (_$, { text }) => {
    it.told.push(text)
    return { value: undefined }
  })
  on("ui.status", () => ({ value: undefined }))
  on("session.id", () => ({ value: it.sessionId }))
  on("session.cwd", () => ({ value: "/project" }))
  on("session.version", () => ({ value: { version: "2.1.358" } }))
  on("session.usage", () => ({
    value: { startedAt: it.bill.startedAt, cost: { usd: it.bill.usd }, context: {}, rateLimits: [] } as never,
  }))
  on("settings.read", () => ({ value: {} }))
  on("agent.list", () => ({ value: [] }))
  on("command.register", () => ({ value: { command: "model-guard" } }))
  on("session.start", (_$, { cwd }) => ({ cwd }))
  on("session.end", (_$, { sessionId }) => ({ sessionId }))
  on("turn.complete", (_$, { answer }) => ({ text: answer }))
  on("tool.check", () => ({ decision: "allow" }))
  on("tool.call", () => {
    it.toolsRun += 1
    it.watched.push(Boolean(it.variables.AGENT_MODEL_GUARD_WATCH))
    return { result: "ran" }
  })
  on("agent.spawn", (_$, { model }) => ({ model: model ?? "opus", agentId: "a1" }))
  on("turn.step", async function* (_$, { turnId, index, model, effort }) {
    it.wire.push({ model, effort })
    yield { kind: "text", index: 0, text: "a finding" }
    return { turnId, index, answer: "a finding", toolUses: [], stopReason: "end_turn", usage: USAGE }
  })
  return it
}
