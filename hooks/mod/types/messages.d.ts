// Made from hooks/server/messages.py by `python -m tests.support.declarations_of_messages`.

export type Message = Hello | Spawning | Resuming | Started | Stepping | Answered | Ended | Settle | Chosen | Command

export type Answers = {
  Hello: Progress
  Spawning: Ruling
  Resuming: Ruling
  Started: null
  Stepping: Ruling
  Answered: Orders
  Ended: null
  Settle: Progress
  Chosen: null
  Command: Words
}

export type Answered = {
  type: "Answered"
  agent_id: string
  began_at: number
  changes: StepChanges
  usage?: Usage | null
  tools?: Array<string>
}

export type Batch = {
  scene: Scene
  messages: Array<Message>
}

export type Chosen = {
  type: "Chosen"
  limits: Array<string>
  choice: string | null
}

export type Command = {
  type: "Command"
  arguments: string
}

export type Ended = {
  type: "Ended"
  agent_id: string
  has_failed?: boolean
}

export type Hello = {
  type: "Hello"
  lapse?: string
}

export type Listing = {
  agent_type: string
  effort?: string | null
}

export type Orders = {
  is_near_a_limit?: boolean
  warning?: string
  refusal?: string
  hand_back?: Array<string>
  partial?: string
  is_over?: boolean
}

export type PlanWindow = {
  window: string
  percent: number
  resets_at?: number | null
}

export type Progress = {
  is_settled: boolean
}

export type Question = {
  text: string
  options: Array<string>
  limits: Array<string>
}

export type Replies = {
  answers: Array<unknown>
  tell: Array<string>
  status: string
}

export type Restrictions = {
  forbidden?: Array<string>
  settings?: Record<string, unknown>
}

export type Resuming = {
  type: "Resuming"
  agent_id: string
  spawning: Spawning
}

export type Ruling = {
  question?: Question | null
  denial?: string
  changes?: StepChanges | null
  orders?: Orders | null
}

export type Scene = {
  session_id: string
  folder: string
  client: string
  can_ask: boolean
  running: Array<string>
}

export type Settle = {
  type: "Settle"
}

export type Spawning = {
  type: "Spawning"
  key: string
  agent_type: string
  parent_model: string
  tool_use_id?: string
  workflow_run?: string
  source?: string
  declared_model?: string
  is_teammate?: boolean
  plan?: Array<PlanWindow>
  restrictions?: Restrictions | null
}

export type Started = {
  type: "Started"
  key: string
  agent_id?: string
  model?: string
  given_model?: string
}

export type StepChanges = {
  model?: string
  effort?: string
}

export type Stepping = {
  type: "Stepping"
  agent_id: string
  index: number
  model: string
  effort?: string
  parent_model?: string
  parent_effort?: string
  listing?: Listing | null
  source?: string
  plan?: Array<PlanWindow>
  restrictions?: Restrictions | null
}

export type Usage = {
  model: string
  input_tokens: number
  output_tokens: number
  cache_read_input_tokens: number
  cache_creation_input_tokens: number
  ephemeral_1h_input_tokens?: number
}

export type Words = {
  text: string
}
