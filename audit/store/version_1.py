"""The migration from format 1, whose two tables held a transcript's summary and its requests, as MessagePack."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any
from zlib import crc32

from msgspec import convert, msgpack, structs

from audit.store.packing import pack, requests_record, run_record
from audit.store.places import Place, place_of, project_at
from audit.store.records import LossRecord, Record, RequestsRecord, TranscriptRecord
from audit.usage import Run
from claude_code.billing import Request
from claude_code.conversations import MAIN, Origin

SUMMARIES, TRANSCRIPTS = "summaries", "transcripts"

Row = tuple[Any, ...]  # a transcript's name, a part that is always 0, a checksum and the content


def migrated(summaries: Iterable[Row], transcripts: Iterable[Row]) -> tuple[list[Record], list[LossRecord]]:
    """The records have no reader's version, so a transcript that still exists is read again for what they lack."""
    details = {row[0]: row[-1] for row in transcripts if _is_sound(row)}
    place_at = cache(lambda folder: place_of(project_at(folder), folder) if folder else Place())
    records: list[Record] = []
    losses = []
    for row in summaries:
        name = row[0].decode(errors="replace") if isinstance(row[0], bytes) else ""
        if not _is_sound(row):
            losses.append(LossRecord(TranscriptRecord.id_of(name), TranscriptRecord.table, 1, name))
            continue
        _mark, _sidecar, folder, (runs, origins, calls, bill, skipped_lines) = msgpack.decode(row[-1])
        place = place_at(folder)
        blobs = pack([run[1] for run, *_ in runs]), pack(calls), pack(origins), pack(bill)
        records.append(TranscriptRecord(name, *place, 0, "", 0, 0, 0, skipped_lines, *blobs))
        conversations = msgpack.decode(details[row[0]])[1][0] if row[0] in details else None
        records += _run_records(name, place, runs, conversations)
        if conversations is None:
            losses += (
                LossRecord(RequestsRecord.id_of(name, run[1]), RequestsRecord.table, 1, name) for run, *_ in runs
            )
    return records, losses


def _run_records(name: str, place: Place, runs: list[Any], conversations: dict[str, Any] | None) -> Iterator[Record]:
    for (kind, key, session_id, started, origin, failed, _), subtotals, identities in runs:
        run = Run(kind, key, session_id, started, Origin(*origin), failed, requests=())
        if conversations is None:
            yield structs.replace(run_record(name, run, place), subtotals=pack(subtotals), identities=identities)
            continue
        _session_id, _started, by_id, *_ = conversations.get(key) or conversations[MAIN]
        requests = convert(list(by_id.values()), tuple[Request, ...])
        run = run._replace(requests=requests, ended=max((request.time for request in requests), default=started))
        yield run_record(name, run, place)
        yield requests_record(name, run)


def _is_sound(row: Row) -> bool:
    name, *_, checksum, content = row
    return isinstance(name, bytes) and isinstance(content, bytes) and crc32(content, crc32(name)) == checksum
