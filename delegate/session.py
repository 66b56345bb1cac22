"""Pass state between `delegate` and its hook in a Claude Code session. The hook can afford to import this."""

import os
import time
from collections.abc import Collection
from typing import Literal, TypedDict, cast

from audit.journal import Journal, open_journal
from common.files import reading
from common.state_files import digest

Consent = Literal["parallel", "budget", "secrets", "init", "settle"]
Purpose = Literal["delegation", "evaluation"]  # a call is to be shown to the user, or its answer evaluated


class Announcement(TypedDict):
    """A call that has ended. It may have run in the background, with its output cut."""

    id: str
    lines: list[str]  # for the user, with no mission, answer or vendor's text
    is_answered: bool
    language: str
    whole_text: str  # the file that contains a long answer, or ""


class Objection(TypedDict):
    """The reason that a call needs consent. The consent then covers no more than this."""

    text: str
    names: list[str]  # the files with a credential, or the models of a comparison
    krw: float


Objections = dict[Consent, Objection]
Agreement = dict[Consent, Objection | None]  # None where the user agreed without hearing the particulars


CONFIRMABLE: tuple[Consent, ...] = ("parallel", "budget", "secrets")

_TYPED_IN_THE_CLIENT = "AGENT_MODEL_GUARD_TYPED"
_OBJECTION_SECONDS = 3600


def current_session() -> str:
    """Return the ID of the session whose command this is, or "" in the user's own terminal."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def has_the_clients_environment() -> bool:
    """Return whether Claude Code started us, and so a project's settings may have set our variables."""
    return bool(current_session() or os.environ.get(_TYPED_IN_THE_CLIENT))


def act_as_user() -> None:
    """Treat this process as the user's own terminal, for a command that they typed inside Claude Code."""
    os.environ.pop("CLAUDE_CODE_SESSION_ID", None)
    os.environ[_TYPED_IN_THE_CLIENT] = "1"


def announce(call: Announcement) -> None:
    if session_id := current_session():
        open_journal(session_id).append("delegation", call["id"], {"call": call})


def take_announcements(session_id: str, purpose: Purpose) -> list[Announcement]:
    """Return the calls that have not been taken for this purpose yet."""
    journal = open_journal(session_id)
    calls = [cast(Announcement, journal.last("delegation", key).get("call")) for key in journal.keys("delegation")]
    wanted = (call for call in calls if call and (purpose == "delegation" or call["is_answered"]))
    return [call for call in wanted if _take(journal, f"{purpose} {call['id']}")]


def leave_objections(objections: Objections) -> None:
    """Save the objections for the hook's next question, or for the user's next try in their terminal."""
    _journal_of(current_session()).append("objections", "", {"time": time.time(), "objections": objections})


def last_objections(session_id: str) -> Objections:
    note = _journal_of(session_id).last("objections")
    objections: Objections = note["objections"] if note and time.time() - note["time"] < _OBJECTION_SECONDS else {}
    return objections


def record_question(session_id: str, asked: Agreement, *, tool_use_id: str, number: int, transcript: str) -> None:
    """Record that the hook is asking the user about the `number`th run of `delegate` in a tool call."""
    question = {"asked": asked, "tool_use_id": tool_use_id, "transcript": transcript}
    open_journal(session_id).append("question", f"{tool_use_id} {number}", question)


def take_agreement(consents: Collection[Consent]) -> Agreement:
    """Return what the user agreed to, which is all of these consents or none.

    In a session that takes a question of the hook's, each good for one run. So a hook that timed out, is not wired for
    this tool, or could not see into a script lets nothing through.
    """
    if not consents:
        return {}
    if not (session_id := current_session()):
        named = last_objections("").get("secrets")
        return {consent: named if consent == "secrets" else None for consent in consents}
    journal = open_journal(session_id)
    for key in journal.keys("question"):
        question = journal.last("question", key)
        asked: Agreement = question.get("asked", {})
        if asked.keys() == set(consents) and _take(journal, f"question {key}") and not _was_declined(question):
            return asked
    return {}


def _take(journal: Journal, key: str) -> bool:
    """Return True for exactly one process, and for none on a full disk, where it could be taken again and again."""
    return journal.claim("taken", key) and not journal.error


def _journal_of(session_id: str) -> Journal:
    """Return a session's journal. In a terminal, the working folder takes the place of the session."""
    return open_journal(session_id or f"terminal {digest(os.getcwd())}")


def _was_declined(question: dict[str, str]) -> bool:
    """Return whether the user declined. No hook is told, but the tool call then ends in an error."""
    call = f'"tool_use_id":"{question["tool_use_id"]}"'.encode()
    try:
        with reading(question["transcript"]) as transcript:
            return any(call in line and b'"is_error":true' in line for line in transcript)
    except OSError:  # not written yet, or switched off
        return False
