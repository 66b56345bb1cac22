"""Records in an SQLite database, each with a checksum: SQLite checks its own pages, but not what they hold."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar
from zlib import crc32

from msgspec import msgpack, structs

from audit.store import records
from audit.store.records import TABLES, LossRecord, Record, TallyRecord

Kind = TypeVar("Kind", bound=Record)
Key = tuple[type[Record], int]

PAGE_BYTES = 4096

_IDS_TO_A_QUERY = 500
_COLUMN_TYPES = {"str": "TEXT", "int": "INTEGER", "bytes": "BLOB"}

_encode = msgpack.Encoder().encode


class DamageError(Exception):
    """A record is not as it was written, or is missing."""


def new_database() -> sqlite3.Connection:
    """An empty one, in memory."""
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    connection.execute(f"PRAGMA user_version = {records.FORMAT_VERSION}")
    for kind in TABLES:
        columns = ", ".join(f"{name} {_COLUMN_TYPES[kind.__annotations__[name]]}" for name in kind.__struct_fields__)
        connection.execute(f"CREATE TABLE {kind.table} (id INTEGER PRIMARY KEY, {columns}, checksum INTEGER)")
    _insert(connection, [TallyRecord(kind.table, 0) for kind in TABLES[1:]])
    return connection


def read_all(connection: sqlite3.Connection, kind: type[Kind]) -> list[Kind]:
    found = [opened(kind, row) for row in connection.execute(f"SELECT * FROM {kind.table}")]
    if len(found) != (len(TABLES[1:]) if kind is TallyRecord else _tally(connection, kind)):
        raise DamageError
    return found


def read_some(connection: sqlite3.Connection, kind: type[Kind], ids: Sequence[int]) -> dict[int, Kind]:
    found = {}
    for start in range(0, len(ids), _IDS_TO_A_QUERY):
        some = ids[start : start + _IDS_TO_A_QUERY]
        for row in connection.execute(f"SELECT * FROM {kind.table} WHERE id IN ({_marks(len(some))})", some):
            found[row[0]] = opened(kind, row)
    return found


def change(connection: sqlite3.Connection, new: Iterable[Record], dropped: Iterable[Key] = ()) -> None:
    """Within the caller's transaction."""
    by_id = {record.id: record for record in new}
    unwanted: dict[type[Record], list[tuple[int]]] = {}
    for kind, record_id in (*dropped, *((type(record), record_id) for record_id, record in by_id.items())):
        unwanted.setdefault(kind, []).append((record_id,))
    if _tally(connection, LossRecord):
        unwanted.setdefault(LossRecord, []).extend((LossRecord.id_of(record_id),) for record_id in by_id)
    growth = Counter(type(record) for record in by_id.values())
    for kind, ids in unwanted.items():
        growth[kind] -= connection.executemany(f"DELETE FROM {kind.table} WHERE id = ?", ids).rowcount
    tallies = [TallyRecord(kind.table, _tally(connection, kind) + count) for kind, count in growth.items() if count]
    _insert(connection, [*by_id.values(), *tallies])


def opened(kind: type[Kind], row: Sequence[Any]) -> Kind:
    if crc32(_encode(row[:-1])) != row[-1]:
        raise DamageError
    return kind(*row[1:-1])


def _sealed(record: Record) -> list[object]:
    row = [record.id, *(+value if type(value) is bool else value for value in structs.astuple(record))]
    return [*row, crc32(_encode(row))]


def _insert(connection: sqlite3.Connection, new: Iterable[Record]) -> None:
    for record in new:
        row = _sealed(record)
        connection.execute(f"INSERT OR REPLACE INTO {record.table} VALUES ({_marks(len(row))})", row)


def _tally(connection: sqlite3.Connection, kind: type[Record]) -> int:
    for tally in read_some(connection, TallyRecord, [TallyRecord.id_of(kind.table)]).values():
        return tally.count
    raise DamageError


def _marks(count: int) -> str:
    return ", ".join("?" * count)
