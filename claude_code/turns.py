"""Find the user's turn: everything from one of their prompts to the next. Hooks can afford to import this.

The client begins a turn of its own, with a new prompt ID, whenever a background agent reports. That is not the user's.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from common.files import reading

_NOT_THE_USERS = ("<task-notification>", "<teammate-message", "<system-reminder>", "Stop hook feedback")
_BLOCK_BYTES = 1 << 18


def is_users_prompt(row: dict[str, Any]) -> bool:
    """Return whether the user wrote a transcript row of the type "user", which is not a tool result."""
    content = row["message"]["content"]
    text = content if isinstance(content, str) else content[0].get("text", "")
    return not (row.get("isMeta") or row.get("isCompactSummary") or text.lstrip().startswith(_NOT_THE_USERS))


def current_turn(path: str) -> str:
    """Return the ID of the user's last prompt in a main transcript, or "". Only the last turn is read."""
    with suppress(OSError), reading(path) as file:
        end, rest = file.seek(0, os.SEEK_END), b""
        while end:
            start = file.seek(max(end - max(_BLOCK_BYTES, len(rest)), 0))
            lines = (file.read(end - start) + rest).split(b"\n")
            end, rest = start, lines.pop(0) if start else b""
            if found := next(filter(None, map(_prompt_id, reversed(lines))), ""):
                return found
    return ""


def _prompt_id(line: bytes) -> str:
    if b'"user"' in line and b'"tool_result"' not in line:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            row = json.loads(line)
            if row["type"] == "user" and not row.get("isSidechain") and is_users_prompt(row):
                return str(row["uuid"])
    return ""
