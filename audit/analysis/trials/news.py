"""Verdicts that wait to be told, since a session that is ending can show nothing. Light enough for hooks."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING
from zlib import crc32

from claude_code.names import agent_key
from claude_code.project import claude_folder
from common import files

if TYPE_CHECKING:
    from resolver.policy_data import Trial


_VERDICTS = ("cheaper", "dearer", "worse")


def post(trial: Trial, verdict: str, message: str) -> None:
    """Does nothing if that verdict was told."""
    path = _path(trial, verdict)
    if not os.path.exists(f"{path}.told"):
        files.replace(path, message.encode(errors="replace"))


def take(trial: Trial) -> Iterator[str]:
    """Of two sessions that start at once, only one can rename a file."""
    for verdict in _VERDICTS:
        path = _path(trial, verdict)
        with suppress(FileNotFoundError):
            os.rename(path, f"{path}.told")
            yield files.read_bytes(f"{path}.told").decode(errors="replace")


def _path(trial: Trial, verdict: str) -> str:
    name = crc32(ascii((agent_key(trial["agent"]), trial["id"])).encode())
    return os.path.join(claude_folder(), "agent-model-guard", "verdicts", f"{name:08x}-{verdict}")
