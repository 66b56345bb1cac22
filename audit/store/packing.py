"""Convert a transcript's contents to the store's records, and back."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from itertools import repeat
from typing import Any, cast, get_type_hints

from msgspec import defstruct, msgpack

from audit.history import parse_time
from audit.store.records import RequestsRecord, RunRecord, SpanRecord, TranscriptRecord
from audit.usage import Kind, Run, Subtotal, subtotals
from claude_code.billing import Request, SessionBill
from claude_code.conversations import AgentCall, Origin

pack = msgpack.Encoder().encode

# These are tuples, with their fields in order. A new field goes last, with a default, and needs no new format.
unpack_subtotals = msgpack.Decoder(list[Subtotal]).decode
unpack_calls = msgpack.Decoder(dict[str, AgentCall]).decode
unpack_origin = msgpack.Decoder(Origin).decode
unpack_origins = msgpack.Decoder(dict[str, Origin]).decode
unpack_bill = msgpack.Decoder(SessionBill | None).decode

_QUICKEST = 1


def requests_record(transcript: int, run: Run) -> RequestsRecord:
    """Return a run's requests as a list for each field, by name, since like values compress well together."""
    columns = dict(zip(Request._fields, zip(*run.requests, strict=True), strict=False))
    return RequestsRecord(transcript, run.key, zlib.compress(pack(columns), _QUICKEST))


def requests_in(record: RequestsRecord) -> tuple[Request, ...]:
    """Return a run's requests. A field that was added after they were stored has its default."""
    stored = _columns_decoder().decode(zlib.decompress(record.columns))
    defaults = Request._field_defaults
    columns = (getattr(stored, name) or repeat(defaults.get(name), len(stored.id)) for name in Request._fields)
    return tuple(map(Request._make, zip(*columns, strict=True)))


def run_record(transcript: int, run: Run) -> RunRecord:
    return RunRecord(
        transcript=transcript,
        key=run.key,
        kind=run.kind,
        session_id=run.session_id,
        started=run.started,
        ended=run.ended,
        branch=run.branch,
        failed=int(run.failed),
        interrupted=int(run.interrupted),
        origin=pack(run.origin),
        subtotals=pack(subtotals(run.requests)),
        identities=_digests((run.origin.retry_of or run.key, *(request.id for request in run.requests))),
    )


def run_in(record: RunRecord, requests: tuple[Request, ...]) -> Run:
    return Run(
        kind=cast(Kind, record.kind),
        key=record.key,
        session_id=record.session_id,
        started=record.started,
        origin=unpack_origin(record.origin),
        failed=bool(record.failed),
        requests=requests,
        ended=record.ended,
        branch=record.branch,
        interrupted=bool(record.interrupted),
    )


def span_record(transcript: TranscriptRecord, runs: Sequence[RunRecord]) -> SpanRecord:
    """Return the span from a transcript's first moment to its last, with the requests that a fork has copied."""
    times = [call.time for call in unpack_calls(transcript.calls).values()]
    for run in runs:
        times += (run.started, run.ended, *(subtotal.time for subtotal in unpack_subtotals(run.subtotals)))
    seconds = list(_seconds(times)) or [0]
    session_id = runs[0].session_id if runs else transcript.name.rpartition("/")[2].removesuffix(".jsonl")
    bill = unpack_bill(transcript.bill)
    return SpanRecord(
        session_id, transcript.id, transcript.project, min(seconds), max(seconds), bill.opened if bill else ""
    )


def identities_in(record: RunRecord) -> Sequence[int]:
    """Return a number for the run, and one for each of its requests."""
    return memoryview(record.identities).cast("q")


@cache
def _columns_decoder() -> "msgpack.Decoder[Any]":
    columns = [(name, list[hint], []) for name, hint in get_type_hints(Request).items()]  # type: ignore[valid-type, var-annotated]
    return msgpack.Decoder(defstruct("Columns", columns))


def _seconds(timestamps: Iterable[str]) -> Iterator[int]:
    for timestamp in timestamps:
        with suppress(ValueError):
            yield int(parse_time(timestamp).timestamp())


def _digests(ids: Iterable[str]) -> bytes:
    """Return eight bytes for each ID, which are smaller than its text and quicker to compare."""
    return b"".join([blake2b(text.encode(), digest_size=8).digest() for text in ids])
