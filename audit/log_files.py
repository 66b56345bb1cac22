"""Which files a report reads."""

import os
from pathlib import Path

from audit import guard_logs
from claude_code.project import Project
from common.errors import UserError


def logs_in(folder: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in (guard_logs.SPAWNS, guard_logs.RUNS))
    return list(filter(os.path.lexists, paths))


def files_at(path: str) -> list[str]:
    """A file itself, a project's logs, or the logs and exports in a folder. Never those of a project around it."""
    if not os.path.lexists(path):
        raise UserError(f"{path} does not exist. Give a project's folder, a log or an export.")
    folder = Path(path)
    if not folder.is_dir():
        return [path]
    if (folder / ".git").exists():  # a worktree's logs are in its main checkout
        return logs_in(guard_logs.log_folder(Project(path)))
    if (folder / ".moai").is_dir():
        return logs_in(str(folder / ".moai" / "logs"))
    found = sorted(str(file) for file in folder.iterdir() if file.suffix.lower() in (".jsonl", ".csv"))
    return [file for file in found if not file.endswith(guard_logs.ERRORS)]


def project_name(path: str) -> str:
    """Of the project that a log lies in, or else of its folder."""
    folders = Path(path).parents
    return folders[2].name if folders[0].parts[-2:] == (".moai", "logs") else folders[0].name
