"""What the person had dropped from the history. Transcripts and logs may still hold it, so it is kept out."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec import msgpack

from audit.history import parse_time
from audit.sources.part_ids import mark_of
from audit.sources.readings import Reading
from audit.store.records import ForgottenRecord
from audit.usage import Run, grouped

Span = tuple[float, float]  # in seconds since 1970, without its end


class Dropped(NamedTuple):
    """Of one session."""

    ids: frozenset[str] = frozenset()  # of agents, of spawns, and of requests that it copied from another session
    spans: tuple[Span, ...] = ()  # of the main conversation

    def record(self, session_id: str) -> ForgottenRecord:
        return ForgottenRecord(session_id, msgpack.encode(sorted(self.ids)), msgpack.encode(self.spans))


class Forgotten:
    def __init__(self, records: Iterable[ForgottenRecord] = ()) -> None:
        self.sessions = {
            record.session_id: Dropped(
                msgpack.decode(record.ids, type=frozenset[str]), msgpack.decode(record.spans, type=tuple[Span, ...])
            )
            for record in records
        }

    def covers(self, session_id: str, own_id: str) -> bool:
        return session_id in self.sessions and own_id in self.sessions[session_id].ids

    def left_of(self, reading: Reading) -> Reading:
        """A session that has lost anything loses its bill too, or what was dropped would come back as unsaved."""
        touched = {run.session_id for run in reading.runs.values()}.intersection(self.sessions)
        if not touched:
            return reading
        runs = {key: left for key, run in reading.runs.items() if (left := self._left_of_run(run))}
        calls = {key: call for key, call in reading.calls.items() if not self.covers(call.session_id, key)}
        gone = {own_id for session_id in touched for own_id in self.sessions[session_id].ids}
        return Reading(runs, calls, {key: origin for key, origin in reading.origins.items() if key not in gone}, None)

    def _left_of_run(self, run: Run) -> Run | None:
        if run.kind == "agent":
            return None if self.covers(run.session_id, run.origin.retry_of or run.key) else run
        ids, spans = self.sessions.get(run.session_id, Dropped())
        own = (group for group in grouped(run.requests) if not group[0].terms.is_advisor)
        gone = {place for subtotal, places in own if _is_within(subtotal.time, spans) for place in places}
        left = (request for place, request in enumerate(run.requests) if place not in gone)
        requests = tuple(request for request in left if mark_of(request) not in ids)
        return run._replace(requests=requests) if requests or not spans else None


def _is_within(timestamp: str, spans: Iterable[Span]) -> bool:
    with suppress(ValueError):
        moment = parse_time(timestamp).timestamp()
        return any(start <= moment < end for start, end in spans)
    return False
