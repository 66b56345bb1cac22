"""The guard's three logs in a project."""

from __future__ import annotations

import errno
import os

from common.jsonl import append_row, timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from claude_code.project import Project

FORMAT_VERSION = 1
SPAWNS = "agent-model-audit.jsonl"
RUNS = "agent-model-runs.jsonl"
ERRORS = "agent-model-errors.jsonl"


def log_folder(project: Project) -> str:
    return os.path.join(project.main, ".moai", "logs")


def write_row(project: Project, log: str, row: Mapping[str, object]) -> None:
    append_stamped(os.path.join(prepare_folder(project), log), row)


def append_stamped(path: str, row: Mapping[str, object]) -> None:
    append_row(path, {"timestamp": timestamp(), **row, "v": FORMAT_VERSION})


def is_plain(project: Project) -> bool:
    """A cloned repository could aim either folder at any other, so neither may be a symlink."""
    return not any(map(os.path.islink, (os.path.dirname(log_folder(project)), log_folder(project))))


def prepare_folder(project: Project) -> str:
    if not is_plain(project):
        raise OSError(errno.ELOOP, "A log folder must not be a symlink", log_folder(project))
    ignore_file = os.path.join(log_folder(project), ".gitignore")
    if not os.path.lexists(ignore_file):
        os.makedirs(log_folder(project), exist_ok=True)
        with open(ignore_file, "wb") as file:
            file.write(b"*\n")
    return log_folder(project)
