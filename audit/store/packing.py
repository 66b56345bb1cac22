"""From runs and requests to the store's records, and back. Each blob is MessagePack, laid out as below."""

import zlib
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import cast

from msgspec import Struct, msgpack

from audit.store.places import Place
from audit.store.records import RequestsRecord, RunRecord, TranscriptRecord
from audit.usage import Kind, Run, Subtotal, subtotals
from claude_code.billing import Bill, Consultation, Request, Tokens, ToolResult
from claude_code.conversations import AgentCall, Origin

pack = msgpack.Encoder().encode

# Tuples, whose fields are in the order of their types'. A new field goes last, with a default.
unpack_subtotals = msgpack.Decoder(list[Subtotal]).decode
unpack_calls = msgpack.Decoder(dict[str, AgentCall]).decode
unpack_origins = msgpack.Decoder(dict[str, Origin]).decode
unpack_keys = msgpack.Decoder(list[str]).decode
unpack_bill = msgpack.Decoder(Bill | None).decode

_QUICKEST = 1


class _Columns(Struct):
    """A run's requests, with a list for each field under its name, since like values compress well together."""

    id: Sequence[str]
    time: Sequence[str]
    model: Sequence[str]
    effort: Sequence[str]
    tokens: Sequence[Tokens]
    is_final: Sequence[bool]
    fast: Sequence[bool]
    us_only: Sequence[bool]
    web_searches: Sequence[int]
    consultations: Sequence[tuple[Consultation, ...]]
    serial: Sequence[str]
    sent: Sequence[str]
    branch: Sequence[str]
    follows_compaction: Sequence[bool]
    tool_results: Sequence[tuple[ToolResult, ...]]


_unpack_columns = msgpack.Decoder(_Columns).decode


def requests_record(transcript: str, run: Run) -> RequestsRecord:
    columns = zip(*run.requests, strict=True) if run.requests else [()] * len(Request._fields)
    named = dict(zip(Request._fields, columns, strict=True))
    return RequestsRecord(transcript, run.key, zlib.compress(pack(named), _QUICKEST))


def requests_in(record: RequestsRecord) -> tuple[Request, ...]:
    columns = _unpack_columns(zlib.decompress(record.columns))
    return tuple(map(Request._make, zip(*(getattr(columns, name) for name in Request._fields), strict=True)))


def run_record(transcript: str, run: Run, place: Place) -> RunRecord:
    return RunRecord(
        transcript=transcript,
        key=run.key,
        **place._asdict(),
        kind=run.kind,
        session_id=run.session_id,
        started=run.started,
        ended=run.ended,
        branch=run.branch,
        failed=run.failed,
        interrupted=run.interrupted,
        **run.origin._asdict(),
        subtotals=pack(subtotals(run.requests)),
        identities=_digests((run.origin.retry_of or run.key, *(request.id for request in run.requests))),
    )


def run_in(record: RunRecord, requests: tuple[Request, ...] = ()) -> Run:
    return Run(
        kind=cast(Kind, record.kind),
        key=record.key,
        session_id=record.session_id,
        started=record.started,
        origin=origin_in(record),
        failed=bool(record.failed),
        requests=requests,
        ended=record.ended,
        branch=record.branch,
        interrupted=bool(record.interrupted),
    )


def origin_in(run: RunRecord) -> Origin:
    return Origin(run.agent, run.tool_use_id, run.named_model, bool(run.has_no_call), bool(run.is_fork), run.retry_of)


def place_in(record: RunRecord | TranscriptRecord) -> Place:
    return Place(record.folder, record.project, record.repository, record.subfolder)


def identities_in(record: RunRecord) -> Sequence[int]:
    """A number for the run, and one for each of its requests."""
    return memoryview(record.identities).cast("q")


def _digests(ids: Iterable[str]) -> bytes:
    """A quarter of their text's size, and quicker to compare."""
    return b"".join([blake2b(text.encode(), digest_size=8).digest() for text in ids])
