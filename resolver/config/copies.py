"""Store a private copy of each config file's last valid version, as its own text, so that any release can read it."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

from common.files import read_bytes, replace
from resolver.config.locations import copy_path

_VERSION = 1


def read_copy(path: str) -> bytes | None:
    try:
        header, _, content = read_bytes(copy_path(path)).partition(b"\n")
    except OSError:
        return None
    return content if header == _header(path, content) else None


def keep_copy(path: str, content: bytes | None) -> None:
    """Save a file's copy, or delete it for None, so that a removed file does not return at the next typo."""
    if read_copy(path) == content:
        return
    try:
        if content is None:
            os.unlink(copy_path(path))
        else:
            replace(copy_path(path), b"%s\n%s" % (_header(path, content), content), 0o600)
    except OSError:  # the file is valid, and works without a copy
        pass


def prune_copies(folders: Sequence[str] = ()) -> None:
    """Remove the copies of deleted files, and those under `folders` that are identical to their files."""
    folder = os.path.dirname(copy_path(""))
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        with suppress(OSError, ValueError, LookupError, TypeError):
            header, _, content = read_bytes(os.path.join(folder, name)).partition(b"\n")
            path = json.loads(header)["path"]
            is_chosen = any(path.startswith(os.path.join(each, "")) for each in folders)
            if not os.path.lexists(path) or (is_chosen and read_bytes(path) == content):
                os.unlink(os.path.join(folder, name))


def _header(path: str, content: bytes) -> bytes:
    return json.dumps({"v": _VERSION, "path": path, "crc32": crc32(content)}).encode()
