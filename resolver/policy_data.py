"""Define a policy as plain data, so that it can be cached as JSON. A hook imports this only for its types."""

from typing import Any, Literal, TypedDict

LayerKind = Literal["managed", "user", "project"]
LimitKey = Literal[
    "run_usd",
    "session_usd",
    "day_usd",
    "total_session_usd",
    "total_day_usd",
    "session_agents",
    "economy_at",
    "ask_at",
    "wind_down_at",
]
RuleSource = Literal["override", "profile", "default", "pattern"]


class Problem(TypedDict):
    place: str  # file:line
    message: str  # in English
    translatable: Any  # the same message, as `i18n.to_data` stores it


class Rule(TypedDict):
    """What the config gives an agent, a group or a glob. What it leaves out is ""."""

    name: str
    source: RuleSource
    model: str
    effort: str
    place: str  # "" in the default matrix
    is_managed: bool
    borrowed: dict[str, str]  # the place of a `model` or `effort` that a lower layer supplies
    until: str
    reason: str
    error: Problem | None


class Limit(TypedDict):
    key: LimitKey
    agent: str  # a name or a glob, or "" for every agent
    value: float
    place: str
    layer: LayerKind


class Trial(TypedDict):
    """A model, an effort or both, tried on a share of an agent's spawns. What it leaves out is ""."""

    id: str  # model/effort@started: the same on every machine that shares the trial
    agent: str
    model: str
    effort: str
    share: float  # the percentage of turns that are drawn for the candidate
    started: str  # in UTC, as the logs write it: 2027-01-31T09:00:00Z
    ended: str  # why: worse, dearer, stopped or adopted
    place: str
    layer: LayerKind


class SaverSettings(TypedDict):
    """The keys under `saver`. Each is off at 0."""

    keep_warm: int  # the most pings in one pause
    compact_at: int  # tokens
    compact_idle_at: int


class ExportSettings(TypedDict):
    """The keys under `export`, as they are written. What is not set is ""."""

    to: str
    label: str


class Policy(TypedDict):
    """The merged config. Agents are keyed by `agent_key`, and rules are those of the active profile."""

    profile: str
    backend: str
    ceiling: str  # the lowest of any layer: what runs above it is off policy
    enforced_ceiling: str  # what spawns are really lowered to. It applies even where there is an error
    block: bool
    inject: bool
    advise: bool
    status_line: bool
    limits: list[Limit]  # the valid ones of every layer. They apply even where there is an error
    trials: dict[str, Trial]  # each agent's, whole from the highest layer that has a valid one. Ended ones too
    saver: SaverSettings  # each key from the highest layer that sets it
    export: ExportSettings  # likewise
    places: dict[str, str]  # where each setting in effect is written
    rules: dict[str, list[Rule]]  # those that name the agent or its group, in the order in which they are tried
    globs: list[Rule]  # in the order in which they are tried
    groups: dict[str, str]
    named_agents: list[str]  # in a cell of any profile
    problems: list[Problem]
    error: Problem | None  # the problem, if any, that leaves every rule in doubt but the managed ones
    fallbacks: list[Problem]  # one for each file whose last valid version fills in for what is invalid or missing
    expired: list[Problem]  # the rules that are past their `until`
    unused_overrides: dict[str, Problem]  # the overrides that MoAI-ADK's own switch turns off
    as_of: str  # the day on which `until` was judged, or "" where no rule has one
