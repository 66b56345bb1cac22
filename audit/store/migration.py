"""Migrate the stores of earlier releases to the current tables.

Data that fails its checksum is skipped and reported.
"""

import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import islice
from typing import Any
from zlib import crc32

import msgspec
from msgspec import convert, msgpack, structs

from audit.store import packing
from audit.store.decisions import add_decisions, logged_decision
from audit.store.packing import pack
from audit.store.places import describe, project_at, project_record
from audit.store.records import (
    DecisionRecord,
    ForgottenRecord,
    LossRecord,
    ProjectRecord,
    RatingRecord,
    Record,
    RequestsRecord,
    RunRecord,
    TranscriptRecord,
    digest,
)
from audit.store.tables import TableRow, Tables
from audit.usage import Run
from claude_code.billing import SHAPE_ERRORS, Request
from claude_code.conversations import MAIN, Origin

_ROWS_PER_WRITE = 2000


def migrate(old: Tables, version: int, new: Tables) -> None:
    """Copy everything. Transcripts get no reader's version, so those that still exist are read again."""
    with new.transaction():
        (_from_format_1 if version == 1 else _from_format_2)(_OldStore(old, version, new), new)
        runs = defaultdict(list)
        for run in new.read(RunRecord):
            runs[run.transcript].append(run)
        new.write(packing.span_record(each, runs[each.id]) for each in new.read(TranscriptRecord))


class _OldStore:
    def __init__(self, old: Tables, version: int, new: Tables) -> None:
        self._old, self._version, self._new = old, version, new
        self._tallies: dict[str, int] = {}
        if version == 2:
            self._tallies = dict(self.rows("tallies"))

    def rows(self, table: str, order: str = "rowid") -> Iterator[TableRow]:
        """Yield a table's intact rows, without their IDs and checksums."""
        intact, is_whole = 0, True
        try:
            with closing(self._old.connection.execute(f"SELECT * FROM {table} ORDER BY {order}")) as cursor:
                for row in cursor:
                    if values := self._checked(row):
                        intact += 1
                        yield values
                    else:
                        is_whole = False
        except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")):
                raise
            is_whole = False
        if not is_whole or intact < self._tallies.get(table, 0):
            self.note_loss(table)

    def note_loss(self, table: str) -> None:
        self._new.write([LossRecord(f"damage took some of its {table.replace('_', ' ')} before this release")])

    def _checked(self, row: TableRow) -> TableRow | None:
        if self._version == 2:
            return row[1:-1] if crc32(pack(row[:-1])) == row[-1] else None
        name, _part, checksum, content = row
        is_intact = isinstance(name, bytes) and isinstance(content, bytes) and crc32(content, crc32(name)) == checksum
        return (name.decode(errors="replace"), content) if is_intact else None


def _from_format_1(old: _OldStore, new: Tables) -> None:
    """Convert format 1, which stored each transcript's summary and requests as MessagePack, by working folder."""
    details: dict[str, bytes] = dict(old.rows("transcripts"))
    project_of = cache(lambda folder: describe(project_at(folder)) if folder else None)
    for name, summary in old.rows("summaries"):
        _mark, _sidecar, folder, (runs, origins, calls, bill, skipped_lines) = msgpack.decode(summary)
        project, transcript_id = project_of(folder), digest(name)
        blobs = pack(calls), pack(origins), pack(bill)
        records: list[Record] = [project] if project else []
        records.append(
            TranscriptRecord(transcript_id, name, project.id if project else 0, 0, "", 0, 0, 0, skipped_lines, *blobs)
        )
        conversations = msgpack.decode(details[name])[1][0] if name in details else None
        for (kind, key, session_id, started, origin, failed, _), subtotals, identities in runs:
            run = Run(kind, key, session_id, started, Origin(*origin), failed, requests=())
            if conversations is None:
                record = packing.run_record(transcript_id, run)
                records.append(structs.replace(record, subtotals=pack(subtotals), identities=identities))
                continue
            _session_id, _started, by_id, *_ = conversations.get(key) or conversations[MAIN]
            requests = convert(list(by_id.values()), tuple[Request, ...])
            run = run._replace(requests=requests, ended=max((request.time for request in requests), default=started))
            records += (packing.run_record(transcript_id, run), packing.requests_record(transcript_id, run))
        new.write(records)


def _from_format_2(old: _OldStore, new: Tables) -> None:
    """Convert format 2, which had similar tables, with a project's description in every row."""
    projects = _Projects()
    _copy_usage(old, new, projects)
    for some in _batches(_decisions(old, projects)):
        add_decisions(new, some)
    new.write(projects.values())
    new.write([RatingRecord(*row) for row in old.rows("ratings")])
    new.write([ForgottenRecord(*row) for row in old.rows("forgotten")])
    for _, table, *_ in list(old.rows("losses")):
        old.note_loss(table)


class _Projects(dict[int, ProjectRecord]):
    def id_of(self, folder: str, repository: str = "", subfolder: str = "") -> int:
        project = project_record(folder, repository, subfolder)
        return self.setdefault(project.id, project).id if folder else 0


def _copy_usage(old: _OldStore, new: Tables, projects: _Projects) -> None:
    transcripts: dict[str, TranscriptRecord] = {}
    for name, _, *place, _, _, _, _, _, skipped_lines, _, calls, origins, bill in old.rows("transcripts"):
        transcripts[name] = TranscriptRecord(
            digest(name), name, projects.id_of(*place), 0, "", 0, 0, 0, skipped_lines, calls, origins, bill
        )
    runs = []
    for name, key, _, *values, subtotals, identities in old.rows("runs"):
        place, facts, (agent, call, model, has_no_call, is_fork, retry_of) = values[:3], values[3:10], values[10:]
        origin = pack(Origin(agent, call, model, bool(has_no_call), bool(is_fork), retry_of))
        runs.append(RunRecord(digest(name), key, *facts, origin, subtotals, identities))  # type: ignore[call-arg]
        if name not in transcripts:
            blank = {"calls": pack({}), "origins": pack({}), "bill": pack(None)}
            transcripts[name] = structs.replace(TranscriptRecord(digest(name), name, projects.id_of(*place)), **blank)
    new.write([*transcripts.values(), *runs])
    for some in _batches(RequestsRecord(digest(name), *rest) for name, *rest in old.rows("requests")):
        new.write(some)


def _decisions(old: _OldStore, projects: _Projects) -> Iterator[DecisionRecord]:
    """Yield the copies of the logs' rows, and add to each project how its log began."""
    project_of_log = {}
    for path, folder, repository, subfolder, first_row, *_ in old.rows("logs"):
        project_of_log[path] = own = projects.id_of(folder, repository, subfolder)
        projects[own] = structs.replace(projects[own], first_row=projects[own].first_row or first_row)
    repeats: dict[str, Counter[str]] = defaultdict(Counter)
    for path, _, line, _, _, content in old.rows("log_rows", order="path, line"):
        own = project_of_log.get(path) or projects.id_of(os.path.dirname(os.path.dirname(os.path.dirname(path))))
        with suppress(*SHAPE_ERRORS):  # a report names such a row while it is in the log
            if decision := logged_decision(row := msgspec.json.decode(content), own, line, repeats[path]):
                if "action" in row or "served" in row:
                    since = min(projects[own].guarded_since or decision.started, decision.started)
                    projects[own] = structs.replace(projects[own], guarded_since=since)
                yield decision


def _batches(records: Iterator[Any]) -> Iterator[list[Any]]:
    while some := list(islice(records, _ROWS_PER_WRITE)):
        yield some
