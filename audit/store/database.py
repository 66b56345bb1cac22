"""Open, back up and restore the store's file, or work without it.

The file is only ever replaced by a complete one, so a kill or a full disk loses nothing.
"""

import errno
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from glob import escape, glob
from typing import TypeVar

from audit.store.location import StoreProblem, leave_problem
from audit.store.records import FORMAT_VERSION, LossRecord
from audit.store.tables import DamageError, Tables
from common.files import size_of

Result = TypeVar("Result")

DAY = 86_400
ACCEPT_LOSS = "Restore a backup of your own, or accept the loss with `audit forget --damaged`"

_BACKUP_INTERVAL = 7 * DAY
_SOURCES_LAST = 30 * DAY  # transcripts and journals, which fill the gap after a restore
_LOCK_SECONDS = 20
_HURRIED_LOCK_SECONDS = 0.25
_HURRIED_BYTES = 4 * 2**20  # copying and verifying more could outlast a hook's time limit
_CACHE_KIB = 16 * 1024  # a transaction that outgrows it waits for the disk more than once
_DAMAGE_CODES = ("CORRUPT", "NOTADB", "ERROR", "TOOBIG", "MISMATCH", "CONSTRAINT")
_NEWER = StoreProblem("it was written by a newer release", "Upgrade agent-model-guard")
_TOO_LARGE = StoreProblem("it needs an upgrade or a repair that takes too long for a hook", "Run `audit scan` once")


class StoreError(Exception):
    """The store's file cannot be used."""

    def __init__(self, problem: StoreProblem, *, is_busy: bool = False) -> None:
        self.problem = problem
        self.is_busy = is_busy  # another process is using the store, which is temporary


class Store:
    """The store at a path, or with no path one in memory. The file is open only while `run` is running."""

    def __init__(self, path: str = "", *, is_hurried: bool = False) -> None:
        """Set up the store. With `is_hurried`, as in a hook, it raises StoreError rather than wait or do slow work."""
        self.path = path
        self.backup_path = f"{path}.backup"
        self.problem: StoreProblem | None = None  # why it works on a copy in memory
        self.hides_history = False  # that copy lacks history that the file may have
        self.backup_problem: StoreProblem | None = None
        self.was_damaged = False
        self.restored_from = 0.0  # the time of the backup, if it was restored or read in place of the file
        self.refill: Callable[[Tables], object] = lambda _: None  # imports what a restored backup lacks
        self.is_hurried = is_hurried
        self._lock_seconds = _HURRIED_LOCK_SECONDS if is_hurried else _LOCK_SECONDS
        self._tables = None if path else _empty_tables()

    def run(self, work: Callable[[Tables], Result]) -> Result:
        """Return the result of `work`, which is started again after a restore, or on a copy in memory."""
        if self._tables:
            return work(self._tables)
        try:
            with _as_store_error():
                return self._run_on_file(work)
        except StoreError as error:
            if self.is_hurried:
                raise
            self.problem = error.problem
        return self._run_in_memory(work)

    def back_up(self, *, only_if_due: bool = False) -> None:
        """Replace the backup with a verified copy. Call it inside `run`, which repairs the damage that this finds."""
        is_too_large = self.is_hurried and size_of(self.path) > _HURRIED_BYTES
        if self.problem or not (self.path and self._tables) or is_too_large:
            return
        if only_if_due and abs(time.time() - self.backed_up_at()) < _BACKUP_INTERVAL:
            return
        try:
            with self._lock(), _replacing(self.backup_path) as copy:
                _copy(self._tables, copy)
                copy.verify()
        except (OSError, sqlite3.Error) as error:
            if _is_damage(error):
                raise
            self.backup_problem = StoreProblem(f"it could not be backed up ({_reason(error)})", "Check the disk")

    def backed_up_at(self) -> float:
        return os.path.getmtime(self.backup_path) if os.path.isfile(self.backup_path) else 0

    def remove_copies(self, *kinds: str) -> None:
        """Remove copies of the store: of the kinds "backup", "damaged", and "format" from before a migration."""
        for path in (path for kind in kinds for path in glob(f"{escape(self.path)}.{kind}*")):
            os.unlink(path)

    def _run_on_file(self, work: Callable[[Tables], Result]) -> Result:
        inode = _inode(self.path)
        try:
            with self._opened() as tables:
                return work(tables)
        except (DamageError, sqlite3.Error) as error:
            if not _is_damage(error):
                raise
        self.was_damaged = True
        self._restore(inode)
        with self._opened() as tables:
            self.refill(tables)
            return work(tables)

    def _run_in_memory(self, work: Callable[[Tables], Result]) -> Result:
        for path in (self.path, self.backup_path) if self.problem != _NEWER else ():
            with suppress(StoreError), _as_store_error(), _connected(path, _HURRIED_LOCK_SECONDS) as source:
                self._tables = Tables(_connect(":memory:"))
                _copy_as_current(source, self._tables)
                self.restored_from = self.backed_up_at() if path == self.backup_path else 0
                self.hides_history = 0 < self.restored_from < time.time() - _SOURCES_LAST
                self.refill(self._tables)
                return work(self._tables)
        self.hides_history = os.path.lexists(self.path)
        self._tables = _empty_tables()
        self.refill(self._tables)
        return work(self._tables)

    @contextmanager
    def _opened(self) -> Iterator[Tables]:
        if not os.path.lexists(self.path):
            self._create()
        with _connected(self.path, self._lock_seconds) as tables:
            is_current = _format_of(tables) == FORMAT_VERSION
        if not is_current:
            self._migrate()
        with _connected(self.path, self._lock_seconds) as tables:
            self._tables = tables
            try:
                yield tables
            finally:
                self._tables = None
        if not self.is_hurried:
            leave_problem(self.path, None)

    def _create(self) -> None:
        if self.backed_up_at():
            raise DamageError
        with self._lock():
            if not os.path.lexists(self.path):
                with _replacing(self.path) as tables:
                    tables.create()

    def _migrate(self) -> None:
        """Keep a copy of the old file, and back up the new one."""
        self._refuse_long_work(self.path)
        with self._lock(), _connected(self.path, self._lock_seconds) as old:
            if (version := _format_of(old)) == FORMAT_VERSION:  # another process has just done it
                return
            old.execute("BEGIN IMMEDIATE")  # keeps an earlier release from writing meanwhile
            with _connected(self.path) as source, _replacing(f"{self.path}.format-{version}") as copy:
                _copy(source, copy)
            with _replacing(self.backup_path) as new:
                _copy_as_current(old, new)
                new.verify()
            with _connected(self.backup_path) as source, _replacing(self.path) as new:
                _copy(source, new)
                old.connection.close()

    def _restore(self, inode: int) -> None:
        """Set the damaged file aside and put the backup in its place, or else an empty store that names the loss."""
        self._refuse_long_work(self.path, self.backup_path)
        with self._lock():
            if _inode(self.path) != inode:  # another process has just done it
                return
            backed_up_at = self.backed_up_at() if _is_intact(self.backup_path) else 0
            is_loss = time.time() - backed_up_at > _SOURCES_LAST
            if inode:  # a later repair must not overwrite the only copy of something
                shutil.copy(self.path, f"{self.path}.damaged{time.strftime('-%Y%m%d-%H%M%S') if is_loss else ''}")
            with _replacing(self.path) as new:
                if backed_up_at:
                    with _connected(self.backup_path) as backup:
                        _copy(backup, new)
                else:
                    new.create()
                if is_loss:
                    what = (
                        f"its backup is from {time.ctime(backed_up_at)}" if backed_up_at else "it has no usable backup"
                    )
                    new.write([LossRecord(f"it was damaged, and {what}")])
            self.restored_from = backed_up_at

    def _refuse_long_work(self, *paths: str) -> None:
        if self.is_hurried and max(map(size_of, paths)) > _HURRIED_BYTES:
            raise StoreError(_TOO_LARGE)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Let one process at a time replace the store's files."""
        from filelock import FileLock  # few commands need it

        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        with FileLock(f"{self.path}.lock", self._lock_seconds, mode=0o600):
            for draft in glob(f"{escape(self.path)}*.tmp"):  # left by a process that was killed
                os.unlink(draft)
            yield


def _connect(path: str, lock_seconds: float = _LOCK_SECONDS) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=lock_seconds, isolation_level=None)


def _empty_tables() -> Tables:
    tables = Tables(_connect(":memory:"))
    tables.create()
    return tables


@contextmanager
def _connected(path: str, lock_seconds: float = _LOCK_SECONDS) -> Iterator[Tables]:
    if not os.path.isfile(path):  # SQLite would create a missing one, and wait for ever on a FIFO
        raise OSError(errno.EINVAL, "Not a regular file", path)
    with closing(_connect(path, lock_seconds)) as connection:
        tables = Tables(connection)
        tables.execute("PRAGMA secure_delete = ON")
        tables.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        yield tables


@contextmanager
def _replacing(path: str) -> Iterator[Tables]:
    """Yield an empty database, which takes the place of the file once it is complete and on the disk."""
    draft = f"{path}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            with _connected(draft) as tables:
                tables.execute("PRAGMA journal_mode = MEMORY")
                tables.execute("PRAGMA synchronous = OFF")
                yield tables
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.unlink(f"{path}-journal")  # SQLite would roll the old file's unfinished write back into the new one
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _copy(source: Tables, target: Tables) -> None:
    with source.transaction(writes=False):
        source.execute("PRAGMA schema_version")  # takes the read lock, which `backup` would wait for without end
        source.connection.backup(target.connection)


def _copy_as_current(source: Tables, target: Tables) -> None:
    if (version := _format_of(source)) == FORMAT_VERSION:
        _copy(source, target)
        return
    from audit.store.migration import migrate

    target.create()
    migrate(source, version, target)


def _format_of(tables: Tables) -> int:
    """Return a store's format. Its tables decide, since a store that was restored from a dump has no `user_version`."""
    names = {name for (name,) in tables.execute("SELECT name FROM sqlite_master")}
    [(declared,)] = tables.execute("PRAGMA user_version")
    versions = [version for (version,) in tables.execute("SELECT version FROM format")] if "format" in names else []
    if versions == [FORMAT_VERSION]:
        return FORMAT_VERSION
    if earlier := next((version for name, version in (("log_rows", 2), ("summaries", 1)) if name in names), 0):
        return earlier
    if len(claims := {*versions, declared} - {0}) == 1 and claims.isdisjoint(range(FORMAT_VERSION + 1)):
        raise StoreError(_NEWER)
    raise DamageError


def _is_intact(path: str) -> bool:
    try:
        with _connected(path) as tables:
            tables.verify()
    except (DamageError, OSError, sqlite3.Error) as error:
        if os.path.isfile(path) and not _is_damage(error):
            raise
        return False
    return True


def _inode(path: str) -> int:
    return os.stat(path).st_ino if os.path.exists(path) else 0


def _code(error: Exception) -> str:
    """Return SQLite's name for an error. One without a name is Python's own, about text that is not UTF-8."""
    return str(getattr(error, "sqlite_errorname", "CORRUPT")).removeprefix("SQLITE_")


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or "it was damaged again"


def _is_damage(error: Exception) -> bool:
    return not isinstance(error, OSError) and _code(error).startswith(_DAMAGE_CODES)


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except (DamageError, OSError, sqlite3.Error) as error:
        is_busy = isinstance(error, TimeoutError) or _code(error).startswith(("BUSY", "READONLY_DBMOVED"))
        raise StoreError(StoreProblem(f"it cannot be used ({_reason(error)})"), is_busy=is_busy) from error
