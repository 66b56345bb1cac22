"""Finding the sessions in Claude Code's folder and in the store, and the project that each belongs to."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from unicodedata import normalize

from audit.history import Gaps
from audit.sources.projects import Projects
from audit.store.places import Place
from claude_code.project import Project
from claude_code.transcript_paths import agent_transcripts, projects_folder, session_of
from claude_code.transcripts import starting_folder


class Session(NamedTuple):
    transcripts: list[str]  # its own first, and then its agents'. Some may be only in the store
    place: Place  # with only its folder, until the session is stored
    project: Project


def find_sessions(projects: Projects, stored: Mapping[str, Place], gaps: Gaps) -> Iterator[Session]:
    """Those of the wanted projects, in an order that does not depend on which files still exist.

    `stored` is by a transcript's path. A folder's name encodes a path lossily (all Hangul names of one length are
    alike), so the rows decide.
    """
    stored_by_session: dict[str, set[str]] = {}
    for path in stored:
        stored_by_session.setdefault(session_of(path), set()).add(path)
    for path in sorted({*sessions_on_disk(gaps), *stored_by_session}):
        in_store = stored_by_session.get(path, set())
        place = place_of_session(path, sorted(in_store), stored)
        folder = os.path.dirname(path)
        if not place.folder and os.path.basename(folder) == _encoded(projects.here.main):
            project = projects.here
        else:
            project = projects.at(place.project or place.folder or folder)
        if projects.is_wanted(project):
            yield Session(transcripts_of(path, in_store), place, project)


def transcripts_of(session: str, stored: set[str]) -> list[str]:
    own = [session] if session in stored or os.path.lexists(session) else []
    return own + sorted(stored.union(agent_transcripts(session).values()) - {session})


def place_of_session(session: str, stored_paths: list[str], stored: Mapping[str, Place]) -> Place:
    """A session's own path sorts before its agents', whose working folder may be another."""
    if place := next((stored[path] for path in stored_paths if stored[path].folder), None):
        return place
    folder = starting_folder(session)
    return Place(folder or next(filter(None, map(starting_folder, transcripts_of(session, set()))), ""))


def sessions_on_disk(gaps: Gaps) -> Iterator[str]:
    """Where each session's transcript is, or would be: its agents' folder may be all that is left."""
    for folder in _entries(projects_folder(), gaps):
        if folder.is_dir():
            entries = (
                entry for entry in _entries(folder.path, gaps) if entry.name.endswith(".jsonl") or entry.is_dir()
            )
            yield from (entry.path.removesuffix(".jsonl") + ".jsonl" for entry in entries)


def _entries(folder: str, gaps: Gaps) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        gaps.unreadable[folder] = error.strerror or "cannot be listed"
        return []


def _encoded(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", normalize("NFC", path))
