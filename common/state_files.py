"""Name and expire the files that are stored for a session. Hooks can afford to import this."""

from __future__ import annotations

import os
import time
from functools import lru_cache
from zlib import crc32

_KEPT_SECONDS = 30 * 24 * 3600  # as long as Claude Code keeps a session to resume


@lru_cache(maxsize=256)
def file_name(name: str) -> str:
    """Return a safe file name. Names come from events, so none is trusted as a path."""
    readable = "".join(letter for letter in name[:80] if letter.isascii() and (letter.isalnum() or letter in "-_"))
    return f"{readable}-{digest(name)}"


def digest(text: str) -> str:
    """Return a short stand-in for a text that must be recognized again, but not stored."""
    return f"{crc32(ascii(text).encode()):08x}"


def remove_expired(folder: str) -> None:
    """Remove each file or folder in a folder that is older than any session that can be resumed."""
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        try:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                from shutil import rmtree

                (rmtree if entry.is_dir() else os.unlink)(entry.path)
        except OSError:  # another session has just removed it
            continue
