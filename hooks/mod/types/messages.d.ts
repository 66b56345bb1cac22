// Made from hooks/server/messages.py by `python -m tests.support.declarations_of_messages`.

export type Message = Hello | Spawning | Resuming | Started | Stepping | Answered | Ended | MainStepping | MainAnswered | SideRequest | OrderFailed | Check | Compacted | Measured | Reconcile | Chosen | Look | Allow

export type Answers = {
  Hello: Progress
  Spawning: Ruling
  Resuming: Ruling
  Started: null
  Stepping: Ruling
  Answered: Orders
  Ended: null
  MainStepping: Ruling
  MainAnswered: Orders
  SideRequest: null
  OrderFailed: null
  Check: SaverOrders
  Compacted: null
  Measured: null
  Reconcile: Progress
  Chosen: null
  Look: Picture
  Allow: Words
}

export type Job = Typed | SetUp | Trials

export type Outcomes = {
  Typed: Printed
  SetUp: SetupPlan
  Trials: Printed
}

export type Allow = {
  type: "Allow"
}

export type Answered = {
  type: "Answered"
  agent_id: string
  changes: StepChanges
  usage?: Usage | null
  tools?: Array<string>
  total_usd?: number | null
  reporter: string
  number: number
  sent?: Sent | null
}

export type Batch = {
  info: SessionInfo
  messages: Array<Message>
}

export type Bill = {
  started_at: number
  usd: number
  entered_usd?: number
  has_unknown_price?: boolean
}

export type Check = {
  type: "Check"
  status: string
  has_draft: boolean
  active_at: number
  requesting: Array<string>
  model: string
  is_compaction_off: boolean
}

export type Choice = {
  label: string
  arguments?: string
  done?: string
}

export type Chosen = {
  type: "Chosen"
  limits: Array<string>
  choice: string | null
}

export type Compacted = {
  type: "Compacted"
  agent_id?: string
}

export type Ended = {
  type: "Ended"
  agent_id: string
  has_failed?: boolean
}

export type Hello = {
  type: "Hello"
  outage?: string
  managed_settings?: Record<string, unknown> | null
}

export type Listing = {
  agent_type: string
  effort?: string | null
}

export type Look = {
  type: "Look"
  columns?: number
}

export type MainAnswered = {
  type: "MainAnswered"
  session_id: string
  usage: Usage
  reporter: string
  number: number
  sent?: Sent | null
}

export type MainStepping = {
  type: "MainStepping"
  turn_id: string
}

export type Measured = {
  type: "Measured"
}

export type OrderFailed = {
  type: "OrderFailed"
  source: "compaction" | "ping"
  follows: number
  reason: string
}

export type Orders = {
  requests_to_spare?: number | null
  warning?: string
  refusal?: string
  hand_back?: Array<string>
  partial?: string
  is_over?: boolean
}

export type Picture = {
  summary: Array<string>
  table: Array<string>
  trials_key: string
}

export type PlanWindow = {
  window: string
  percent: number
  resets_at?: number | null
}

export type Printed = {
  text: string
  exit_code?: number
}

export type Progress = {
  is_reconciled: boolean
}

export type Question = {
  text: string
  options: Array<string>
  limits: Array<string>
}

export type Reconcile = {
  type: "Reconcile"
}

export type Replies = {
  answers: Array<unknown>
  tell: Array<string>
  status: string
  check_in_ms?: number | null
  translations?: Record<string, string> | null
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

export type SaverOrder = {
  id: string
  source: "compaction" | "ping"
  session_id: string
  agent_id: string
  model: string
  served_model: string
  effort: string
  follows: number
  deadline: number
}

export type SaverOrders = {
  orders: Array<SaverOrder>
}

export type Sent = {
  at: number
  model: string
  effort?: string
}

export type SessionInfo = {
  session_id: string
  folder: string
  client: string
  can_ask: boolean
  running: Array<string>
  plan?: Array<PlanWindow>
  entered_at?: number
  bill?: Bill | null
  now?: number
  is_in_a_turn?: boolean
  is_interactive?: boolean
  cache_lifetime?: string
}

export type SetUp = {
  type: "SetUp"
}

export type SetupPlan = {
  opening: Array<string>
  steps: Array<Step>
  closing: Array<string>
}

export type SideRequest = {
  type: "SideRequest"
  id: string
  source: "compaction" | "ping"
  usage: Usage
  agent_id?: string
  effort?: string
  session_id?: string
  follows?: number
  sent_at?: number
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
  restrictions?: Restrictions | null
}

export type Started = {
  type: "Started"
  key: string
  agent_id?: string
  model?: string
  given_model?: string
}

export type Step = {
  name: string
  question: string
  choices: Array<Choice>
  own_figure?: Choice | null
  needs?: string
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
  restrictions?: Restrictions | null
}

export type Trials = {
  type: "Trials"
}

export type Typed = {
  type: "Typed"
  arguments: string
  columns: number
}

export type Usage = {
  model: string
  input_tokens: number
  output_tokens: number
  cache_read_input_tokens: number
  cache_creation_input_tokens: number
  ephemeral_1h_input_tokens?: number
  ephemeral_5m_input_tokens?: number
}

export type Words = {
  text: string
}
