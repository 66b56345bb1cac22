"""A private copy of each config file as it last was sound. It is the file's own text, so that any release reads it."""

from __future__ import annotations

import json
import os
from zlib import crc32

from claude_code.project import claude_folder
from common.files import read_bytes, replace

_VERSION = 1


def read_copy(path: str) -> bytes | None:
    try:
        header, _, content = read_bytes(_copy_path(path)).partition(b"\n")
    except OSError:
        return None
    return content if header == _header(path, content) else None


def keep_copy(path: str, content: bytes | None) -> None:
    """None drops the copy: a file that was removed must not come back with its successor's first slip."""
    if read_copy(path) == content:
        return
    try:
        if content is None:
            os.unlink(_copy_path(path))
        else:
            replace(_copy_path(path), b"%s\n%s" % (_header(path, content), content), 0o600)
    except OSError:  # the file is sound, and holds without a copy
        pass


def fingerprints(paths: list[str]) -> list[int | None]:
    """Changes whenever a copy of one of these files does."""
    return [None if content is None else crc32(content) for content in map(read_copy, paths)]


def _header(path: str, content: bytes) -> bytes:
    return json.dumps({"v": _VERSION, "path": path, "crc32": crc32(content)}).encode()


def _copy_path(path: str) -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "last-sound", f"{crc32(os.fsencode(path)):08x}")
