"""Which files a report reads, and whose they are."""

import os
from contextlib import suppress

from audit import guard_logs
from audit.store.places import display_name
from claude_code.project import Project
from common.errors import UserError
from common.files import read_bytes

_LOG_FOLDER = os.path.join(os.sep, ".moai", "logs")
_START_OF_AN_EXPORT = b'{"kind":"'


def logs_of(project: Project) -> list[str]:
    return _logs_in(guard_logs.log_folder(project))


def files_at(path: str) -> list[str]:
    """A file itself, a project's logs, or the logs and exports in a folder. Never those of a project around it."""
    if not os.path.lexists(path):
        raise UserError(f"{path} does not exist. Give a project's folder, a log or an export.")
    if not os.path.isdir(path):
        return [path]
    if os.path.exists(os.path.join(path, ".git")):  # a worktree's logs are in its main checkout
        return logs_of(Project(path))
    if os.path.isdir(os.path.join(path, ".moai")):
        return _logs_in(os.path.join(path, ".moai", "logs"))
    return list(filter(_holds_rows, (os.path.join(path, name) for name in sorted(os.listdir(path)))))


def _holds_rows(path: str) -> bool:
    """An export may have been given any name, and is then known by its start."""
    if path.lower().endswith((".jsonl", ".csv")):
        return not path.endswith(guard_logs.ERRORS)
    return not path.endswith(".tmp") and is_export(path)  # a draft is still being written


def is_export(path: str) -> bool:
    """Return whether a file starts as we write an export."""
    with suppress(OSError):
        return read_bytes(path, len(_START_OF_AN_EXPORT)) == _START_OF_AN_EXPORT
    return False


def project_of(path: str) -> Project | None:
    """The project that a path names, or whose logs it names."""
    if any(os.path.exists(os.path.join(path, sign)) for sign in (".git", ".moai")):
        return Project(path)
    folder = _project_folder(os.path.join(path, guard_logs.SPAWNS) if os.path.isdir(path) else path)
    return Project(folder) if folder else None


def is_whole_project(path: str) -> bool:
    """And not one of its logs, or a copy of another's that lies within it."""
    project = project_of(path)
    return (
        os.path.isdir(path) and project is not None and list(map(os.path.abspath, files_at(path))) == logs_of(project)
    )


def _project_folder(path: str) -> str:
    """Of the project that a log lies in, or "" for a file that lies anywhere else."""
    folder = os.path.dirname(os.path.abspath(path))
    return folder.removesuffix(_LOG_FOLDER) if folder.endswith(_LOG_FOLDER) else ""


def project_name(path: str) -> str:
    """Of the project that a log lies in, or else of its folder."""
    return display_name(os.path.basename(_project_folder(path) or os.path.dirname(path)))


def _logs_in(folder: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in (guard_logs.SPAWNS, guard_logs.RUNS))
    return list(filter(os.path.lexists, paths))
