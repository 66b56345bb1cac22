"""Writing the cache's lifetimes into the user's settings, and taking them out again."""

from collections.abc import Mapping
from typing import NamedTuple

from claude_code.project import Project
from claude_code.settings import settings_path
from model_guard.install.settings import SettingsFile

Lifetimes = Mapping[str, str | None]  # by setting. None stands for one that is not in the file


class Change(NamedTuple):
    path: str
    before: Lifetimes
    after: Lifetimes

    @property
    def undo(self) -> str:
        """The command that brings back what was there."""
        options = (f"--undo {key}={value}" if value else f"--undo {key}" for key, value in self.before.items())
        return f"audit why {' '.join(options)}"


def set_lifetimes(lifetimes: Lifetimes, project: Project) -> Change:
    file = SettingsFile.read(settings_path("user", project))
    settings = file.data()
    before = {key: settings[key] if settings.get(key) in ("5m", "1h") else None for key in lifetimes}
    removed = {key for key, value in lifetimes.items() if value is None}
    changed = {key: value for key, value in (settings | dict(lifetimes)).items() if key not in removed}
    if changed != settings:
        file.save(changed)
    return Change(file.path, before, lifetimes)
