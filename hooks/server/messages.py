"""Define the messages between the mod and the server. hooks/mod/types/messages.d.ts is generated from these types.

No message carries a prompt, a description or a reply. Each may come twice, since the mod sends what a dead server left
unanswered to its successor.
"""

from typing import Any, Literal

from msgspec import Raw, Struct


class PlanWindow(Struct):
    """One of a subscription's windows, as the API last reported it."""

    window: str
    percent: float
    resets_at: int | None = None  # in milliseconds since the epoch


class Restrictions(Struct):
    """The limits on an agent's models. Only the client knows them, since flags and servers add to its settings."""

    forbidden: list[str] = []  # what permission rules forbid, as in "model:sonnet" or "effort:low"
    settings: dict[str, Any] = {}


class Listing(Struct):
    """An agent as the client lists it."""

    agent_type: str
    effort: str | None = None  # the effort that was set for it, or None if the client does not say


class Usage(Struct):
    model: str
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int
    cache_creation_input_tokens: int
    ephemeral_1h_input_tokens: int = 0
    ephemeral_5m_input_tokens: int = 0


class Sent(Struct):
    """A request as the mod sent it."""

    at: int  # in milliseconds since the epoch
    model: str
    effort: str = ""


class StepChanges(Struct, omit_defaults=True):
    model: str = ""
    effort: str = ""


class _Message(Struct, tag=True, kw_only=True):
    pass


class Hello(_Message):
    """The mod has loaded, has entered another session, or is ending an outage."""

    outage: str = ""
    managed_settings: dict[str, Any] | None = None  # those that change prices, from a server or a profile too


class Spawning(_Message):
    """An agent is about to start."""

    key: str
    agent_type: str
    parent_model: str
    tool_use_id: str = ""
    workflow_run: str = ""
    source: str = ""  # where the client found the agent's definition
    declared_model: str = ""
    is_teammate: bool = False
    restrictions: Restrictions | None = None


class Resuming(_Message):
    agent_id: str
    spawning: Spawning


class Started(_Message):
    key: str
    agent_id: str = ""  # "" if it did not start after all
    model: str = ""
    given_model: str = ""


class Stepping(_Message):
    """An agent is about to make a request for which the mod has no orders, or the agent is being wound down."""

    agent_id: str
    index: int  # within its turn
    model: str
    effort: str = ""
    parent_model: str = ""
    parent_effort: str = ""
    listing: Listing | None = None  # this and the fields below are sent if the mod saw no spawn
    source: str = ""
    restrictions: Restrictions | None = None


class Report(_Message, kw_only=True):
    """A request has ended. Its ID is the loaded copy of the mod, and a number that grows with each report."""

    reporter: str
    number: int
    sent: Sent | None = None


class Answered(Report):
    """An agent's request is over, with or without a reply."""

    agent_id: str
    changes: StepChanges
    usage: Usage | None = None
    tools: list[str] = []
    total_usd: float | None = None  # the client's running total for the agent, where it keeps one


class Ended(_Message):
    agent_id: str
    has_failed: bool = False


class MainStepping(_Message):
    """The main conversation begins a turn, or is about to make a request under a limit that covers it."""

    turn_id: str


class MainAnswered(Report):
    session_id: str  # `/clear` may have ended this session before the message arrives
    usage: Usage


class SideRequest(_Message):
    """The mod has carried out a `SaverOrder`, with a billed request that no transcript will have."""

    id: str
    source: Literal["compaction", "ping"]
    usage: Usage
    agent_id: str = ""  # "" for the main conversation
    effort: str = ""
    session_id: str = ""  # `/clear` may have ended this session before the message arrives
    follows: int = 0
    sent_at: int = 0


class OrderFailed(_Message):
    """A `SaverOrder` failed, and no usage was reported."""

    source: Literal["compaction", "ping"]
    follows: int
    reason: str  # the client's word for the kind of error, and never its text


class Check(_Message):
    """The delay in `Replies.check_in_ms` has passed. The fields say what the session is doing now."""

    status: str  # the client's word: "busy", "waiting" for the user, or "idle". "" if it does not say
    has_draft: bool
    active_at: int  # when the last turn ended, or the user last ran our command
    requesting: list[str]  # the conversations that have a request out: agent IDs, and "" for the main one
    model: str  # the model that the main conversation's next turn will use
    is_compaction_off: bool


class Compacted(_Message):
    """A conversation has been compacted, whoever started the compaction."""

    agent_id: str = ""


class Measured(_Message):
    """The client's total has changed outside a step. The batch's `info` has the new figure."""


class Reconcile(_Message):
    """The transcripts of the agents that ended have had time to be written."""


class Chosen(_Message):
    """The user's answer to a question, or None where they dismissed it."""

    limits: list[str]
    choice: str | None


class Look(_Message):
    """The user is looking at the pane."""

    columns: int = 0  # the pane's width, or 0 if that is not known yet


class Allow(_Message):
    """The user typed `/model-guard allow`."""


Message = (
    Hello
    | Spawning
    | Resuming
    | Started
    | Stepping
    | Answered
    | Ended
    | MainStepping
    | MainAnswered
    | SideRequest
    | OrderFailed
    | Check
    | Compacted
    | Measured
    | Reconcile
    | Chosen
    | Look
    | Allow
)


class Question(Struct):
    text: str
    options: list[str]
    limits: list[str]


class Orders(Struct, omit_defaults=True):
    """The instructions that the mod follows for a running agent."""

    requests_to_spare: int | None = None  # requests allowed before it must wait for their count. None means any number
    warning: str = ""  # for its next tool result
    refusal: str = ""  # for each of its tool calls, apart from those of `hand_back`
    hand_back: list[str] = []
    partial: str = ""  # for its parent
    is_over: bool = False


class Ruling(Struct, omit_defaults=True):
    """The decision on a spawn, a resume or a step. If it has a question, the mod asks the user and tries again."""

    question: Question | None = None
    denial: str = ""
    changes: StepChanges | None = None
    orders: Orders | None = None


class SaverOrder(Struct):
    """A request for the mod to make, and to report as a `SideRequest`."""

    id: str
    source: Literal["compaction", "ping"]
    session_id: str
    agent_id: str
    model: str  # the model to request
    served_model: str  # the model to report
    effort: str
    follows: int  # when the conversation's last request was sent
    deadline: int  # the time after which the cache may have expired


class SaverOrders(Struct):
    orders: list[SaverOrder]


class Progress(Struct):
    is_reconciled: bool


class Words(Struct):
    text: str


class Picture(Struct):
    """The overview of the session that the pane shows."""

    summary: list[str]
    table: list[str]  # a heading, and a row for each conversation
    trials_key: str  # changes when the trials' status may have, and is "" where there is no trial


Answer = Ruling | Orders | SaverOrders | Progress | Words | Picture | None
ANSWERS: dict[type[_Message], type[Struct] | None] = {
    Hello: Progress,
    Spawning: Ruling,
    Resuming: Ruling,
    Started: None,
    Stepping: Ruling,
    Answered: Orders,
    Ended: None,
    MainStepping: Ruling,
    MainAnswered: Orders,
    SideRequest: None,
    OrderFailed: None,
    Check: SaverOrders,
    Compacted: None,
    Measured: None,
    Reconcile: Progress,
    Chosen: None,
    Look: Picture,
    Allow: Words,
}


class Bill(Struct):
    """The client's running total for the session, with compactions, auto mode's reviews and all agents."""

    started_at: int  # a resumed or forked session carries on its original's total, with the same value here
    usd: float
    entered_usd: float = 0  # when the mod first saw it
    has_unknown_price: bool = False


class SessionInfo(Struct):
    """The session's state. It is sent with every batch of messages, so the server need not remember the last one."""

    session_id: str
    folder: str  # the folder that the session began in
    client: str  # the client's version
    can_ask: bool
    running: list[str]  # the IDs of the agents that are in a turn
    plan: list[PlanWindow] = []
    entered_at: int = 0  # when the mod first saw the session, in milliseconds since the epoch
    bill: Bill | None = None
    now: int = 0  # by the mod's clock, in milliseconds since the epoch
    is_in_a_turn: bool = False  # whether the main conversation is in a turn
    is_interactive: bool = False  # in a terminal
    cache_lifetime: str = ""  # the main conversation's cache lifetime, as the client assumes it


class Batch(Struct):
    info: SessionInfo
    messages: list[Raw]  # each `Message` is decoded separately, so that an invalid one does not affect the others


class Replies(Struct):
    answers: list[Any]  # an `Answer` for each message, in order. One that failed is None
    tell: list[str]  # for the user
    status: str
    check_in_ms: int | None = None  # when the mod is to send a `Check`
    translations: dict[str, str] | None = None  # the mod's translated messages, in reply to a `Hello`


# What follows does not go through the server, since it can take long: the mod starts a process for each job.


class Typed(Struct, tag=True):
    """A job that runs what the user typed after `/model-guard`."""

    arguments: str
    columns: int


class SetUp(Struct, tag=True):
    """A job that asks for the steps of `/model-guard setup`."""


class Trials(Struct, tag=True):
    """A job that asks for the status of the trials."""


Job = Typed | SetUp | Trials


class Printed(Struct):
    text: str
    exit_code: int = 0


class Choice(Struct):
    label: str
    arguments: str = ""  # arguments to run as if typed. Without these or `done`, the choice declines its step
    done: str = ""  # what the user is told after the command. If empty, its output is shown


class Step(Struct):
    name: str
    question: str
    choices: list[Choice]
    own_figure: Choice | None = None  # the choice for a figure that the user types, which replaces each `{}`
    needs: str = ""  # the name of an earlier step, without which it is not offered


class SetupPlan(Struct):
    opening: list[str]
    steps: list[Step]
    closing: list[str]


OUTCOMES: dict[type[Struct], type[Struct]] = {Typed: Printed, SetUp: SetupPlan, Trials: Printed}
