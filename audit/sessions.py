"""Finding the transcripts in Claude Code's folder, and the project that each belongs to."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import orjson

from audit.records import Gaps
from claude_code.project import Project, claude_folder
from claude_code.transcript_paths import agent_transcripts
from common.files import reading

_LINES_TO_A_FOLDER = 200


@dataclass(frozen=True)
class TranscriptFile:
    path: str
    size: int
    project: Project


def projects_folder() -> str:
    return os.path.join(claude_folder(), "projects")


def find_transcripts(here: Project, gaps: Gaps, *, all_projects: bool) -> Iterator[TranscriptFile]:
    """A folder's name encodes a path lossily (all Hangul names of one length are alike), so the rows decide."""
    project_at = cache(Project)
    for folder in _entries(projects_folder(), gaps):
        names = _entries(folder, gaps) if os.path.isdir(folder) else []
        for session in dict.fromkeys(f"{name.removesuffix('.jsonl')}.jsonl" for name in names):
            paths = list(filter(os.path.lexists, (session, *sorted(agent_transcripts(session).values()))))
            if start := next(filter(None, map(_starting_folder, paths)), ""):
                project = project_at(start)
            else:
                project = here if os.path.basename(folder) == _encode(here.main) else project_at(folder)
            if all_projects or project.main == here.main:
                yield from (TranscriptFile(path, _size(path), project) for path in paths)


def _entries(folder: str, gaps: Gaps) -> list[str]:
    try:
        return sorted(entry.path for entry in os.scandir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        gaps.unreadable[folder] = error.strerror or "cannot be listed"
        return []


def _starting_folder(path: str) -> str:
    try:
        with reading(path) as file:
            return next(filter(None, map(_cwd, islice(file, _LINES_TO_A_FOLDER))), "")
    except OSError:  # named later, when it is read
        return ""


def _cwd(line: bytes) -> str:
    try:
        cwd = orjson.loads(line)["cwd"]
    except (ValueError, LookupError, TypeError):
        return ""
    return cwd if isinstance(cwd, str) and "\0" not in cwd else ""


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _encode(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)
