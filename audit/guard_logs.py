"""Locate and write the guard's three logs in a project."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Mapping
from typing import TYPE_CHECKING

from common.jsonl import append_row, timestamp

if TYPE_CHECKING:
    from claude_code.project import Project


FORMAT_VERSION = 1
SPAWNS = "agent-model-audit.jsonl"
RUNS = "agent-model-runs.jsonl"
ERRORS = "agent-model-errors.jsonl"
MAIN_AGENT = "(main)"  # in place of an agent's name, in a row about the main conversation


def log_folder(project: Project) -> str:
    return os.path.join(project.main, ".moai", "logs")


def write_row(project: Project, log: str, row: Mapping[str, object]) -> None:
    append_stamped(os.path.join(prepare_folder(project), log), row)


def append_stamped(path: str, row: Mapping[str, object]) -> None:
    append_row(path, {"timestamp": timestamp(), **row, "v": FORMAT_VERSION})


def is_plain(project: Project) -> bool:
    """Return whether neither log folder is a symlink, which a cloned repository could point anywhere."""
    folder = log_folder(project)
    return not os.path.islink(folder) and not os.path.islink(os.path.dirname(folder))


def prepare_folder(project: Project) -> str:
    """Create the log folder if needed, keep it out of git, and return its path."""
    folder = log_folder(project)
    if not is_plain(project):
        raise OSError(errno.ELOOP, "A log folder must not be a symlink", folder)
    ignore_file = os.path.join(folder, ".gitignore")
    if _is_missing_or_empty(ignore_file):
        os.makedirs(folder, exist_ok=True)
        with open(ignore_file, "wb") as file:
            file.write(b"*\n")
    return folder


def _is_missing_or_empty(path: str) -> bool:
    """Return whether a file is missing, or empty as a full disk leaves it."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return True
    return stat.S_ISREG(status.st_mode) and status.st_size == 0
