"""Find the files that a report reads, and whose they are."""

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
    """Return the file itself, a project's logs, or a folder's logs and exports, but never an enclosing project's."""
    if not os.path.lexists(path):
        raise UserError(f"{path} does not exist. Give a project's folder, a log or an export.")
    if not os.path.isdir(path):
        return [path]
    if os.path.exists(os.path.join(path, ".git")):  # a worktree's logs are in its main checkout
        return logs_of(Project(path))
    if os.path.isdir(os.path.join(path, ".moai")):
        return _logs_in(os.path.join(path, ".moai", "logs"))
    return list(filter(_contains_rows, (os.path.join(path, name) for name in sorted(os.listdir(path)))))


def _contains_rows(path: str) -> bool:
    """Return whether a file contains our rows. An export can have any name, so its start is checked."""
    if path.lower().endswith((".jsonl", ".csv")):
        return not path.endswith(guard_logs.ERRORS)
    return not path.endswith(".tmp") and is_export(path)  # a draft is still being written


def is_export(path: str) -> bool:
    """Return whether a file starts as we write an export."""
    with suppress(OSError):
        return read_bytes(path, len(_START_OF_AN_EXPORT)) == _START_OF_AN_EXPORT
    return False


def project_of(path: str) -> Project | None:
    """Return the project that a path names, or whose logs it names."""
    if any(os.path.exists(os.path.join(path, sign)) for sign in (".git", ".moai")):
        return Project(path)
    folder = _project_folder(os.path.join(path, guard_logs.SPAWNS) if os.path.isdir(path) else path)
    return Project(folder) if folder else None


def is_whole_project(path: str) -> bool:
    """Return whether a path names a project, and not one of its logs or a copy of another's inside it."""
    project = project_of(path)
    return (
        os.path.isdir(path) and project is not None and list(map(os.path.abspath, files_at(path))) == logs_of(project)
    )


def _project_folder(path: str) -> str:
    """Return the folder of the project that a log is in, or "" for a file anywhere else."""
    folder = os.path.dirname(os.path.abspath(path))
    return folder.removesuffix(_LOG_FOLDER) if folder.endswith(_LOG_FOLDER) else ""


def project_name(path: str) -> str:
    """Return the name of the project that a log is in, or else of its folder."""
    return display_name(os.path.basename(_project_folder(path) or os.path.dirname(path)))


def _logs_in(folder: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in (guard_logs.SPAWNS, guard_logs.RUNS))
    return list(filter(os.path.lexists, paths))
