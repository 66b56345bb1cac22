"""Build the command lines that start our hooks.

Claude Code gives them to sh, or on Windows without Git to PowerShell, where any exit code but 0 blocks the call. So
each is valid in both, and ends with `exit 0`.
"""

import json
import re
import shlex
import sys
from pathlib import PureWindowsPath
from typing import NamedTuple

from common.executables import command_line
from delegate.plugin_options import SWITCH, VARIABLES
from hooks.mod_variables import SERVED_VARIABLE

GUARD = "agent-model-guard"
DELEGATE_HOOK = "delegate-hook"
PROGRAMS = (GUARD, DELEGATE_HOOK)
LAUNCHER = "hooks/mod/launch"
DELEGATION_SWITCH = SWITCH

_RUNNERS = ("uv run ", "uv tool run ", "uvx ", "pipx run ", "poetry run ", "pdm run ", "pixi run ")
_HINT = (
    "This project uses agent-model-guard, which is not on your PATH, so its hooks are skipped. "
    "Install it, then run `model-guard init --scope project`."
)
_IGNORING_VARIABLES = "-E"


class Condition(NamedTuple):
    """A test, written in both sh and PowerShell. If it is true, the hook has nothing to do and starts no Python."""

    sh: str
    powershell: str


# The server logs each run itself, and a process for each would slow a wide fan-out.
_IS_SERVED = Condition(
    f'test "${{{SERVED_VARIABLE}:-none}}" = "$CLAUDE_CODE_SESSION_ID"',
    f"$env:{SERVED_VARIABLE} -and $env:{SERVED_VARIABLE} -eq $env:CLAUDE_CODE_SESSION_ID",
)
# The mod sets this during a tool call that may change something of ours.
_IS_UNWATCHED = Condition('test -z "$AGENT_MODEL_GUARD_WATCH"', "-not $env:AGENT_MODEL_GUARD_WATCH")
_IS_DELEGATION_OFF = Condition(f'test -z "${DELEGATION_SWITCH}"', f"-not $env:{DELEGATION_SWITCH}")
_KEYS = [variable for variable in VARIABLES.values() if variable.endswith("_KEY")]
_HAS_NO_TYPED_KEY = Condition(
    " && ".join(f'test -z "${key}"' for key in _KEYS), " -and ".join(f"-not $env:{key}" for key in _KEYS)
)
_UNLESS_SERVED = f"{_IS_SERVED.sh} || "
_LAUNCHED = re.compile(rf'/{LAUNCHER}" (?:--\w+ )?({"|".join(PROGRAMS)})\b')
_OR_NOTHING = "; exit 0"
_HINT_REPLY = json.dumps({"systemMessage": _HINT})


def by_installation(program: str, event: str) -> str:
    """Return the command for the settings of one machine."""
    command = " ".join(map(by_path, command_line(program))) + _OR_NOTHING
    return _UNLESS_SERVED + command if event == "SubagentStop" and sys.platform != "win32" else command


def by_path(path: str) -> str:
    """Return a command that starts the program by its path.

    PowerShell takes a word that starts with a quote for text, so the quote opens after the first slash.
    """
    if re.fullmatch(r"[\w/.:-]+", path, re.ASCII):
        return path
    drive, slash, rest = path.partition("/")
    rest = re.sub("['‘’‚‛]", r"""'"\g<0>"'""", rest)  # PowerShell ends a quote at any of these
    return f"{drive}{slash}'{rest}'"


def by_name(program: str, event: str) -> str:
    """Return the command for shared settings. A machine that lacks the program gets one hint, and no errors."""
    if (program, event) != (GUARD, "SessionStart"):
        return program + _OR_NOTHING
    has_plugin = "ls ~/.claude/plugins/data/agent-model-guard-*/*.path >/dev/null 2>&1"
    # sh takes ''# for an argument, which the guard ignores. PowerShell 5.1, which has no ||, sees a comment.
    return f"{program} ''# || {has_plugin} || echo '{_HINT_REPLY}'\nexit 0"


def by_launcher(program: str, event: str, start_option: str = "--prepare") -> str:
    """Return the command for the standalone plugin."""
    if event == "SessionStart":
        return _launch(LAUNCHER, f"{start_option} {program}")
    if program == DELEGATE_HOOK and event != "UserPromptSubmit":  # that one says how to turn delegation on
        return _launch(LAUNCHER, program, unless=_IS_DELEGATION_OFF)
    return _launch(LAUNCHER, program, unless=_IS_SERVED if event == "SubagentStop" else None)


def watched_by_launcher(launcher: str = LAUNCHER) -> str:
    """Return the command that asks the user before Claude lifts a limit."""
    return _launch(launcher, GUARD, unless=_IS_UNWATCHED)


def key_sharing_by_launcher() -> str:
    """Return the command that gives `delegate` the typed keys as a session starts, and removes them as it ends."""
    return _launch(LAUNCHER, DELEGATE_HOOK, unless=_HAS_NO_TYPED_KEY)


def _launch(launcher: str, arguments: str, unless: Condition | None = None) -> str:
    """Return one line with a command for each shell.

    sh reads `\\'` as a character, and skips the rest from `#`. PowerShell reads all up to the next `'` as text.
    """
    path = f"${{CLAUDE_PLUGIN_ROOT}}/{launcher}"
    sh = f'test -x "{path}" && "{path}" {arguments}'
    powershell = f'try {{ & "{path}.ps1" {arguments} }} catch {{}}'
    if unless:
        sh = f"{unless.sh} && exit 0; {sh}"
        powershell = f"if ({unless.powershell}) {{ exit 0 }}; {powershell}"
    return f"set sh \\'; {sh}{_OR_NOTHING} #'; {powershell}{_OR_NOTHING}"


def split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []


def words_of(command: str) -> list[str]:
    """Return the words of a hook's command, without the shell's conditions around them."""
    return split(command.removeprefix(_UNLESS_SERVED).removesuffix(_OR_NOTHING).partition(" ''#")[0])


def has_runner(command: str) -> bool:
    """Return whether a project manager starts the program, as in `uv run agent-model-guard`."""
    words = words_of(command)
    is_one_command = not re.search(r"[;&|]", " ".join(words))
    return len(words) > 1 and is_one_command and " ".join((_name(words[0]), *words[1:])).startswith(_RUNNERS)


def program_of(command: str) -> str:
    """Return which of our hooks a command starts, or "" for anyone else's."""
    if launched := _LAUNCHED.search(command):
        return launched[1]
    words = words_of(command)
    if len(words) == 1 or (len(words) in (3, 4) and words[1] == _IGNORING_VARIABLES):
        name = _name(words[-1])
    else:
        name = words[-1] if has_runner(command) else ""
    return name if name in PROGRAMS else ""


def _name(path: str) -> str:
    return PureWindowsPath(path).name.removesuffix(".exe")
