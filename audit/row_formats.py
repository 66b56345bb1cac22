"""Define and validate the rows that are read from journals, logs and exports. See docs/reference/files.md."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from claude_code.api_usage import Count
from claude_code.billing import Tokens
from common.row_batches import CsvLayout
from resolver.verdicts import VERDICTS, Verdict

CSV_LAYOUT = CsvLayout(
    header_word="session_id",
    counts=frozenset({"requests", "incomplete_requests", *(f"{kind}_tokens" for kind in Tokens._fields)}),
    amounts=frozenset(
        {"cost_usd", "main_cost_usd", "turn_cost_usd", "excess_usd", "repriced_usd", "saved_usd", "seconds"}
    ),
)

KEYS_OF_OUR_ROWS = frozenset({"verdict", "served", "agent_key"})

# MoAI-ADK's guard writes into the same log.
_NEWER_MOAI_VERDICTS = {"declared": "unmapped", "inherit": "unmapped"}
_SIGNS_OF_OTHER_MOAI_ROWS = ("agent_id", "kind", "event", "served_model", "served_models")
_VERDICTS: dict[str, Verdict] = {verdict: verdict for verdict in VERDICTS}

Time = Annotated[datetime, Meta(tz=True)]
Dollars = Annotated[float, Meta(ge=-1e6, le=1e6)]


class ParsedSpawn(Struct, kw_only=True, gc=False):
    """The fields that a report needs from our log, MoAI-ADK's or an export. A line is decoded straight into it."""

    timestamp: Time
    project: str = ""
    label: str = ""
    session_id: str
    spawn_id: str = ""
    agent_id: str = ""
    tool_use_id: str = ""
    agent: str
    resolved_model: str = ""
    verdict: str
    action: str = ""  # MoAI-ADK's rows have none
    injected_model: str = ""
    reason: str = ""
    trial: str = ""
    arm: str = ""
    turn_id: str = ""
    control_model: str = ""
    kind: str = ""
    unguarded: bool | str | None = None  # a CSV file has text
    # MoAI-ADK's rows of other kinds have one of these.
    event: Any = None
    served_model: Any = None
    served_models: Any = None


class Served(Struct, gc=False):
    model: str
    effort: str
    requests: list[tuple[Count, Count, Count, Count, Count]]
    fast: bool = False
    us_only: bool = False
    incomplete_requests: Count = 0
    web_searches: Count = 0


class LoggedRun(Struct, kw_only=True, gc=False):
    timestamp: str
    session_id: str
    agent_id: str
    tool_use_id: str = ""
    agent: str = ""
    via: str = ""
    profile: str = ""
    source: str = ""
    resolved_model: str = ""
    resolved_effort: str = ""
    ceiling: str = ""
    unaided_model: str = ""
    unaided_effort: str = ""
    trial: str = ""
    arm: str = ""
    turn_id: str = ""
    control_model: str = ""
    unfinished: bool = False
    failed: bool = False
    stopped: str = ""
    started: str = ""
    retry_of: str = ""
    aliases: dict[str, str] = {}
    served: list[Served]
    advisors: list[Served] = []


class RequestRow(Struct, kw_only=True, gc=False):
    """A billed request that is in no transcript."""

    timestamp: str
    session_id: str
    source: str
    model: str
    effort: str = ""
    tokens: tuple[Count, Count, Count, Count, Count]


class TotalRow(Struct, kw_only=True, gc=False):
    """What the client has billed a session so far, without what a fork inherited."""

    timestamp: str
    session_id: str
    cost_usd: Dollars


class ExportedUsage(Struct, kw_only=True, gc=False):
    timestamp: str
    project: str
    label: str
    repository: str = ""
    branch: str = ""
    session_id: str
    agent_id: str
    served_model: str
    served_effort: str
    requests: Count
    incomplete_requests: Count = 0
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count
    cache_write_5m_tokens: Count
    cache_write_1h_tokens: Count
    unpriced_models: str
    causes: str = ""


class ExportedPart(ExportedUsage, kw_only=True):
    """The exported usage of one part of a main conversation."""

    via: str  # "main", "helper", "unsaved", or the source of requests that are in no transcript
    part_id: str
    main_cost_usd: Dollars | None


class ExportedRun(ExportedUsage, kw_only=True):
    tool_use_id: str = ""
    agent: str = ""
    via: str = ""
    parent: str = ""
    profile: str = ""
    source: str = ""
    resolved_model: str = ""
    resolved_effort: str = ""
    ceiling: str = ""
    unaided_model: str = ""
    unaided_effort: str = ""
    trial: str = ""
    arm: str = ""
    turn_id: str = ""
    control_model: str = ""
    unfinished: bool = False
    running: bool = False
    turn_cost_usd: Dollars | None = None
    unguarded: bool = False
    off_policy: bool
    off_effort: bool
    seconds: Annotated[float, Meta(ge=0, le=1e10)] = 0
    failed: bool = False
    stopped: str = ""
    interrupted: bool = False
    redone_by: str = ""
    rating: str = ""
    cost_usd: Dollars | None
    excess_usd: Dollars | None
    repriced_usd: Dollars | None = None
    saved_usd: Dollars | None = None  # format 1's name for `repriced_usd`


def is_spawn(row: dict[str, Any]) -> bool:
    """Return whether a row should be read as a spawn. MoAI-ADK's rows of other kinds are valid, and are passed over."""
    if "action" in row or "agent_key" in row or not row.keys() >= {"timestamp", "session_id"}:
        return True
    return "verdict" in row and not any(map(row.get, _SIGNS_OF_OTHER_MOAI_ROWS))


def verdict_of(written: str, *, is_ours: bool) -> Verdict | None:
    return _VERDICTS.get(written if is_ours else _NEWER_MOAI_VERDICTS.get(written, written))
