"""The command lines that start our hooks. Claude Code gives them to sh, or on Windows perhaps to PowerShell."""

import json
import re
import shlex
import sys
from pathlib import Path, PureWindowsPath

from common.executables import executable
from hooks.mod_variables import SERVED_VARIABLE

GUARD = "agent-model-guard"
DELEGATE_HOOK = "delegate-hook"
PROGRAMS = (GUARD, DELEGATE_HOOK)
LAUNCHER = "hooks/mod/launch"
DELEGATION_SWITCH = "AGENT_MODEL_GUARD_DELEGATION"  # a variable that wakes the standalone plugin's delegation hooks

_RUNNERS = ("uv run ", "uv tool run ", "uvx ", "pipx run ", "poetry run ", "pdm run ", "pixi run ")
_HINT = (
    "This project uses agent-model-guard, which is not on your PATH, so its hooks are skipped. "
    "Install it, then run `model-guard init --scope project`."
)
_IGNORING_VARIABLES = "-E"  # a project's PYTHONHOME, or its kin, would keep Python from starting
# The server logs each run itself, and a process for each would slow a wide fan-out.
_UNLESS_SERVED = f'test "${{{SERVED_VARIABLE}:-none}}" = "$CLAUDE_CODE_SESSION_ID" || '
# The mod sets this during a tool call that may change something of ours.
_IF_WATCHED = 'test -z "$AGENT_MODEL_GUARD_WATCH" || exec '
_OR_NOTHING = "; exit 0"
# sh takes ''# for an argument, which the guard ignores. PowerShell, whose Windows edition has no ||, sees a comment.
_OR_HINT = (
    " ''# || ls ~/.claude/plugins/data/agent-model-guard-*/*.path >/dev/null 2>&1"  # the plugin stands in
    f" || echo '{json.dumps({'systemMessage': _HINT})}'"
)


def installed_command(program: str) -> list[str]:
    """The words that start one of the programs which were installed with this code."""
    return [Path(sys.executable).as_posix(), _IGNORING_VARIABLES, executable(program)]


def by_installation(program: str, event: str) -> str:
    """For the settings of one machine."""
    command = " ".join(map(by_path, installed_command(program)))
    return _UNLESS_SERVED + command if event == "SubagentStop" and sys.platform != "win32" else command


def watched_by_installation() -> str:
    """For the plugin's copy. PowerShell knows no `test`, so on Windows the guard sees each such call."""
    command = by_installation(GUARD, "PreToolUse")
    return command if sys.platform == "win32" else _IF_WATCHED + command


def watched_by_launcher() -> str:
    return _IF_WATCHED + by_launcher(GUARD, "PreToolUse").removeprefix("exec ")


def by_path(path: str) -> str:
    """PowerShell takes a word that starts with a quote for text, so the quote opens after the first slash."""
    if re.fullmatch(r"[\w/.:-]+", path, re.ASCII):
        return path
    drive, slash, rest = path.partition("/")
    rest = re.sub("['‘’‚‛]", r"""'"\g<0>"'""", rest)  # PowerShell ends a quote at any of these
    return f"{drive}{slash}'{rest}'"


def by_name(program: str, event: str) -> str:
    """For shared settings. A machine that lacks the program gets one hint as the session starts, and no errors."""
    return program + (_OR_HINT if (program, event) == (GUARD, "SessionStart") else _OR_NOTHING)


def by_launcher(program: str, event: str) -> str:
    """For the standalone plugin."""
    launcher = f'"${{CLAUDE_PLUGIN_ROOT}}/{LAUNCHER}"'
    if event == "SessionStart":
        return f"exec {launcher} --prepare {program}"
    if program == DELEGATE_HOOK and event != "UserPromptSubmit":  # that one says how to turn delegation on
        return f'test -z "${DELEGATION_SWITCH}" || exec {launcher} {program}'
    if event == "SubagentStop":
        return f"{_UNLESS_SERVED}exec {launcher} {program}"
    return f"exec {launcher} {program}"


def split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []


def words_of(command: str) -> list[str]:
    """The words of a hook's command, without the shell's conditions around them."""
    return split(command.removeprefix(_UNLESS_SERVED).removesuffix(_OR_NOTHING).partition(" ''#")[0])


def has_runner(command: str) -> bool:
    """Whether a project manager starts the program, as in `uv run agent-model-guard`."""
    words = words_of(command)
    is_one_command = not re.search(r"[;&|]", " ".join(words))
    return len(words) > 1 and is_one_command and " ".join((_name(words[0]), *words[1:])).startswith(_RUNNERS)


def program_of(command: str) -> str:
    """Which of our hooks a command starts, or "" for anyone else's."""
    words = words_of(command)
    if len(words) == 1 or (len(words) == 3 and words[1] == _IGNORING_VARIABLES):
        name = _name(words[-1])
    elif words and (has_runner(command) or f"/{LAUNCHER}" in command):
        name = words[-1]
    else:
        return ""
    return name if name in PROGRAMS else ""


def _name(path: str) -> str:
    return PureWindowsPath(path).name.removesuffix(".exe")
