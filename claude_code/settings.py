"""Reading Claude Code's own settings. A file that does not parse says nothing, as it does to the client."""

from __future__ import annotations

import os
import sys

from claude_code.project import Project, claude_folder
from common.files import read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCOPES = ("local", "project", "user")  # the one that wins first

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}


def scope_folder(scope: str, project: Project) -> str:
    """The client keeps local settings at the repository's top, for all of its worktrees and subfolders."""
    if scope == "user":
        return claude_folder()
    return os.path.join(project.repository() if scope == "local" else project.root, ".claude")


def settings_path(scope: str, project: Project) -> str:
    return os.path.join(scope_folder(scope, project), "settings.local.json" if scope == "local" else "settings.json")


class ClientSettings:
    def __init__(self, project: Project) -> None:
        managed = os.path.join(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
        paths = (managed, *(settings_path(scope, project) for scope in SCOPES))
        self.files = {path: read_object(path) for path in paths}
        self.environment = dict(os.environ)
        self.origins = dict.fromkeys(os.environ, "the environment")
        for path, variables in reversed(self.values("env", dict).items()):
            self.environment |= {name: str(value) for name, value in variables.items()}
            self.origins |= dict.fromkeys(variables, path)

    def values(self, key: str, shape: type) -> dict[str, Any]:
        """By the path of each file that has the key, the one that wins first."""
        return {path: settings[key] for path, settings in self.files.items() if isinstance(settings.get(key), shape)}
