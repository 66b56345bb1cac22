"""The SQLite file that keeps what was read from transcripts and logs. docs/reports.md describes it."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar
from zlib import crc32

from msgspec import DecodeError, msgpack

from claude_code.project import claude_folder
from common.files import open_regular

Record = TypeVar("Record")
Table = Literal["summaries", "transcripts", "log_chunks"]
Row = tuple[str, int, bytes]  # a file's name, the number of the part, and its content in MessagePack

FORMAT_VERSION = 1

_TABLES: tuple[Table, ...] = ("summaries", "transcripts", "log_chunks")
_COLUMNS = "name BLOB, part INTEGER, checksum INTEGER NOT NULL, content BLOB NOT NULL, PRIMARY KEY (name, part)"
_LOCK_SECONDS = 20


class _UnusableError(Exception):
    """Says what is wrong with the store, and what to do about it."""


_DAMAGED = "is damaged. Move it away to start a new one"


def store_path() -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "usage.sqlite3")


class Store:
    """No method raises. After a fault nothing more is written, and `problem` says why.

    A store without a path holds nothing and keeps nothing.
    """

    def __init__(self, path: str = "") -> None:
        self.problem = ""
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._is_checked = False

    @property
    def is_kept(self) -> bool:
        return bool(self._path) and not self.problem

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def read(self, table: Table, shape: type[Record], name: str = "") -> Iterator[tuple[str, Record]]:
        """Each part of the file `name` in order, or of all files, with its name."""
        if not os.path.lexists(self._path):
            return
        decode = msgpack.Decoder(shape).decode
        with self._noting_faults():
            if not self._has_tables():
                return
            condition, arguments = ("WHERE name = ? ORDER BY part", [os.fsencode(name)]) if name else ("", [])
            query = f"SELECT name, checksum, content FROM {table} {condition}"
            for stored_name, checksum, content in self._connect().execute(query, arguments):
                if not isinstance(content, bytes) or _checksum(stored_name, content) != checksum:
                    raise _UnusableError(_DAMAGED)
                yield os.fsdecode(stored_name), decode(content)

    def names(self, table: Table) -> list[str]:
        with self._noting_faults():
            if os.path.lexists(self._path) and self._has_tables():
                return [os.fsdecode(name) for (name,) in self._connect().execute(f"SELECT DISTINCT name FROM {table}")]
        return []

    def write(self, rows: dict[Table, Iterable[Row]], *, dropping_logs: dict[str, int] | None = None) -> None:
        """In one transaction. `dropping_logs` first takes out each log's chunks from a number on."""
        if not self.is_kept:
            return
        with self._noting_faults(), self._transaction() as connection:
            for name, part in (dropping_logs or {}).items():
                connection.execute("DELETE FROM log_chunks WHERE name = ? AND part >= ?", (os.fsencode(name), part))
            for table, new_rows in rows.items():
                connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?)", map(_sealed, new_rows))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
        if self._connection is None:  # closing a descriptor would release the locks of an open connection
            os.close(open_regular(self._path, os.O_RDWR | os.O_CREAT))  # SQLite would let others read it
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not self._has_tables():
                for table in _TABLES:
                    connection.execute(f"CREATE TABLE {table} ({_COLUMNS})")
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            elif not self._is_checked and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise _UnusableError(_DAMAGED)
            self._is_checked = True
            yield connection

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            os.close(open_regular(self._path, os.O_RDONLY))  # a FIFO would make SQLite wait for ever
            self._connection = sqlite3.connect(self._path, timeout=_LOCK_SECONDS, isolation_level=None)
        return self._connection

    def _has_tables(self) -> bool:
        query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        version, tables = self._connect().execute(query).fetchone()
        if version > FORMAT_VERSION:
            raise _UnusableError("was written by a newer release. Upgrade agent-model-guard")
        if tables and version < FORMAT_VERSION:
            raise _UnusableError(_DAMAGED)
        return bool(tables)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except (_UnusableError, OSError, sqlite3.Error, DecodeError, UnicodeDecodeError) as fault:
            self.problem = self.problem or f"Went on without the store: {self._path} {_explain(fault)}."


def _explain(fault: Exception) -> str:
    if isinstance(fault, _UnusableError):
        return str(fault)
    is_passing = isinstance(fault, sqlite3.OperationalError) and fault.sqlite_errorname != "SQLITE_ERROR"
    if isinstance(fault, OSError) or is_passing:
        reason = fault.strerror if isinstance(fault, OSError) else fault
        return f"cannot be used ({reason}). Check its permissions and the disk, or pass --no-store"
    return _DAMAGED


def _sealed(row: Row) -> tuple[bytes, int, int, bytes]:
    name, part, content = row
    return os.fsencode(name), part, _checksum(os.fsencode(name), content), content


def _checksum(name: object, content: bytes) -> int:
    """SQLite checks its own pages, but not what they hold."""
    return crc32(content, crc32(name)) if isinstance(name, bytes) else -1
