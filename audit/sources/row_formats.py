"""The rows of logs and exports, as they are checked on reading. docs/logs.md describes each field."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from claude_code.billing import MAX_COUNT

HEADER_WORD = "session_id"

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Time = Annotated[datetime, Meta(tz=True)]
Dollars = Annotated[float, Meta(ge=-1e6, le=1e6)]


class SpawnRow(Struct, kw_only=True, gc=False):
    """What a report needs of a row of ours, of MoAI-ADK or of an export. A line is decoded straight into it."""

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
    kind: str = ""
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


class _RunRow(Struct, kw_only=True, gc=False):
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
    failed: bool = False
    stopped: str = ""


class LoggedRun(_RunRow, kw_only=True):
    started: str = ""
    retry_of: str = ""
    aliases: dict[str, str] = {}
    served: list[Served]
    advisors: list[Served] = []


class ExportedRun(_RunRow, kw_only=True):
    project: str
    label: str
    served_model: str
    served_effort: str
    off_policy: bool
    off_effort: bool
    requests: Count
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count
    cache_write_5m_tokens: Count
    cache_write_1h_tokens: Count
    cost_usd: Dollars | None
    excess_usd: Dollars | None
    unpriced_models: str
    unguarded: bool = False
    saved_usd: Dollars | None = None
    incomplete_requests: Count = 0
