"""Getting every sound record out of a store that is damaged or of an earlier format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from msgspec import structs

from audit.store import version_1
from audit.store.records import (
    TABLES,
    LogRecord,
    LogRowRecord,
    LossRecord,
    Record,
    TallyRecord,
    TranscriptRecord,
    digest,
)
from audit.store.tables import PAGE_BYTES, DamageError, new_database, opened

Row = tuple[Any, ...]

_FAULTS = (sqlite3.Error, UnicodeDecodeError, MemoryError)  # a damaged length can ask for any amount
_PAGE_COUNT = slice(28, 32)  # in SQLite's header. With 0 there, the file's size decides
_SMALLEST_ID, _LARGEST_ID = -(2**63), 2**63 - 1


class Salvage(NamedTuple):
    records: list[Record]
    losses: list[LossRecord]


class _Rows(NamedTuple):
    """Those of one table that could be fetched, sound or not."""

    rows: set[Row]
    is_complete: bool


def salvage(content: bytes) -> Salvage:
    """From the bytes of a store's file."""
    summaries = _fetch(content, version_1.SUMMARIES)
    if summaries.rows or summaries.is_complete:
        records, losses = version_1.migrated(summaries.rows, _fetch(content, version_1.TRANSCRIPTS).rows)
        return Salvage(records, losses + [_loss_of_many(TranscriptRecord, 0)] * (not summaries.is_complete))
    # The first page holds the header and the schema, which are the same in every store.
    with closing(new_database()) as fresh:
        mended = fresh.serialize()[:PAGE_BYTES] + content[PAGE_BYTES:]
    records, losses, tallies = [], [], dict[str, int]()
    for kind in TABLES[:-1]:  # what is derived is not worth saving
        found = _fetch(mended, kind.table)
        sound, unsound = _sorted_out(kind, found.rows | _fetch(content, kind.table).rows)
        if kind is TallyRecord:
            tallies = {tally.of_table: tally.count for tally in sound if isinstance(tally, TallyRecord)}
        else:
            records += sound
            expected = tallies.get(kind.table)
            losses += _losses(kind, unsound, None if expected is None else expected - len(sound), found.is_complete)
    return Salvage(list(_to_be_read_again(records)) if losses else records, losses)


def _sorted_out(kind: type[Record], rows: set[Row]) -> tuple[list[Record], list[Row]]:
    sound: dict[int, Record] = {}
    unsound = {}
    for row in rows:
        try:
            sound[row[0]] = opened(kind, row)
        except (DamageError, TypeError):
            unsound[row[0]] = row
    return list(sound.values()), [row for row_id, row in unsound.items() if row_id not in sound]


def _losses(kind: type[Record], unsound: list[Row], missing: int | None, is_complete: bool) -> Iterator[LossRecord]:
    """`missing` is None if the table's tally is lost."""
    if missing is None:
        if unsound or not is_complete:
            yield _loss_of_many(kind, 0)
        return
    seen = [row for row in unsound if isinstance(row[0], int)][: max(missing, 0)]
    for record_id, name, *_ in seen:
        yield LossRecord(record_id, kind.table, 1, name if isinstance(name, str) else "")
    if missing > len(seen):
        yield _loss_of_many(kind, missing - len(seen))


def _loss_of_many(kind: type[Record], count: int) -> LossRecord:
    return LossRecord(digest(os.urandom(8)), kind.table, count, "")


def _to_be_read_again(records: list[Record]) -> Iterator[Record]:
    """A transcript or a log that still exists can make good what was lost."""
    for path in {record.path for record in records if isinstance(record, LogRowRecord)}:
        project = os.path.dirname(os.path.dirname(os.path.dirname(path)))
        yield LogRecord(path, project, has_lost_rows=True)  # which the log's own record replaces, if that is sound
    for record in records:
        if isinstance(record, TranscriptRecord):
            yield structs.replace(record, reader_version=0)
        elif isinstance(record, LogRecord):
            yield structs.replace(record, kept_bytes=0, kept_checksum=0, kept_lines=0, has_lost_rows=True)
        else:
            yield record


def _fetch(content: bytes, table: str) -> _Rows:
    image = bytearray(content.ljust(len(content) + -len(content) % PAGE_BYTES, b"\0"))
    image[_PAGE_COUNT] = bytes(4)
    with closing(sqlite3.connect(":memory:")) as connection, suppress(*_FAULTS):
        connection.deserialize(image)
        columns = [column[0] for column in connection.execute(f"SELECT * FROM {table} LIMIT 0").description]
        walk = _Walk(connection, table, columns)
        return _Rows(walk.rows, walk.all(splits=(8 * len(image) // PAGE_BYTES).bit_length()))
    return _Rows(set(), is_complete=False)


class _Walk:
    """A query ends at the first bad page or row, so a table is walked from both ends, and in ever smaller ranges."""

    def __init__(self, connection: sqlite3.Connection, table: str, columns: list[str]) -> None:
        self.rows: set[Row] = set()
        self._connection = connection
        self._reached = 0
        # Rows come through a function, since a cursor that meets a fault drops the row before it.
        connection.create_function("keep", -1, self._keep)
        self._query = f"SELECT keep(rowid, {', '.join(columns)}) FROM {table}"

    def all(self, splits: int) -> bool:
        """Whether it met no fault."""
        if self._runs(""):
            return True
        self._runs("ORDER BY rowid DESC")
        self._between(_SMALLEST_ID, _LARGEST_ID, splits)
        return False

    def _between(self, low: int, high: int, splits: int) -> None:
        self._reached = low - 1
        if low > high or self._runs(f"WHERE rowid BETWEEN {low} AND {high}"):
            return
        low, self._reached = max(low, self._reached + 1), high + 1
        self._runs(f"WHERE rowid BETWEEN {low} AND {high} ORDER BY rowid DESC")
        high = min(high, self._reached - 1)
        if splits:
            middle = (low + high) // 2
            self._between(low, middle, splits - 1)
            self._between(middle + 1, high, splits - 1)

    def _runs(self, clauses: str) -> bool:
        try:
            self._connection.execute(f"{self._query} {clauses}").fetchall()
        except _FAULTS:
            return False
        return True

    def _keep(self, rowid: int, *row: Any) -> None:
        self._reached = rowid
        self.rows.add(row)
