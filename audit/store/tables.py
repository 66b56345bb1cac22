"""Read and write records in SQL.

SQLite checks neither a page's contents nor that an index finds every row. So each owner's rows in each table have one
checksum, and every read is compared with it: a changed, missing or extra row raises DamageError.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar
from zlib import crc32

from msgspec import msgpack
from msgspec.structs import astuple, fields

from audit.store.records import FORMAT_VERSION, TABLES, Record

Kind = TypeVar("Kind", bound=Record)
Item = TypeVar("Item")
TableRow = tuple[Any, ...]

_OWNERS_PER_QUERY = 500
_COLUMN_TYPES = {int: "INTEGER", bytes: "BLOB"}

_encode = msgpack.Encoder().encode


class DamageError(Exception):
    """The store does not contain what was written to it."""


class Tables:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def create(self) -> None:
        """Create the schema in an empty database."""
        with self.transaction():
            for kind in TABLES:
                columns = (f"{field.name} {_COLUMN_TYPES.get(field.type, 'TEXT')}" for field in fields(kind))
                self.execute(f"CREATE TABLE {kind.table} ({', '.join(columns)}, PRIMARY KEY ({_key(kind)}))")
            self.execute("CREATE INDEX spans_by_time ON spans (ended, started, bill, trials, session_id)")
            self.execute("CREATE TABLE checksums (of_table, owner, crc32, PRIMARY KEY (of_table, owner)) WITHOUT ROWID")
            # A dump loses `user_version`, which earlier releases read.
            self.execute(f"CREATE TABLE format AS SELECT {FORMAT_VERSION} AS version")
            self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[TableRow]:
        """Return all the rows at once, since on Windows an open cursor keeps the file from being replaced."""
        try:
            return self.connection.execute(statement, values).fetchall()
        except (UnicodeDecodeError, MemoryError) as error:  # a damaged length can ask for any amount
            raise DamageError from error

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """Open a transaction, or join the one that is open."""
        if self.connection.in_transaction:
            yield
            return
        with self.connection:
            self.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def read(self, kind: type[Kind], owners: Iterable[object] | None = None) -> list[Kind]:
        """Return the records of these owners, or of all."""
        if kind.bundle:
            decode = msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]
            return [record for bundle in self.read(kind.bundle, owners) for record in decode(bundle.records)]
        return [kind(*row) for rows in self._rows(kind, owners).values() for row in rows]

    def fingerprint(self, kind: type[Record], owners: Iterable[object]) -> int:
        """Return a number that changes with these owners' records, without reading them."""
        return _checksum(list(self._checksums(kind.bundle or kind, list(owners)).items()))

    def find_sessions(self, condition: str, values: Sequence[object] = ()) -> set[str]:
        """Return the sessions with a span that meets an SQL condition. The index and the table must agree on them."""
        with self.transaction(writes=False):
            indexed, scanned = (
                {row[0] for row in self.execute(f"SELECT session_id FROM spans {path} WHERE {condition}", values)}
                for path in ("INDEXED BY spans_by_time", "NOT INDEXED")
            )
        if indexed != scanned:
            raise DamageError
        return indexed

    def write(self, new: Iterable[Record] = (), dropped: Iterable[Record] = ()) -> None:
        """Drop records and then add or replace others, by key. A record that is already stored changes nothing."""
        changes: dict[type[Record], dict[TableRow, TableRow | None]] = defaultdict(dict)
        for record in dropped:
            changes[type(record)][astuple(record)[: record.key_columns]] = None
        for record in new:
            row = astuple(record)
            changes[type(record)][row[: record.key_columns]] = row
        if changes:
            with self.transaction():
                for kind, rows in changes.items():
                    if kind.bundle:
                        self._change(kind.bundle, self._bundled(kind, rows))
                    else:
                        self._change(kind, rows)

    def verify(self) -> None:
        """Read the whole store, and raise DamageError if any of it is damaged."""
        with self.transaction(writes=False):
            if self.execute("PRAGMA integrity_check(1)") != [("ok",)]:
                raise DamageError
            for kind in TABLES:
                owners = self.execute(
                    f"SELECT {kind.__struct_fields__[0]} FROM {kind.table} "
                    f"UNION SELECT owner FROM checksums WHERE of_table = '{kind.table}'"
                )
                for some in batches([owner for (owner,) in owners]):
                    self._rows(kind, some)

    def _rows(self, kind: type[Record], owners: Iterable[object] | None) -> dict[object, list[TableRow]]:
        found: dict[object, list[TableRow]] = {}
        owners = None if owners is None else list(dict.fromkeys(owners))
        with self.transaction(writes=False):
            for chosen, some in _conditions(owners):
                query = f"SELECT * FROM {kind.table} WHERE {kind.__struct_fields__[0]} {chosen} ORDER BY {_key(kind)}"
                found |= {owner: list(rows) for owner, rows in groupby(self.execute(query, some), itemgetter(0))}
            expected = self._checksums(kind, owners)
        if expected != {owner: _checksum(rows) for owner, rows in found.items()}:
            raise DamageError
        return found

    def _checksums(self, kind: type[Record], owners: Sequence[object] | None) -> dict[object, int]:
        query = f"SELECT owner, crc32 FROM checksums WHERE of_table = '{kind.table}' AND owner "
        return dict(row for chosen, some in _conditions(owners) for row in self.execute(query + chosen, some))

    def _bundled(self, kind: type[Record], changes: dict[TableRow, TableRow | None]) -> dict[TableRow, TableRow | None]:
        """Return the changes to bundles that make these changes to their records."""
        owned: dict[object, list[TableRow]] = {key[0]: [] for key in changes}
        before = {row[: kind.key_columns]: row for row in map(astuple, self.read(kind, owned))}
        for row in sorted(filter(None, (before | changes).values())):
            owned[row[0]].append(row)
        return {(owner,): (owner, _encode(rows)) if rows else None for owner, rows in owned.items()}

    def _change(self, kind: type[Record], changes: dict[TableRow, TableRow | None]) -> None:
        stored = self._rows(kind, (key[0] for key in changes))
        before = {row[: kind.key_columns]: row for rows in stored.values() for row in rows}
        changes = {key: row for key, row in changes.items() if row != before.get(key)}
        after: dict[object, list[TableRow]] = {key[0]: [] for key in changes}
        for key, row in sorted((before | changes).items()):
            if row and key[0] in after:
                after[key[0]].append(row)
        for_each = self.connection.executemany
        for_each(
            f"DELETE FROM {kind.table} WHERE ({_key(kind)}) = ({_marks(kind.key_columns)})",
            (key for key in changes if key in before),
        )
        for_each(
            f"INSERT INTO {kind.table} VALUES ({_marks(len(kind.__struct_fields__))})", filter(None, changes.values())
        )
        for_each(
            "DELETE FROM checksums WHERE of_table = ? AND owner = ?",
            ((kind.table, owner) for owner in after if owner in stored),
        )
        for_each(
            "INSERT INTO checksums VALUES (?, ?, ?)",
            ((kind.table, owner, _checksum(rows)) for owner, rows in after.items() if rows),
        )


def batches(items: Sequence[Item], size: int = _OWNERS_PER_QUERY) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _conditions(owners: Sequence[object] | None) -> list[tuple[str, Sequence[object]]]:
    """Return SQL conditions that together select these owners, or all, each with its values."""
    if owners is None:
        return [("IS NOT NULL", [])]
    return [(f"IN ({_marks(len(some))})", some) for some in batches(owners)]


def _checksum(rows: list[TableRow]) -> int:
    return crc32(_encode(rows))


def _key(kind: type[Record]) -> str:
    return ", ".join(kind.__struct_fields__[: kind.key_columns])


def _marks(count: int) -> str:
    return ", ".join("?" * count)
