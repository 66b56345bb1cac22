"""Append rows to a log, safely alongside other writers. Hooks can afford to import this."""

from __future__ import annotations

import errno
import json
import os
import sys
import time
from collections.abc import Mapping

from common.files import open_regular

_APPEND = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)


def timestamp(epoch_seconds: float | None = None) -> str:
    """Format a time in UTC, by default now. The ledger compares these as text, so all must have one format."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch_seconds))


def today() -> str:
    """Return the local day, which sorts as text."""
    return time.strftime("%Y-%m-%d")


def append_row(path: str, row: Mapping[str, object], *, durable: bool = False) -> None:
    append_line(path, json.dumps(row, ensure_ascii=False, separators=(",", ":")), durable=durable)


def append_line(path: str, line: str, *, durable: bool = False) -> None:
    """Append a line to a private file in one `write`, never through a symlink."""
    if os.path.islink(path):  # Windows has no O_NOFOLLOW
        raise OSError(errno.ELOOP, "A log must not be a symlink", path)
    descriptor = open_regular(path, _APPEND)
    try:
        data = line.encode(errors="replace") + b"\n"  # half a surrogate pair is legal in an event, but not in UTF-8
        if _ends_torn(descriptor):
            data = b"\n" + data
        if append_bytes(descriptor, data) < len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        _keep_private(descriptor)
        if durable:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    _LOCKED_BYTE = 1 << 40  # far past the end, since Windows keeps readers out of a locked range
    _LOCK_SECONDS = 1

    def append_bytes(descriptor: int, data: bytes) -> int:
        """Append under a lock. Windows appends by seeking and then writing, so one writer could overwrite another.

        After a second's wait the data goes in regardless, since a hook must not hang. filelock would do the locking,
        but importing it triples a hook's time (127 ms against 40).
        """
        deadline = time.monotonic() + _LOCK_SECONDS
        while not _try_locking(descriptor, msvcrt.LK_NBLCK) and time.monotonic() < deadline:
            time.sleep(0.002)
        try:
            return os.write(descriptor, data)
        finally:
            _try_locking(descriptor, msvcrt.LK_UNLCK)

    def _try_locking(descriptor: int, operation: int) -> bool:
        try:
            os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
            msvcrt.locking(descriptor, operation, 1)
        except OSError:
            return False
        return True

else:
    append_bytes = os.write  # atomic on a file opened with O_APPEND


def _keep_private(descriptor: int) -> None:
    """Make the file private, in case another tool created it."""
    if sys.platform != "win32":
        status = os.fstat(descriptor)
        if status.st_mode & 0o077 and status.st_uid == os.getuid():
            os.fchmod(descriptor, 0o600)


def _ends_torn(descriptor: int) -> bool:
    """Return whether the file ends in an unfinished line. It checks twice, since another writer may be mid-row."""
    for pause in (0, 0.005):
        if pause:
            time.sleep(pause)
        if not os.lseek(descriptor, 0, os.SEEK_END):
            return False
        os.lseek(descriptor, -1, os.SEEK_END)
        if os.read(descriptor, 1) == b"\n":
            return False
    return True
