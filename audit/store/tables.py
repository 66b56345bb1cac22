"""Records in an SQLite database, each with a checksum: SQLite checks its own pages, but not what they hold."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
    _set_tallies(connection, dict.fromkeys(TABLES[1:], 0))
    return connection


def read_all(connection: sqlite3.Connection, kind: type[Kind]) -> list[Kind]:
    found = [opened(kind, row) for row in connection.execute(f"SELECT * FROM {kind.table}")]
    if len(found) != (len(TABLES[1:]) if kind is TallyRecord else _tally(connection, kind)):
        raise DamageError
    return found


def read_some(connection: sqlite3.Connection, kind: type[Kind], ids: Sequence[int]) -> dict[int, Kind]:
    found = {}
    for some in _batches(ids):
        for row in connection.execute(f"SELECT * FROM {kind.table} WHERE id IN ({_marks(len(some))})", some):
            found[row[0]] = opened(kind, row)
    return found


def change(connection: sqlite3.Connection, new: Iterable[Record], dropped: Iterable[Key] = ()) -> None:
    """Within the caller's transaction."""
    added: dict[type[Record], dict[int, Record]] = defaultdict(dict)
    for record in new:
        added[type(record)][record.id] = record
    unwanted = defaultdict(list, {kind: list(by_id) for kind, by_id in added.items()})
    for kind, record_id in dropped:
        unwanted[kind].append(record_id)
    if _tally(connection, LossRecord):
        unwanted[LossRecord] += [LossRecord.id_of(record_id) for by_id in added.values() for record_id in by_id]
    counts = {}
    for kind, ids in unwanted.items():
        growth = len(added[kind]) - _delete(connection, kind, ids)
        _insert(connection, kind, added[kind])
        if growth:
            counts[kind] = _tally(connection, kind) + growth
    _set_tallies(connection, counts)


def opened(kind: type[Kind], row: Sequence[Any]) -> Kind:
    if crc32(_encode(row[:-1])) != row[-1]:
        raise DamageError
    return kind(*row[1:-1])


def _sealed(values: Iterable[object]) -> list[object]:
    """As SQLite will give them back, and with their checksum."""
    row = [+value if type(value) is bool else value for value in values]
    return [*row, crc32(_encode(row))]


def _insert(connection: sqlite3.Connection, kind: type[Record], by_id: Mapping[int, Record]) -> None:
    statement = f"INSERT OR REPLACE INTO {kind.table} VALUES (?, {_marks(len(kind.__struct_fields__))}, ?)"
    rows = ((record_id, *structs.astuple(by_id[record_id])) for record_id in sorted(by_id))  # page after page
    connection.executemany(statement, map(_sealed, rows))


def _delete(connection: sqlite3.Connection, kind: type[Record], ids: Sequence[int]) -> int:
    """Returns how many there were."""
    statement = f"DELETE FROM {kind.table} WHERE id IN"
    return sum(connection.execute(f"{statement} ({_marks(len(some))})", some).rowcount for some in _batches(ids))


def _set_tallies(connection: sqlite3.Connection, counts: Mapping[type[Record], int]) -> None:
    tallies = [TallyRecord(kind.table, count) for kind, count in counts.items()]
    _insert(connection, TallyRecord, {tally.id: tally for tally in tallies})


def _tally(connection: sqlite3.Connection, kind: type[Record]) -> int:
    for tally in read_some(connection, TallyRecord, [TallyRecord.id_of(kind.table)]).values():
        return tally.count
    raise DamageError


def _batches(ids: Sequence[int]) -> list[Sequence[int]]:
    return [ids[start : start + _IDS_TO_A_QUERY] for start in range(0, len(ids), _IDS_TO_A_QUERY)]


def _marks(count: int) -> str:
    return ", ".join("?" * count)
