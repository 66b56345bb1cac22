"""The SQLite file that keeps what was read from transcripts and logs. docs/reference/files.md describes it."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from glob import escape, glob
from typing import TypeVar

from audit.store import records, tables
from audit.store.records import TABLES, DerivedRecord, LossRecord, Record
from audit.store.tables import DamageError, Key, Kind
from claude_code.project import claude_folder
from common.files import Replacing, open_regular, read_bytes

Result = TypeVar("Result")

_LOCK_SECONDS = 20
_HURRIED_LOCK_SECONDS = 0.5
_HURRIED_REBUILD_BYTES = 16 * 2**20  # a larger one could outlast the hook's timeout, at every session's end
_CACHE_KIB = 16 * 1024  # a transaction that outgrows it waits for the disk more than once
_DAMAGED_COPY = ".damaged-"
_SIGNS_OF_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_TOOBIG", "SQLITE_MISMATCH")
_FAULTS = (DamageError, OSError, sqlite3.Error, UnicodeDecodeError, MemoryError)


class _NewerFormatError(OSError):
    pass


def store_path() -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "usage.sqlite3")


class Store:
    """No method raises. A file that is damaged or of an earlier format is rebuilt from all that it still holds.

    Where the file cannot be used, and with no path, the store lives in memory, and `problem` says why.
    """

    def __init__(self, path: str = "", *, is_hurried: bool = False) -> None:
        """A hook `is_hurried`: it hardly waits for another process, and has no use for a copy in memory."""
        self.path = path
        self.problem = ""
        self.hides_history = False  # the file could not be read at all
        self._is_hurried = is_hurried
        self._lock_seconds = _HURRIED_LOCK_SECONDS if is_hurried else _LOCK_SECONDS
        self._file: sqlite3.Connection | None = None
        self._memory = None if path else tables.new_database()
        self._inode = 0
        self._is_checked = self._is_rebuilt = self._is_reading = False

    def close(self) -> None:
        """The next use opens it again."""
        if self._file:
            self._file.close()
        self._file = None

    def read(self, kind: type[Kind]) -> list[Kind]:
        return self._reading(lambda connection: tables.read_all(connection, kind))

    def get(self, kind: type[Kind], ids: Sequence[int], *, are_expected: bool = False) -> dict[int, Kind]:
        """By ID. If they `are_expected`, one that is missing has the store examined."""
        found = self._reading(lambda connection: tables.read_some(connection, kind, ids))
        if are_expected and not self._is_checked and len(found) < len(set(ids)):
            self.examine()
            return self.get(kind, ids)
        return found

    def together(self, read: Callable[[], Result]) -> Result:
        """For several reads that must see the store at one moment."""
        return self._reading(lambda _: read())

    def derived_from_files(self) -> dict[int, str]:
        """The file of each record that has one, by ID."""
        query = f"SELECT id, file FROM {DerivedRecord.table} WHERE file != ''"
        return self._reading(lambda connection: dict(connection.execute(query)))

    def write(self, new: Iterable[Record], dropped: Iterable[Key] = ()) -> None:
        """In one transaction."""
        new, dropped = list(new), list(dropped)

        def change(connection: sqlite3.Connection) -> None:
            self._check_pages(connection)  # a write through a damaged page could destroy sound ones
            tables.change(connection, new, dropped)

        if new or dropped:
            if self._memory is None and not os.path.lexists(self.path):
                self._rebuild()
            self._transact("BEGIN IMMEDIATE", change)

    def examine(self) -> None:
        """Reads all of it, so that any damage is found."""

        def read_everything(connection: sqlite3.Connection) -> None:
            self._check_pages(connection)
            for kind in TABLES:
                tables.read_all(connection, kind)

        self._reading(read_everything)

    def accept_losses(self) -> int:
        """Stops naming them, and removes the damaged files that were set aside. Returns how many there were."""
        losses = self.read(LossRecord)
        self.write([], [(LossRecord, loss.id) for loss in losses])
        for path in self.damaged_copies():
            os.unlink(path)
        return len(losses)

    def damaged_copies(self) -> list[str]:
        return sorted(glob(f"{escape(self.path)}{_DAMAGED_COPY}*")) if self.path else []

    def _reading(self, read: Callable[[sqlite3.Connection], Result]) -> Result:
        if self._is_reading:
            return read(self._connection())
        if self._memory is None and not os.path.lexists(self.path):
            with closing(tables.new_database()) as empty:
                return read(empty)
        self._is_reading = True
        try:
            return self._transact("BEGIN", read)
        finally:
            self._is_reading = False

    def _transact(self, begin: str, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Each fault leads a step towards a store in memory, where there are none."""
        while True:
            try:
                with self._connection() as connection:
                    connection.execute(begin)
                    return work(connection)
            except _FAULTS as fault:
                if self._memory:
                    raise
                if _is_damage(fault) and not self._is_rebuilt:
                    self._rebuild()
                else:
                    self._go_on_in_memory(fault)

    def _connection(self) -> sqlite3.Connection:
        if connection := self._memory or self._file:
            return connection
        descriptor = open_regular(self.path, os.O_RDONLY)  # a FIFO would make SQLite wait for ever
        self._inode = os.fstat(descriptor).st_ino
        os.close(descriptor)
        self._file = sqlite3.connect(self.path, timeout=self._lock_seconds, isolation_level=None)
        (version,) = self._file.execute("PRAGMA user_version").fetchone()
        if version > records.FORMAT_VERSION:
            self.close()
            raise _NewerFormatError
        if version < records.FORMAT_VERSION:
            raise DamageError
        self._file.execute("PRAGMA secure_delete = ON")  # what is forgotten is gone
        self._file.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        return self._file

    def _check_pages(self, connection: sqlite3.Connection) -> None:
        if not self._is_checked and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise DamageError
        self._is_checked = True

    def _rebuild(self) -> None:
        """The old file stays as it is until the new one is whole on the disk, so a kill loses nothing."""
        from filelock import FileLock

        self._is_rebuilt = True
        try:
            os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
            with FileLock(f"{self.path}.lock", self._lock_seconds, mode=0o600):
                exists = os.path.lexists(self.path)
                if exists and self._is_hurried and os.path.getsize(self.path) > _HURRIED_REBUILD_BYTES:
                    raise TimeoutError("the next report will rebuild it")
                if not exists or os.stat(self.path).st_ino == self._inode:  # or else another process has just done it
                    self._replace_file(self._content() if exists else None)
                self.close()
        except (OSError, sqlite3.Error) as fault:
            self._go_on_in_memory(fault)

    def _replace_file(self, content: bytes | None) -> None:
        rebuilt, has_losses = _database_from(content)
        for draft in glob(f"{escape(self.path)}.*.tmp"):  # of a rebuild that was killed
            os.unlink(draft)
        if content and has_losses:
            _save(f"{self.path}{_DAMAGED_COPY}{time.strftime('%Y%m%d-%H%M%S')}", content)
        self.close()
        with closing(rebuilt):
            _save(self.path, rebuilt.serialize())

    def _content(self) -> bytes:
        """The file's bytes, between two writes wherever SQLite can still see to that."""
        with closing(sqlite3.connect(self.path, timeout=self._lock_seconds, isolation_level=None)) as connection:
            with suppress(sqlite3.DatabaseError, UnicodeDecodeError, MemoryError):
                connection.execute("BEGIN")
                connection.execute("PRAGMA user_version")
            return read_bytes(self.path)

    def _go_on_in_memory(self, fault: BaseException) -> None:
        self.close()
        content = None
        self.hides_history = os.path.lexists(self.path)
        if self.hides_history and not (self._is_hurried or isinstance(fault, _NewerFormatError)):
            with suppress(OSError):
                content = read_bytes(self.path)
                self.hides_history = False
        self._memory, _ = _database_from(content)
        self.problem = _explain(fault)


def _database_from(content: bytes | None) -> tuple[sqlite3.Connection, bool]:
    """In memory, and whether it lacks anything."""
    database = tables.new_database()
    if content is None:
        return database, False
    from audit.store.salvage import salvage

    saved, losses = salvage(content)
    tables.change(database, [*saved, *losses])
    return database, bool(losses)


def _save(path: str, content: bytes) -> None:
    with Replacing(path, 0o600) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _is_damage(fault: BaseException) -> bool:
    if isinstance(fault, sqlite3.Error):  # one with no name is Python's own, about text that is not UTF-8
        return str(getattr(fault, "sqlite_errorname", _SIGNS_OF_DAMAGE[0])).startswith(_SIGNS_OF_DAMAGE)
    return not isinstance(fault, OSError)


def _explain(fault: BaseException) -> str:
    if isinstance(fault, _NewerFormatError):
        return "it was written by a newer release. Upgrade agent-model-guard"
    reason = getattr(fault, "strerror", None) or str(fault) or "it was damaged again"
    return f"it cannot be used ({reason}). Check its permissions and the disk, or pass --no-store"
