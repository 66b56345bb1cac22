"""Finding the transcripts in Claude Code's folder and in the store, and the project that each belongs to."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from unicodedata import normalize

from audit.history import Gaps
from claude_code.project import Project
from claude_code.transcript_paths import agent_transcripts, projects_folder, session_of


def find_transcripts(
    here: Project,
    wanted: Iterable[Project] | None,
    stored_paths: Iterable[str],
    starting_folder: Callable[[str], str],
    gaps: Gaps,
) -> Iterator[tuple[str, Project]]:
    """Those of the wanted projects, or of all, in an order that does not depend on which files still exist.

    A folder's name encodes a path lossily (all Hangul names of one length are alike), so the rows decide.
    """
    known = {_spelling(project): project for project in (here, *(wanted or ()))}
    wanted_spellings = None if wanted is None else set(map(_spelling, wanted))
    stored: dict[str, set[str]] = {}
    for path in stored_paths:
        stored.setdefault(session_of(path), set()).add(path)

    @cache
    def project_at(folder: str) -> Project:
        project = Project(_as_on_disk(folder))
        return known.setdefault(_spelling(project), project)

    @cache
    def agents_of(session: str) -> list[str]:
        return sorted(stored.get(session, set()).union(agent_transcripts(session).values()) - {session})

    for session in sorted({*_sessions_on_disk(gaps), *stored}):
        own = [session] if session in stored.get(session, ()) or os.path.lexists(session) else []
        start = next(filter(None, map(starting_folder, own)), "")
        start = start or next(filter(None, map(starting_folder, agents_of(session))), "")
        folder = os.path.dirname(session)
        project = here if not start and os.path.basename(folder) == _encoded(here.main) else project_at(start or folder)
        if wanted_spellings is None or _spelling(project) in wanted_spellings:
            yield from ((path, project) for path in own + agents_of(session))


def display_name(name: str) -> str:
    """A folder's name as text that can be stored, and that is the same however the system composes Hangul."""
    return normalize("NFC", name.encode(errors="replace").decode())


def _sessions_on_disk(gaps: Gaps) -> Iterator[str]:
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


def _as_on_disk(path: str) -> str:
    """The client records a path with its letters composed, where macOS may have stored them decomposed."""
    parent, name = os.path.split(path)
    if path.isascii() or not name or os.path.exists(path):
        return path
    spellings = [os.path.join(_as_on_disk(parent), form) for form in (name, normalize("NFD", name), display_name(name))]
    return next(filter(os.path.exists, spellings), spellings[0])


def _spelling(project: Project) -> str:
    return normalize("NFC", project.main)


def _encoded(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", normalize("NFC", path))
