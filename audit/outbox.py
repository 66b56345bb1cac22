"""Queue exports for the team's folder, and record which were delivered. Hooks can afford to import this.

A session's file is named for the session and a stamp of its contents. It ends in `.jsonl` while it waits, and is
replaced by an empty `.sent` file once it has arrived.
"""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress

from audit.journal import state_folder
from common.files import read_bytes, replace
from common.state_files import digest, file_name

CATCH_UP_SECONDS = 30 * 86_400
WAITING, SENT = ".jsonl", ".sent"


class Outbox:
    """One destination's outbox. A new folder or label starts an empty one, and so gets the last 30 days again."""

    def __init__(self, to: str, label: str) -> None:
        self.to, self.label = to, label
        self.folder = os.path.join(state_folder("outbox"), digest(f"{to}\n{label}"))
        self._problem = os.path.join(self.folder, "problem")

    def names(self) -> list[str]:
        return os.listdir(self.folder) if os.path.isdir(self.folder) else []

    def waiting(self) -> list[str]:
        return sorted(name for name in self.names() if name.endswith(WAITING))

    def put(self, session_id: str, stamp: str, content: bytes) -> None:
        """Add a session's rows in place of any earlier ones."""
        self.remove(session_id)
        replace(os.path.join(self.folder, entry_name(session_id, stamp) + WAITING), content, 0o600)

    def remove(self, session_id: str) -> None:
        _remove_session(self.folder, session_id, (WAITING, SENT))

    def name_in_folder(self, name: str) -> str:
        """Return a waiting file's name in the team's folder, where a session has one file whatever its stamp."""
        label = re.sub(r"\W+", "_", self.label)[:40]
        return f"{label}.{name.partition('.')[0]}.jsonl"

    def read(self, name: str) -> bytes | None:
        """Return a waiting file's rows, or None if a newer version has just replaced it."""
        with suppress(FileNotFoundError):
            return read_bytes(os.path.join(self.folder, name))
        return None

    def mark_sent(self, name: str, content: bytes) -> None:
        path = os.path.join(self.folder, name)
        if self.read(name) == content:
            with suppress(FileNotFoundError):
                os.unlink(path)
                replace(path.removesuffix(WAITING) + SENT, b"", 0o600)

    def problem(self) -> str:
        """Return why the last delivery failed, or "" if it did not."""
        with suppress(OSError):
            return read_bytes(self._problem, 1000).decode(errors="replace")
        return ""

    def set_problem(self, cause: str) -> None:
        with suppress(OSError):
            if cause:
                replace(self._problem, cause.encode(errors="replace"), 0o600)
            else:
                os.unlink(self._problem)

    def is_news(self, topic: str) -> bool:
        """Return True the first time that a topic is raised."""
        try:
            os.makedirs(self.folder, 0o700, exist_ok=True)
            open(os.path.join(self.folder, topic), "x").close()
        except OSError as error:
            return not isinstance(error, FileExistsError)
        return True

    def remove_expired(self) -> None:
        """Forget what was sent, and which problems were reported, once that is too old to come up again."""
        for name in self.names():
            with suppress(OSError):
                path = os.path.join(self.folder, name)
                if name.endswith((SENT, ".told", ".tmp")) and os.path.getmtime(path) < time.time() - CATCH_UP_SECONDS:
                    os.unlink(path)


def entry_name(session_id: str, stamp: str) -> str:
    return f"{file_name(session_id)}.{stamp}"


def withdraw(session_id: str) -> None:
    """Remove a session's waiting rows from every outbox."""
    top = state_folder("outbox")
    for name in os.listdir(top) if os.path.isdir(top) else ():
        _remove_session(os.path.join(top, name), session_id, (WAITING,))


def _remove_session(folder: str, session_id: str, endings: tuple[str, ...]) -> None:
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(entry_name(session_id, "")) and name.endswith(endings):
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, name))
