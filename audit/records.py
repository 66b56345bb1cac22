"""Spawns and runs as a report sees them, whether they come from logs, exports or transcripts."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from claude_code.names import agent_key

if TYPE_CHECKING:
    from collections.abc import Iterator

UNKNOWN = "(unknown)"
SEVERAL = " + "
FIRST, LAST = (datetime(year, 1, 1, tzinfo=UTC) for year in (1971, 3000))  # beyond these, local time can overflow


class Spawn(Struct, kw_only=True, gc=False):
    """Decoded and checked straight from a log's line, which is what makes a million rows quick."""

    timestamp: datetime
    project: str = ""
    label: str = ""
    session_id: str
    spawn_id: str = ""
    agent_id: str = ""
    tool_use_id: str = ""
    agent: str
    via: str = ""
    profile: str = ""
    source: str = ""
    declared_model: str = ""
    declared_effort: str = ""
    resolved_model: str = ""
    resolved_effort: str = ""
    parent_model: str = ""
    verdict: str
    action: str = ""
    injected_model: str = ""
    injected_effort: str = ""
    error: str = ""


class Run(Struct, kw_only=True):
    timestamp: datetime
    project: str
    label: str
    session_id: str
    agent_id: str
    tool_use_id: str
    agent: str
    via: str
    profile: str
    source: str
    resolved_model: str
    resolved_effort: str
    served_model: str
    served_effort: str
    off_policy: bool
    off_effort: bool
    failed: bool
    requests: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_5m_tokens: int
    cache_write_1h_tokens: int
    cost_usd: Decimal | None
    excess_usd: Decimal | None
    unpriced_models: str
    unguarded: bool = False


@dataclass
class Gaps:
    """What a report could not read."""

    skipped_lines: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)  # path to reason


class Records(Protocol):
    """Read `spawns` to its end first: whether a run was guarded depends on them."""

    paths: list[str]
    gaps: Gaps
    knows_the_guard: bool

    def spawns(self) -> Iterator[list[Spawn]]: ...

    def runs(self) -> Iterator[Run]: ...


@dataclass(frozen=True)
class Selection:
    since: datetime | None = None
    until: datetime | None = None
    agents: frozenset[str] = frozenset()  # keys
    sessions: tuple[str, ...] = ()  # IDs, or their beginnings

    @property
    def narrows(self) -> bool:
        return self != Selection()

    def spawns(self, records: Records) -> Iterator[list[Spawn]]:
        if not self.narrows:
            return records.spawns()
        admits = self._admits
        return ([s for s in batch if admits(s.timestamp, s.agent, s.session_id)] for batch in records.spawns())

    def runs(self, records: Records) -> Iterator[Run]:
        return (run for run in records.runs() if self._admits(run.timestamp, run.agent, run.session_id))

    def _admits(self, time: datetime, agent: str, session_id: str) -> bool:
        return (
            (self.since is None or time >= self.since)
            and (self.until is None or time < self.until)
            and (not self.agents or cached_key(agent) in self.agents)
            and (not self.sessions or session_id.startswith(self.sessions))
        )


cached_key = cache(agent_key)


def parse_time(timestamp: str) -> datetime:
    """One with no time zone is a TypeError."""
    if not FIRST < (time := datetime.fromisoformat(timestamp)) < LAST:
        raise ValueError(timestamp)
    return time
