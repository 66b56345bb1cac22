"""Record what was observed in each session: which client ran, whether the mod loaded, and each outage."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal, NamedTuple

from audit.journal import Journal, JournalRow, journal_paths, open_journal
from hooks import upgrade

if TYPE_CHECKING:
    from claude_code.project import Project
    from hooks.session import Session


ModState = Literal["served", "lapsed", "no mod"]


class Observation(NamedTuple):
    state: ModState
    client: str  # Claude Code's version, where it is known
    timestamp: str


def note(session: Session, state: ModState, client: str = "") -> None:
    session.journal.append("mod", "", {"state": state, "client": client})
    if session.journal.error:
        session.record_exception(session.journal.error)


def note_outage(session: Session, outage: str) -> None:
    """Record an outage once, though a hook may see it first and the server hear of it afterwards."""
    if session.first_time(f"outage {outage}"):
        note(session, "lapsed")
        session.record_error("no answer in time", "the mod")


def observations(project: Project, session_id: str) -> list[Observation]:
    return _observations(upgrade.old_evidence(project, session_id) + open_journal(session_id).rows("mod"))


def last_session(project: Project) -> str:
    """Return the ID of the project's most recently active session with an observation, or ""."""
    for journal in map(Journal, sorted(journal_paths(), key=os.path.getmtime, reverse=True)):
        start = journal.last("session")
        if start.get("project") == project.main and journal.last("mod"):
            return str(start["session_id"])
    return ""


def last_observations(project: Project) -> list[Observation]:
    session_id = last_session(project)
    return observations(project, session_id) if session_id else _observations(upgrade.last_old_evidence(project))


def _observations(rows: list[JournalRow]) -> list[Observation]:
    complete = (row for row in rows if row.keys() >= set(Observation._fields))
    return [Observation(row["state"], str(row["client"]), str(row["timestamp"])) for row in complete]
