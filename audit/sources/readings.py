"""What is known of one transcript. A new reading adds to it, and takes nothing away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from audit.store import packing
from audit.store.places import Place
from audit.store.records import Record, RequestsRecord, RunRecord, TranscriptRecord
from audit.usage import Run
from claude_code.billing import Bill, Request, fuller, larger_bill
from claude_code.conversations import AgentCall, Origin
from claude_code.replies import UNTAGGED

Identity = str | tuple[str, str]


class Reading(NamedTuple):
    runs: dict[str, Run]  # by key
    calls: dict[str, AgentCall]
    origins: dict[str, Origin]
    bill: Bill | None

    def with_later(self, later: Reading) -> Reading:
        runs = {key: joined(self.runs[key], run) if key in self.runs else run for key, run in later.runs.items()}
        origins = {key: origin.completed_by(self.origins.get(key, origin)) for key, origin in later.origins.items()}
        redone = {key: call for key, call in self.calls.items() if call.redone_by}
        calls = self.calls | later.calls | redone
        return Reading(self.runs | runs, calls, self.origins | origins, larger_bill(self.bill, later.bill))


class Stored(NamedTuple):
    """The store's records of one transcript. Damage may have taken any of them."""

    transcript: TranscriptRecord | None = None
    runs: Sequence[RunRecord] = ()
    requests: Sequence[RequestsRecord] = ()

    def reading(self) -> Reading:
        requests = {record.key: packing.requests_in(record) for record in self.requests}
        runs = {
            record.key: packing.run_in(record, requests[record.key]) for record in self.runs if record.key in requests
        }
        if (record := self.transcript) is None:
            return Reading(runs, {}, {}, None)
        calls, origins = packing.unpack_calls(record.calls), packing.unpack_origins(record.origins)
        return Reading(runs, calls, origins, packing.unpack_bill(record.bill))

    def updated(self, transcript: TranscriptRecord, reading: Reading, place: Place) -> list[Record]:
        """The records that hold a reading. A run whose single requests were lost keeps its sums, if they are more."""
        detailed = {record.key for record in self.requests}
        summed = {record.key: len(record.identities) for record in self.runs if record.key not in detailed}
        blobs = {name: packing.pack(getattr(reading, name)) for name in ("calls", "origins", "bill")}
        records: list[Record] = [structs.replace(transcript, run_keys=packing.pack([*summed | reading.runs]), **blobs)]
        for run in reading.runs.values():
            record = packing.run_record(transcript.name, run, place)
            if len(record.identities) >= summed.get(run.key, 0):
                records += (record, packing.requests_record(transcript.name, run))
        return records


def joined(earlier: Run, later: Run) -> Run:
    """Two readings of one run, each of which may have requests that the other lacks."""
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
    """Two accounts of one request."""
    return fuller(known, request)._replace(
        serial=request.serial or known.serial,
        sent=known.sent or request.sent,
        branch=known.branch or request.branch,
        follows_compaction=known.follows_compaction or request.follows_compaction,
        tool_results=max(request.tool_results, known.tool_results, key=len),
    )


def by_time(requests: Iterable[Request]) -> list[Request]:
    return sorted(requests, key=lambda request: request.time)


def identifier(parts: Iterable[Sequence[Request]]) -> Callable[[Request], Identity]:
    """A reply is known by its ID, unless these parts show that a relay gave that ID to several."""
    reused: set[str] = set()
    serials: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        ids: set[str] = set()
        for request in part:
            (reused if request.id in ids else ids).add(request.id)
            if request.serial and not request.serial.startswith(UNTAGGED):
                serials[request.id].add(request.serial)
    reused.update(reply_id for reply_id, its_serials in serials.items() if len(its_serials) > 1)
    return lambda request: (request.id, request.serial) if request.id in reused else request.id


def _not_superseded(earlier: Sequence[Request], later: Sequence[Request]) -> Iterable[Request]:
    """The first reader made one request, with no serial, of all the replies that share an ID."""
    identity = identifier([later])
    shared = {request.id for request in later if identity(request) != request.id}
    return (request for request in earlier if request.serial or request.id not in shared)
