"""What separate processes remember about one Claude Code session. Each note is a small file."""

from __future__ import annotations

import json
import os
import time
from zlib import crc32

from resolver.files import read_bytes, replace
from resolver.places import cache_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT_SECONDS = 30 * 24 * 3600  # as long as Claude Code keeps a session to resume


class SessionNotes:
    """Notes never raise: one that cannot be kept is only forgotten."""

    def __init__(self, session_id: str, spare_folder: str = "") -> None:
        self._tops = [os.path.join(top, "sessions") for top in (cache_folder(), spare_folder) if top]
        self._folders = [os.path.join(top, _file_name(session_id)) for top in self._tops]

    def read(self, name: str) -> dict[str, Any]:
        return next(filter(None, (_load(os.path.join(folder, _file_name(name))) for folder in self._folders)), {})

    def read_all(self, prefix: str) -> list[dict[str, Any]]:
        """The notes whose names start with a plain word, in the order of their names."""
        entries = (entry for folder in filter(os.path.isdir, self._folders) for entry in os.scandir(folder))
        paths = sorted(entry.path for entry in entries if entry.name.startswith(prefix) and "." not in entry.name)
        return list(filter(None, map(_load, paths)))

    def write(self, name: str, note: dict[str, Any]) -> None:
        for folder in self._folders:
            try:
                return replace(os.path.join(folder, _file_name(name)), json.dumps(note).encode(), 0o600)
            except OSError:
                continue
        return None

    def first_time(self, name: str) -> bool:
        """True for exactly one of the processes that ask."""
        for folder in self._folders:
            path = os.path.join(folder, _file_name(name))
            try:
                os.makedirs(folder, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            except OSError:
                if os.path.exists(path):
                    return False
            else:
                break
        return True

    def forget_old_sessions(self) -> None:
        for top in filter(os.path.isdir, self._tops):
            for session in os.scandir(top):
                if session.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    from shutil import rmtree

                    rmtree(session.path, ignore_errors=True)


def _load(path: str) -> dict[str, Any]:
    try:
        return dict(json.loads(read_bytes(path)))
    except (OSError, ValueError, TypeError):
        return {}


def _file_name(name: str) -> str:
    """Names come from events, so none is trusted as a path."""
    readable = "".join(letter for letter in name[:80] if letter.isascii() and (letter.isalnum() or letter in "-_"))
    return f"{readable}-{crc32(ascii(name).encode()):08x}"
