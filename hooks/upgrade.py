"""Read what release 0.3 kept for a session, which had no journal. Those files expire after 30 days."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from audit.journal import JournalRow, parse_row, state_folder
from common.cache import cache_folder
from common.files import read_bytes
from common.state_files import file_name, remove_expired

if TYPE_CHECKING:
    from claude_code.project import Project


def old_spending(session_id: str) -> list[JournalRow]:
    return _read(os.path.join(state_folder("spending"), f"session-{file_name(session_id)}.jsonl"))


def old_evidence(project: Project, session_id: str) -> list[JournalRow]:
    return _read(os.path.join(_evidence_folder(project), f"{file_name(session_id)}.jsonl"))


def last_old_evidence(project: Project) -> list[JournalRow]:
    paths = _paths_in(_evidence_folder(project))
    return _read(max(paths, key=os.path.getmtime)) if paths else []


def old_spawn_facts(session_id: str) -> list[JournalRow]:
    """Return the facts of each spawn, without which a resumed session would log its runs again with no trial arm."""
    folder = os.path.join(cache_folder(), "sessions", file_name(session_id))
    paths = (path for path in _paths_in(folder) if os.path.basename(path).startswith("spawn"))
    merged = ({name: fact for row in _read(path, version=None) for name, fact in row.items()} for path in paths)
    return [facts for facts in merged if "key" in facts]


def remove_expired_files() -> None:
    remove_expired(os.path.join(cache_folder(), "sessions"))
    remove_expired(state_folder("evidence"))


def _evidence_folder(project: Project) -> str:
    return os.path.join(state_folder("evidence"), file_name(project.main))


def _paths_in(folder: str) -> list[str]:
    return [entry.path for entry in os.scandir(folder)] if os.path.isdir(folder) else []


def _read(path: str, version: int | None = 1) -> list[JournalRow]:
    try:
        return [row for line in read_bytes(path).splitlines() if (row := parse_row(line, version))]
    except OSError:
        return []
