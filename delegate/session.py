"""What `delegate` and its hook tell each other inside a Claude Code session. Light enough for the hook."""

from __future__ import annotations

import os

from common.files import reading
from common.session_notes import SessionNotes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Literal, TypedDict

    Consent = Literal["parallel", "budget", "secrets", "init", "settle"]
    Purpose = Literal["delegation", "evaluation"]  # a call is to be shown to the person, or its answer evaluated

    class Announcement(TypedDict):
        """A call that has ended. It may have run in the background, with its output cut."""

        id: str
        lines: list[str]  # for the person, with no mission, answer or vendor's text
        is_answered: bool
        language: str
        whole_text: str  # the file that holds a long answer, or ""


CONFIRMABLE: tuple[Consent, ...] = ("parallel", "budget", "secrets")


def current_session() -> str:
    """The ID of the session whose command this is, or "" in the person's own terminal."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def announce(call: Announcement) -> None:
    if session_id := current_session():
        notes = SessionNotes(session_id)
        notes.write(f"delegation-{call['id']}", call)
        if call["is_answered"]:
            notes.write(f"evaluation-{call['id']}", call)


def take_announcements(session_id: str, purpose: Purpose) -> list[Announcement]:
    """Each comes once. Taking one deletes it, which works on a full disk too."""
    notes = SessionNotes(session_id)
    taken = [note for note in notes.read_all(f"{purpose}-") if notes.remove(f"{purpose}-{note['id']}")]
    return [{"whole_text": "", **note} for note in taken]  # type: ignore[typeddict-item]


def record_question(
    session_id: str, consents: Collection[Consent], *, tool_use_id: str, number: int, transcript: str
) -> None:
    """The hook's word that the person is being asked about the `number`th run of `delegate` in a tool call."""
    name = f"question-{tool_use_id}-{number}"
    question = {"name": name, "consents": sorted(consents), "tool_use_id": tool_use_id, "transcript": transcript}
    SessionNotes(session_id).write(name, question)


def take_consent(consents: Collection[Consent]) -> bool:
    """Whether the person agreed to these. In a session that takes a question of the hook's, each good for one run.

    So a hook that timed out, is not wired for this tool, or could not see into a script lets nothing through.
    """
    if not consents or not (session_id := current_session()):
        return True
    notes = SessionNotes(session_id)
    for question in notes.read_all("question-"):
        is_about_this = question["consents"] == sorted(consents)
        if is_about_this and notes.remove(question["name"]) and not _was_declined(question):
            return True
    return False


def _was_declined(question: dict[str, str]) -> bool:
    """No hook hears the person say no, but the tool call then ends in an error."""
    call = f'"tool_use_id":"{question["tool_use_id"]}"'.encode()
    try:
        with reading(question["transcript"]) as transcript:
            return any(call in line and b'"is_error":true' in line for line in transcript)
    except OSError:  # not written yet, or switched off
        return False
