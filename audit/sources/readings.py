"""Merge what is known about one transcript. Reading it again adds to this, and never removes anything."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from audit.store import packing
from audit.store.records import Record, RequestsRecord, RunRecord, TranscriptRecord
from audit.store.tables import Tables
from audit.usage import Run
from claude_code.billing import Request, SessionBill, fuller, larger_bill
from claude_code.conversations import AgentCall, Origin
from claude_code.replies import UNTAGGED

Identity = str | tuple[str, str]

_CONTEXT = Request._fields[Request._fields.index("serial") :]


class TranscriptReading(NamedTuple):
    runs: dict[str, Run]  # by key
    calls: dict[str, AgentCall]
    origins: dict[str, Origin]
    bill: SessionBill | None

    def with_later(self, later: TranscriptReading) -> TranscriptReading:
        runs = {key: joined(self.runs[key], run) if key in self.runs else run for key, run in later.runs.items()}
        origins = {key: origin.completed_by(self.origins.get(key, origin)) for key, origin in later.origins.items()}
        redone = {key: call for key, call in self.calls.items() if call.redone_by}
        calls = self.calls | later.calls | redone
        return TranscriptReading(self.runs | runs, calls, self.origins | origins, larger_bill(self.bill, later.bill))


class Stored(NamedTuple):
    """The store's records of one transcript."""

    transcript: TranscriptRecord | None = None
    runs: Sequence[RunRecord] = ()
    requests: Sequence[RequestsRecord] = ()

    def reading(self) -> TranscriptReading:
        requests = {record.key: packing.requests_in(record) for record in self.requests}
        runs = {
            record.key: packing.run_in(record, requests[record.key]) for record in self.runs if record.key in requests
        }
        if (record := self.transcript) is None:
            return TranscriptReading(runs, {}, {}, None)
        calls, origins = packing.unpack_calls(record.calls), packing.unpack_origins(record.origins)
        return TranscriptReading(runs, calls, origins, packing.unpack_bill(record.bill))

    def records(
        self, transcript: TranscriptRecord, reading: TranscriptReading, *, is_forgotten: bool = False
    ) -> list[Record]:
        """Return the records that store a reading. Of a forgotten transcript, only how far it was read is kept."""
        detailed = {record.key for record in self.requests}
        # A run whose single requests an earlier release lost keeps its sums, if they are more.
        runs = {record.key: record for record in self.runs if record.key not in detailed}
        records: list[Record] = []
        for run in reading.runs.values():
            record = packing.run_record(transcript.id, run)
            if len(record.identities) >= len(runs.get(run.key, record).identities):
                runs[run.key] = record
                records.append(packing.requests_record(transcript.id, run))
        if is_forgotten and not runs:
            transcript, reading = structs.replace(transcript, name="", project=0), TranscriptReading({}, {}, {}, None)
        blobs = {name: packing.pack(getattr(reading, name)) for name in ("calls", "origins", "bill")}
        transcript = structs.replace(transcript, **blobs)
        spans = [packing.span_record(transcript, list(runs.values()))] if transcript.name else []
        return [transcript, *runs.values(), *records, *spans]


def stored_transcripts(tables: Tables, ids: Sequence[int]) -> dict[int, Stored]:
    runs: dict[int, list[RunRecord]] = defaultdict(list)
    requests: dict[int, list[RequestsRecord]] = defaultdict(list)
    with tables.transaction(writes=False):
        transcripts = {record.id: record for record in tables.read(TranscriptRecord, ids)}
        for run in tables.read(RunRecord, transcripts):
            runs[run.transcript].append(run)
        for record in tables.read(RequestsRecord, transcripts):
            requests[record.transcript].append(record)
    return {each: Stored(transcripts.get(each), runs[each], requests[each]) for each in ids}


def joined(earlier: Run, later: Run) -> Run:
    """Return one run from two readings, each of which may have requests that the other lacks."""
    last = later if later.ended >= earlier.ended else earlier
    first = earlier if "" < earlier.started <= later.started or not later.started else later
    identity = identifier([earlier.requests, later.requests])
    requests = {identity(request): request for request in _not_superseded(earlier.requests, later.requests)}
    for request in later.requests:
        key = identity(request)
        requests[key] = best_of(requests[key], request) if key in requests else request
    is_whole = len(requests) == len(later.requests)
    in_order = [requests[identity(request)] for request in later.requests] if is_whole else by_time(requests.values())
    return last._replace(
        kind="agent" if "agent" in (earlier.kind, later.kind) else later.kind,
        session_id=first.session_id,
        started=first.started,
        branch=first.branch or last.branch,
        origin=later.origin.completed_by(earlier.origin),
        requests=tuple(in_order),
    )


def best_of(known: Request, request: Request) -> Request:
    """Return one request from two accounts: the fuller one's usage, and the context that either of them has."""
    context = {name: getattr(known, name) or getattr(request, name) for name in _CONTEXT}
    context["serial"] = request.serial or known.serial
    context["tool_results"] = max(request.tool_results, known.tool_results, key=len)
    return fuller(known, request)._replace(**context)


def by_time(requests: Iterable[Request]) -> list[Request]:
    return sorted(requests, key=lambda request: request.time)


def identifier(parts: Iterable[Sequence[Request]]) -> Callable[[Request], Identity]:
    """Return what a reply is known by: its ID, unless these parts show that a relay gave that ID to several.

    A side question repeats its parent's replies under new serials, so a serial alone does not show that.
    """
    reused: set[str] = set()
    firsts: dict[str, Request] = {}
    for part in parts:
        ids: set[str] = set()
        for request in part:
            (reused if request.id in ids else ids).add(request.id)
            if request.serial and not request.serial.startswith(UNTAGGED):
                first = firsts.setdefault(request.id, request)
                if first.serial != request.serial and _prompt_of(first) != _prompt_of(request):
                    reused.add(request.id)
    return lambda request: (request.id, request.serial) if request.id in reused else request.id


def _prompt_of(request: Request) -> tuple[str, int]:
    return request.sent, request.tokens.prompt


def _not_superseded(earlier: Sequence[Request], later: Sequence[Request]) -> Iterable[Request]:
    """Return the earlier requests that remain. The first reader merged replies with one ID into one request."""
    identity = identifier([later])
    shared = {request.id for request in later if identity(request) != request.id}
    return (request for request in earlier if request.serial or request.id not in shared)
