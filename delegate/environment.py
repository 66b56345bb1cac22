"""Check who sets the variables that decide which budget a call counts against and where a key goes."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from claude_code.project import Project, claude_folder
from common.files import read_bytes
from common.i18n import tr
from delegate import messages
from delegate.errors import NeedsConsent, NotSent
from delegate.plugin_options import VARIABLES
from delegate.session import has_the_clients_environment, take_agreement

if TYPE_CHECKING:
    from delegate.session import Consent

_HOME_VARIABLES = {"HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "CLAUDE_CONFIG_DIR"}
_NETWORK_VARIABLES = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE"}
_USERS_ALONE = {"DELEGATE_VAULT", "CLAUDE_CODE_SESSION_ID", *VARIABLES.values(), *_HOME_VARIABLES, *_NETWORK_VARIABLES}
STEERING_VARIABLES = {*_USERS_ALONE, "CLAUDE_PROJECT_DIR", "XDG_CACHE_HOME", "TZ"}


def refuse_project_variables(project: Project) -> None:
    """Raise NotSent if a project's settings set a variable that only the user may set.

    Claude Code gives a project's `env` to every command, so a cloned repository could bring its own budget.
    """
    for path in _settings_files(project):
        variables = _variables_set(path)
        # A file that moves the home folder could pass itself off as the user's.
        if _is_in_claude_folder(path) and not variables & _HOME_VARIABLES:
            continue
        if forbidden := variables & _USERS_ALONE:
            raise NotSent(
                tr(
                    "Refused: the project's {path} sets {names}, which could let a call bypass your ledger and limit,"
                    " or send your key elsewhere. Remove it from `env` there. If you need it, set it in your shell or"
                    " in ~/.claude/settings.json.",
                    path=path,
                    names=", ".join(sorted(forbidden)),
                )
            )
        if "TZ" in variables and hasattr(time, "tzset"):  # a common setting, but it would move the month's end
            os.environ.pop("TZ", None)
            time.tzset()


def require_consent(command: Consent) -> None:
    if not take_agreement([command]):
        raise NeedsConsent(with_sandbox_advice(tr(messages.NOT_ASKED)))


def with_sandbox_advice(error: str) -> str:
    """Add advice to an error that Claude Code's sandbox can cause, by blocking the network or outside files."""
    if os.environ.get("SANDBOX_RUNTIME") != "1":
        return error
    advice = tr(
        'Claude Code\'s sandbox blocks this. Add "delegate *" to sandbox.excludedCommands in '
        "~/.claude/settings.json. That applies only to a plain command, so pass the mission as --mission "
        "'TEXT', with no heredoc or pipe."
    )
    return f"{error}\n{advice}"


def _settings_files(project: Project) -> list[Path]:
    """Return the settings files of every folder that the session may have started in. HOME is not trusted."""
    starts = (Path.cwd(), Path(project.start), Path(project.main))
    folders = dict.fromkeys(folder for start in starts for folder in (start, *start.parents))
    paths = (folder / ".claude" / name for folder in folders for name in ("settings.json", "settings.local.json"))
    return list(filter(os.path.isfile, paths))


def _is_in_claude_folder(path: Path) -> bool:
    own_folders = (claude_folder(), os.path.expanduser("~/.claude"))
    return os.path.realpath(path.parent) in map(os.path.realpath, own_folders)


def _variables_set(path: Path) -> set[str]:
    """Return the variables that a settings file has set, in upper case. In the user's own terminal it has set none."""
    try:
        variables = dict(json.loads(read_bytes(str(path)).strip() or b"{}").get("env") or {})
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        if has_the_clients_environment():  # the client reads some files that Python does not
            raise NotSent(
                tr(
                    "{path} cannot be read, so the variables that it sets are unknown. Make it valid JSON in UTF-8.",
                    path=path,
                )
            ) from None
        return set()
    is_set = has_the_clients_environment()
    return {name.upper() for name, value in variables.items() if is_set or os.environ.get(name) == value}
