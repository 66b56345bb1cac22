"""What this machine remembers of a trial: a pause, and what the user was told. Light enough for hooks."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from audit.journal import state_folder
from claude_code.names import agent_key
from common import files
from common.i18n import from_data, localize, to_data
from common.state_files import digest

if TYPE_CHECKING:
    from claude_code.project import Project
    from resolver.policy_data import Trial


class Markers:
    def __init__(self, project: Project, trial: Trial) -> None:
        owner = "" if trial["layer"] == "user" else project.main
        self._stem = os.path.join(state_folder("trials"), digest(f"{owner} {agent_key(trial['agent'])} {trial['id']}"))

    @property
    def is_paused(self) -> bool:
        return os.path.exists(f"{self._stem}.paused")

    def set_paused(self, *, is_paused: bool) -> None:
        if is_paused != self.is_paused:
            self._write("paused", "" if is_paused else None)

    def post(self, verdict: str, message: str) -> None:
        """Leave a message for the next session, unless the verdict has been told. It replaces one that is waiting."""
        is_news = verdict != "undecided" and self._read("told").partition("\n")[0] != verdict
        self._write("news", f"{verdict}\n{json.dumps(to_data(message))}" if is_news else None)

    def take_news(self) -> str:
        """Return the waiting message in this session's language, or "".

        Of two sessions that start at once, only one can move the file.
        """
        try:
            os.replace(f"{self._stem}.news", f"{self._stem}.told")
            return localize(from_data(json.loads(self._read("told").partition("\n")[2])))
        except (FileNotFoundError, ValueError):
            return ""

    def _read(self, kind: str) -> str:
        with suppress(FileNotFoundError):
            return files.read_bytes(f"{self._stem}.{kind}").decode(errors="replace")
        return ""

    def _write(self, kind: str, text: str | None) -> None:
        if text is not None:
            files.replace(f"{self._stem}.{kind}", text.encode(errors="replace"))
        elif os.path.exists(path := f"{self._stem}.{kind}"):
            os.unlink(path)
