"""What was seen of the guard at work in each session: which client ran, whether the mod loaded, and each outage."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Literal, NamedTuple

from claude_code.project import Project, claude_folder
from common.files import read_bytes
from common.jsonl import append_row, timestamp
from common.session_notes import file_name, forget_old

if TYPE_CHECKING:
    from hooks.session import Session


State = Literal["served", "lapsed", "no mod"]

FORMAT_VERSION = 1


class Observation(NamedTuple):
    state: State
    client: str  # Claude Code's version, where the witness knows it
    timestamp: str


def note(session: Session, state: State, client: str = "") -> None:
    path = evidence_path(session.project, session.session_id)
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        append_row(path, {"v": FORMAT_VERSION, **Observation(state, client, timestamp())._asdict()})
    except OSError as fault:
        session.record_exception(fault)


def note_outage(session: Session, outage: str) -> None:
    """Once, though a hook may see the outage first and the server hear of it afterwards."""
    if session.notes.first_time(f"outage {outage}"):
        note(session, "lapsed")
        session.record_fault("no answer in time", "the mod")


def observations(project: Project, session_id: str) -> list[Observation]:
    return _read(evidence_path(project, session_id))


def last_observations(project: Project) -> list[Observation]:
    """Those of the project's session that left the latest."""
    folder = _project_folder(project)
    paths = [entry.path for entry in os.scandir(folder)] if os.path.isdir(folder) else []
    return _read(max(paths, key=os.path.getmtime)) if paths else []


def forget_old_evidence(project: Project) -> None:
    forget_old(_project_folder(project))


def evidence_path(project: Project, session_id: str) -> str:
    return os.path.join(_project_folder(project), f"{file_name(session_id)}.jsonl")


def _project_folder(project: Project) -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "evidence", file_name(project.main))


def _read(path: str) -> list[Observation]:
    try:
        lines = read_bytes(path).splitlines()
    except OSError:
        return []
    return list(filter(None, map(_parse, lines)))


def _parse(line: bytes) -> Observation | None:
    try:
        row = json.loads(line)
        return Observation(row["state"], str(row["client"]), str(row["timestamp"]))
    except (ValueError, LookupError, TypeError):
        return None
