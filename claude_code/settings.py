"""Read Claude Code's own settings. As in the client, a file that does not parse is ignored."""

from __future__ import annotations

import os
import sys
from functools import cached_property
from typing import Any

from claude_code.project import Project, claude_folder
from common.files import read_object

SCOPES = ("local", "project", "user")  # the one that wins first

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_ONLY_MANAGED = ("allowManagedHooksOnly", "deniedModels", "lockedEffortLevel", "strictPluginOnlyCustomization")
_REPLACED_BY_MANAGED = ("availableModels",)


def managed_folder() -> str:
    """Return where an administrator puts the settings, agents and skills that users cannot override."""
    return _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")


def scope_folder(scope: str, project: Project) -> str:
    """Return a scope's `.claude` folder. Local settings are at the top of the repository, for all its worktrees."""
    if scope == "user":
        return claude_folder()
    return os.path.join(project.repository() if scope == "local" else project.root, ".claude")


def settings_path(scope: str, project: Project) -> str:
    return os.path.join(scope_folder(scope, project), "settings.local.json" if scope == "local" else "settings.json")


def drop_in_folder() -> str:
    return os.path.join(managed_folder(), "managed-settings.d")


def managed_settings_paths() -> list[str]:
    """Return the managed settings files, highest priority first: drop-ins in reverse order, then the main file."""
    drop_ins = drop_in_folder()
    try:
        names = [name for name in os.listdir(drop_ins) if name.endswith(".json") and not name.startswith(".")]
    except OSError:
        names = []
    paths = [os.path.join(drop_ins, name) for name in sorted(names, reverse=True)]
    return [*paths, os.path.join(managed_folder(), "managed-settings.json")]


class ClientSettings:
    """The settings files that apply to a project, and the environment that they give a session."""

    def __init__(self, project: Project) -> None:
        self.managed_paths = managed_settings_paths()
        local, shared, user = (settings_path(scope, project) for scope in SCOPES)
        of_subfolder = os.path.join(project.start, ".claude", "settings.json")  # for a session that starts in one
        paths = (*self.managed_paths, local, of_subfolder, shared, user)
        self.files = {path: read_object(path) for path in paths}

    @cached_property
    def environment(self) -> dict[str, str]:
        environment = dict(os.environ)
        for variables in reversed(self.values("env", dict).values()):
            environment |= {name: str(value) for name, value in variables.items() if value is not None}
        return environment

    @cached_property
    def origins(self) -> dict[str, str]:
        """Return where each variable of the environment was last set."""
        origins = dict.fromkeys(os.environ, "the environment")
        for path, variables in reversed(self.values("env", dict).items()):
            origins |= dict.fromkeys(variables, path)
        return origins

    def values(self, key: str, shape: type = object) -> dict[str, Any]:
        """Return a key's value in each file that can set it, by path, highest priority first."""
        found = {path: file[key] for path, file in self.files.items() if key in file and isinstance(file[key], shape)}
        managed = {path: value for path, value in found.items() if path in self.managed_paths}
        if key in _ONLY_MANAGED or (key in _REPLACED_BY_MANAGED and managed):
            return managed
        return found

    def switched_on_in(self, key: str) -> str:
        """Return the highest-priority file that sets a switch, if it sets it to true, or else ""."""
        path, is_on = next(iter(self.values(key, bool).items()), ("", False))
        return path if is_on else ""

    def locked_to_plugins(self, kind: str) -> str:
        """Return the managed file that admits `agents`, `skills` or `hooks` from itself and plugins alone, or ""."""
        for path, lock in self.values("strictPluginOnlyCustomization").items():
            if not isinstance(lock, list):
                return path if lock is True else ""
            if kind in lock:
                return path
        return ""

    def merged(self) -> dict[str, Any]:
        """Return all files as one, as a mod's `$.settings.read()` gives them."""
        merged: dict[str, Any] = {}
        for key in {key for file in self.files.values() for key in file}:
            for value in reversed(self.values(key).values()):
                merged[key] = _merge(merged.get(key), value)
        return merged


def _merge(lower: object, higher: object) -> object:
    """Merge two values. Lists are joined, objects are merged, and otherwise the higher value wins."""
    if isinstance(lower, list) and isinstance(higher, list):
        return lower + [item for item in higher if item not in lower]
    if isinstance(lower, dict) and isinstance(higher, dict):
        return lower | {key: _merge(lower.get(key), value) for key, value in higher.items()}
    return higher
