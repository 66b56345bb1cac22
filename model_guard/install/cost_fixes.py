"""Write the fixes of `audit why` into the user's settings, and take them out again."""

import json
import os
import shlex
import stat
from collections.abc import Mapping
from typing import Any, NamedTuple

from claude_code.cost_settings import AGENT_CACHE, CACHING_SWITCHES, FIXABLE, LIFETIMES, MAIN_CACHE
from claude_code.project import Project
from claude_code.settings import settings_path
from common.errors import UserError, unknown
from model_guard.install.settings import SettingsFile

Values = Mapping[str, str | int | None]  # keyed by setting. None means that it is not in the file

_KEYS = [setting.key for setting in (*FIXABLE, *CACHING_SWITCHES)]


class FileChange(NamedTuple):
    path: str
    before: Values
    after: Values

    @property
    def undo(self) -> str:
        """Return the command that brings back what was there."""
        settings = (key if value is None else f"{key}={value}" for key, value in self.before.items())
        return "audit why " + " ".join(f"--undo {shlex.quote(setting)}" for setting in settings)


def setting_named(name: str) -> str:
    """Return the key of a setting that we can write. Letter case and a variable's `env.` do not matter."""
    for key in _KEYS:
        if name.strip().lower() in (key.lower(), key.lower().removeprefix("env.")):
            return key
    raise UserError(unknown("setting", name, _KEYS))


def parse_setting(text: str) -> tuple[str, str | int | None]:
    """Return the key and the value of `SETTING=VALUE`, or None as the value of a bare `SETTING`."""
    name, _, value = text.partition("=")
    key = setting_named(name)
    if not value or key.startswith("env."):
        return key, value or None
    is_lifetime = key in (MAIN_CACHE.key, AGENT_CACHE.key)
    if is_lifetime and value in LIFETIMES:
        return key, value
    if not is_lifetime and value.isdecimal():
        return key, int(value)
    raise UserError(f"{key} takes {'5m or 1h' if is_lifetime else 'a whole number'}, and not {value}.")


def write_settings(values: Values, project: Project) -> FileChange:
    file = SettingsFile.read(settings_path("user", project))
    settings = file.data()
    before = {key: _swap(settings, key, value) for key, value in values.items()}
    if settings != file.data():
        if obstacle := _obstacle(file.path):
            wanted = ", ".join(
                f"remove {key}" if value is None else f"set {key} to {json.dumps(value)}"
                for key, value in values.items()
            )
            raise UserError(f"{file.path} {obstacle}, so it was not changed. Edit it yourself: {wanted}.")
        file.save(settings)
    return FileChange(file.path, before, values)


def _swap(settings: dict[str, Any], key: str, value: str | int | None) -> str | int | None:
    """Set or remove a key, and return its former value."""
    group, _, name = key.rpartition(".")
    section = settings.get(group, {}) if group else settings
    former = section.get(name)
    if value is None:
        section.pop(name, None)
    else:
        section[name] = value
    if group and section:
        settings[group] = section
    elif group and former is not None:
        del settings[group]
    return former if isinstance(former, str | int) else None


def _obstacle(path: str) -> str:
    """Return what replacing the file would override or lose, or ""."""
    if not os.path.exists(path):
        return ""
    status = os.stat(path)
    if not status.st_mode & stat.S_IWUSR:
        return "is read-only"
    if status.st_nlink > 1:
        return "has hard links"
    return "belongs to another user" if hasattr(os, "geteuid") and status.st_uid != os.geteuid() else ""
