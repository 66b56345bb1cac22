"""Locate the store, and report its known problems. Hooks can afford to import this."""

import os
from contextlib import suppress
from typing import NamedTuple

from claude_code.project import claude_folder
from common.files import read_bytes, replace


class StoreProblem(NamedTuple):
    """The reason that the store cannot be used, and its fix."""

    cause: str
    fix: str = "Check its permissions and the disk, or pass --no-store"

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}"


def store_path() -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "usage.sqlite3")


def leave_problem(path: str, problem: StoreProblem | None) -> None:
    """Leave a problem for the next session to show, or withdraw it. A session that is ending can show nothing."""
    with suppress(OSError):
        if problem:
            replace(f"{path}.problem", "\n".join(problem).encode(), 0o600)
        else:
            os.unlink(f"{path}.problem")


def known_problem(path: str) -> StoreProblem | None:
    """Return the problem that was left, or one with permissions, which can prevent leaving any."""
    if any(os.path.exists(each) and not os.access(each, os.W_OK) for each in (path, os.path.dirname(path))):
        return StoreProblem("it is read-only", "Check its permissions")
    with suppress(OSError):
        if text := read_bytes(f"{path}.problem", 1000).decode(errors="replace"):
            return StoreProblem(*text.split("\n", 1))
    return None
