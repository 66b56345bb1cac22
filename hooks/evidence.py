"""What was seen of the guard at work in each session: which client ran, whether the mod loaded, and each lapse."""

from __future__ import annotations

import json
import os

from claude_code.project import claude_folder
from common.files import read_bytes
from common.jsonl import append_row, timestamp
from common.named_tuple import NamedTuple
from common.session_notes import file_name, forget_old

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from claude_code.project import Project
    from hooks.session import Session

    State = Literal["served", "lapsed", "no mod"]

FORMAT_VERSION = 1
# The mod sets these for the session's hooks. A `claude` that is started from the session has another ID.
SERVED_VARIABLE = "AGENT_MODEL_GUARD_SERVED"  # the session's ID, while the server answers
LAPSE_VARIABLE = "AGENT_MODEL_GUARD_LAPSE"  # the session's ID and the time of the lapse, while it does not
_CLIENT_NOTE = "client"


class Observation(NamedTuple):
    state: State
    client: str  # Claude Code's version, where the witness knows it
    timestamp: str


def is_served(session_id: str) -> bool:
    return os.environ.get(SERVED_VARIABLE) == session_id


def note_client_process(session: Session) -> None:
    """Call it in the server, which is the client's child."""
    session.notes.write(_CLIENT_NOTE, {"pid": str(os.getppid())})


def is_served_unseen(session: Session) -> bool:
    """A managed hook gets no variable that a user's mod has set. But it can see that its own client had a server."""
    if SERVED_VARIABLE in os.environ or LAPSE_VARIABLE in os.environ:
        return False
    return bool(session.notes.read(_CLIENT_NOTE).get("pid") == os.environ.get("CLAUDE_PID", ""))


def current_lapse(session_id: str) -> str:
    """What the mod calls the lapse that the session is in, or ""."""
    lapse = os.environ.get(LAPSE_VARIABLE, "")
    return lapse if lapse.partition(" ")[0] == session_id else ""


def note(session: Session, state: State, client: str = "") -> None:
    path = evidence_path(session.project, session.session_id)
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        append_row(path, {"v": FORMAT_VERSION, **Observation(state, client, timestamp())._asdict()})
    except OSError as fault:
        session.record_exception(fault)


def note_lapse(session: Session, lapse: str) -> None:
    """Once, though a hook may see the lapse first and the server hear of it afterwards."""
    if session.notes.first_time(f"lapse {lapse}"):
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
