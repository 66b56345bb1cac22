"""Track what the user has dropped from the history, to exclude it while transcripts and logs still contain it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec import msgpack

from audit.history import parse_time
from audit.sources.part_ids import mark_of
from audit.sources.readings import TranscriptReading
from audit.store.records import DecisionRecord, ForgottenRecord
from audit.usage import Run, grouped, without_copy_suffix

Span = tuple[float, float]  # in seconds since 1970, without its end


class Dropped(NamedTuple):
    """The dropped parts of one session."""

    ids: frozenset[str] = frozenset()  # IDs of agents, spawns, and requests copied from another session
    spans: tuple[Span, ...] = ()  # the dropped periods of the main conversation

    def covers_time(self, timestamp: str) -> bool:
        with suppress(ValueError):
            return self.covers_moment(parse_time(timestamp).timestamp())
        return False

    def covers_moment(self, moment: float) -> bool:
        return any(start <= moment < end for start, end in self.spans)


class Forgotten:
    def __init__(self, records: Iterable[ForgottenRecord] = ()) -> None:
        self.sessions = {
            record.session_id: Dropped(
                msgpack.decode(record.ids, type=frozenset[str]), msgpack.decode(record.spans, type=tuple[Span, ...])
            )
            for record in records
        }

    def add(self, more: Mapping[str, Dropped]) -> None:
        for session_id, dropped in more.items():
            known = self.sessions.get(session_id, Dropped())
            self.sessions[session_id] = Dropped(known.ids | dropped.ids, known.spans + dropped.spans)

    def records(self) -> list[ForgottenRecord]:
        return [
            ForgottenRecord(session_id, msgpack.encode(sorted(ids)), msgpack.encode(spans))
            for session_id, (ids, spans) in self.sessions.items()
        ]

    def covers_decision(self, decision: DecisionRecord) -> bool:
        if (dropped := self.sessions.get(decision.session_id)) is None:
            return False
        if decision.kind in ("spawn", "run"):
            return decision.own_id in dropped.ids or decision.key in dropped.ids
        return decision.kind == "total" or dropped.covers_moment(decision.started)

    def covers(self, session_id: str, own_id: str) -> bool:
        return session_id in self.sessions and own_id in self.sessions[session_id].ids

    def left_of(self, reading: TranscriptReading) -> TranscriptReading:
        """Return what is not forgotten. The session's bill goes too, or what was dropped would come back as unsaved."""
        touched = {run.session_id for run in reading.runs.values()}.intersection(self.sessions)
        if not touched:
            return reading
        runs = {key: left for key, run in reading.runs.items() if (left := self._left_of_run(run))}
        calls = {key: call for key, call in reading.calls.items() if not self.covers(call.session_id, key)}
        gone = {own_id for session_id in touched for own_id in self.sessions[session_id].ids}
        return TranscriptReading(
            runs, calls, {key: origin for key, origin in reading.origins.items() if key not in gone}, None
        )

    def _left_of_run(self, run: Run) -> Run | None:
        if run.kind == "agent":
            return None if self.covers(run.session_id, run.origin.retry_of or without_copy_suffix(run.key)) else run
        dropped = self.sessions.get(run.session_id, Dropped())
        own = (group for group in grouped(run.requests) if not group[0].terms.is_advisor)
        gone = {place for subtotal, places in own if dropped.covers_time(subtotal.time) for place in places}
        left = (request for place, request in enumerate(run.requests) if place not in gone)
        requests = tuple(request for request in left if mark_of(request) not in dropped.ids)
        return run._replace(requests=requests) if requests or not dropped.spans else None
