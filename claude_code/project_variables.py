"""Find the variables that a project's settings set. Claude Code gives them to our processes along with the user's own.

The plugin's build imports this on a Python as old as 3.8.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from claude_code.project import claude_folder
from common.files import read_bytes

# These say which file is the user's, and the others what is cached of it and who the user is.
_HOME_VARIABLES = {"HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "CLAUDE_CONFIG_DIR"}
_USER_VARIABLES = {"XDG_CACHE_HOME", "USER", "USERNAME", "LOGNAME", "LNAME"}


def project_variables(*starts: str) -> set[str]:
    """Return the names, in upper case, that are set for a session in one of these folders."""
    return {name for _, names in _variables_by_file(starts) for name in names or ()}


def doubt_about_the_user(*starts: str) -> tuple[str, str] | None:
    """Return a settings file that could pass a project's config off as the user's, and the variables that would.

    The variables are "" for a file that we cannot read, since the client may read it all the same.
    """
    for path, names in _variables_by_file(starts):
        if names is None:
            return path, ""
        if steering := names & (_HOME_VARIABLES | _USER_VARIABLES):
            return path, ", ".join(sorted(steering))
    return None


def _variables_by_file(starts: tuple[str, ...]) -> Iterator[tuple[str, set[str] | None]]:
    """Yield each settings file with its names. One that moves the home folder may only look like the user's own."""
    own_folders = [os.path.realpath(each) for each in (claude_folder(), os.path.expanduser("~/.claude"))]
    for path in _settings_files(starts):
        names = _names_in(path)
        if names is None or names & _HOME_VARIABLES or os.path.realpath(os.path.dirname(path)) not in own_folders:
            yield path, names


def _settings_files(starts: tuple[str, ...]) -> list[str]:
    """Return the settings of each folder that the session may have started in. HOME cannot be trusted to end that."""
    folders: list[str] = []
    for start in starts:
        folder = start
        while folder not in folders:
            folders.append(folder)
            folder = os.path.dirname(folder)
    names = ("settings.json", "settings.local.json")
    return list(filter(os.path.isfile, (os.path.join(each, ".claude", name) for each in folders for name in names)))


def _names_in(path: str) -> set[str] | None:
    try:
        text = read_bytes(path).decode("utf-8-sig", "replace")
        return set(map(str.upper, json.loads(text.strip() or "{}").get("env") or ()))
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return None
