"""Where a session's usage goes. Light enough for hooks."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from audit.outbox import Outbox
from claude_code.project import Project, claude_folder
from common.errors import UserError
from common.files import read_bytes

if TYPE_CHECKING:
    from resolver.policy_data import Policy

SAMPLE_VARIABLE = "AGENT_MODEL_GUARD_SAMPLE"  # the demo's sessions are made up, and a managed file applies to them too

# These say which file is the user's, and the others what is cached of it and who the user is.
_HOME_VARIABLES = {"HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "CLAUDE_CONFIG_DIR"}
_USER_VARIABLES = {"XDG_CACHE_HOME", "USER", "USERNAME", "LOGNAME", "LNAME"}


def outbox_of(project: Project, policy: Policy) -> Outbox | None:
    """Return the outbox, or None if exports are off. Raise a UserError if a project may have chosen the destination."""
    if not (to := policy["export"]["to"]) or SAMPLE_VARIABLE in os.environ:
        return None
    for path in _settings_files(project):
        if reason := _steering_by(path):
            raise UserError(f"Usage is not exported from this project, since {path} {reason}.")
    return Outbox(os.path.expanduser(to), policy["export"]["label"] or _login_name())


def _settings_files(project: Project) -> list[str]:
    """Return the settings of each folder that the session may have started in. HOME cannot be trusted to end that."""
    folders: list[str] = []
    for start in (os.getcwd(), project.start, project.main):
        folder = start
        while folder not in folders:
            folders.append(folder)
            folder = os.path.dirname(folder)
    names = ("settings.json", "settings.local.json")
    return list(filter(os.path.isfile, (os.path.join(each, ".claude", name) for each in folders for name in names)))


def _steering_by(path: str) -> str:
    """Return how a settings file could change the destination, or "". Claude Code gives its `env` to every hook."""
    try:
        names = set(map(str.upper, json.loads(read_bytes(path).strip() or b"{}").get("env") or ()))
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):  # the client may read it all the same
        return "cannot be read. Fix that file"
    own_folders = map(os.path.realpath, (claude_folder(), os.path.expanduser("~/.claude")))
    is_users = os.path.realpath(os.path.dirname(path)) in own_folders
    steering = names & (_HOME_VARIABLES if is_users else _HOME_VARIABLES | _USER_VARIABLES)
    return f"sets {', '.join(sorted(steering))}. Set that in your shell instead" if steering else ""


def _login_name() -> str:
    from getpass import getuser

    try:
        return getuser()
    except (KeyError, OSError):  # a container's user may have no name
        raise UserError("Usage is not exported, since you have no login name. Set export.label.") from None
