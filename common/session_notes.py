"""What separate processes remember about one Claude Code session. Each note is a small file."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from zlib import crc32

from common.cache import cache_folder
from common.files import open_regular, read_bytes
from common.jsonl import append_bytes

_KEPT_SECONDS = 30 * 24 * 3600  # as long as Claude Code keeps a session to resume


class SessionNotes:
    """Notes never raise: one that cannot be kept is only forgotten."""

    def __init__(self, session_id: str, spare_folder: str = "") -> None:
        tops = filter(None, (cache_folder(), spare_folder))
        self._folders = [os.path.join(top, "sessions", file_name(session_id)) for top in tops]

    def read(self, name: str) -> Any:
        """The note as it was written, or {}."""
        return next(filter(None, (_load(os.path.join(folder, file_name(name))) for folder in self._folders)), {})

    def has(self, name: str) -> bool:
        return any(os.path.exists(os.path.join(folder, file_name(name))) for folder in self._folders)

    def gather(self, name: str) -> Any:
        """All that was ever written to a note, as one. Of a key that was written twice, the later value stands."""
        rows = (row for folder in self._folders for row in _rows(os.path.join(folder, file_name(name))))
        return {key: value for row in rows for key, value in row.items()}

    def read_all(self, prefix: str) -> list[dict[str, Any]]:
        """The notes whose names start with a plain word, in the order of their names."""
        entries = (entry for folder in filter(os.path.isdir, self._folders) for entry in os.scandir(folder))
        paths = sorted(entry.path for entry in entries if entry.name.startswith(prefix))
        return list(filter(None, map(_load, paths)))

    def write(self, name: str, note: Mapping[str, object]) -> None:
        """Appended, and the last line stands: replacing a file makes some file systems wait for the disk."""
        line = b"\n" + json.dumps(note).encode()
        for folder in self._folders:
            try:
                descriptor = _create(folder, name, os.O_APPEND | os.O_WRONLY)
                try:
                    append_bytes(descriptor, line)
                finally:
                    os.close(descriptor)
            except OSError:
                continue
            break

    def first_time(self, name: str) -> bool:
        """True for exactly one of the processes that ask."""
        for folder in self._folders:
            try:
                os.close(_create(folder, name, os.O_EXCL))
            except OSError:
                if os.path.exists(os.path.join(folder, file_name(name))):
                    return False
            else:
                break
        return True

    def remove(self, name: str) -> bool:
        """True for exactly one of the processes that remove a note. It works on a full disk too."""
        for folder in self._folders:
            try:
                os.unlink(os.path.join(folder, file_name(name)))
            except OSError:
                continue
            return True
        return False

    def forget_old_notes(self) -> None:
        forget_old(self._folders[0])

    def forget_old_sessions(self) -> None:
        """In the cache alone: the spare folder is the project's, and we delete nothing there."""
        forget_old(os.path.dirname(self._folders[0]))


def forget_old(folder: str) -> None:
    """Removes each file or folder in a folder that is older than any session that can be resumed."""
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        try:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                from shutil import rmtree

                (rmtree if entry.is_dir() else os.unlink)(entry.path)
        except OSError:  # another session has just removed it
            continue


def _create(folder: str, name: str, flags: int) -> int:
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    return open_regular(os.path.join(folder, file_name(name)), os.O_CREAT | flags)


def _load(path: str) -> dict[str, Any]:
    return _parse(_lines(path)[-1])


def _rows(path: str) -> list[dict[str, Any]]:
    return [_parse(line) for line in _lines(path) if line]


def _lines(path: str) -> list[bytes]:
    try:
        return read_bytes(path).split(b"\n")
    except OSError:
        return [b""]


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line)) if line else {}
    except (ValueError, TypeError):
        return {}


@lru_cache(maxsize=256)
def file_name(name: str) -> str:
    """Names come from events, so none is trusted as a path."""
    readable = "".join(letter for letter in name[:80] if letter.isascii() and (letter.isalnum() or letter in "-_"))
    return f"{readable}-{crc32(ascii(name).encode()):08x}"
