"""How `delegate` tells its hook about a call, which may have run in the background with its output cut."""

from __future__ import annotations

import os

from common.session_notes import SessionNotes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PREFIX = "delegation-"


def announce(call_id: str, lines: list[str], *, is_answered: bool, language: str) -> None:
    """`lines` are for the person, and hold no mission, answer or vendor's text."""
    if session_id := os.environ.get("CLAUDE_CODE_SESSION_ID"):
        note = {"id": call_id, "lines": lines, "is_answered": is_answered, "language": language}
        SessionNotes(session_id).write(_PREFIX + call_id, note)


def take_new(session_id: str, purpose: str) -> list[dict[str, Any]]:
    """The session's calls that have not been taken for this purpose before."""
    notes = SessionNotes(session_id)
    return [note for note in notes.read_all(_PREFIX) if notes.first_time(f"{purpose} {note['id']}")]
