"""Our entries in a settings file: what they are, how to find them, and how to put them in and take them out."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from claude_code.names import AGENT_TOOLS
from common.executables import executable

Settings = dict[str, Any]

GUARD = "agent-model-guard"
DELEGATE_HOOK = "delegate-hook"
SECRETS_RULE = "Read(//**/_secrets/**)"
TIMEOUT_SECONDS = 5

_AGENT_TOOLS = "|".join(AGENT_TOOLS)
_DELEGATE_COMMANDS = "Bash(*delegate *)"  # the first star lets in `/path/to/delegate`, `uv run` and `bash -c`
# Only long-standing event names: one that a client does not know voids the whole settings file.
EVENTS = {
    GUARD: {
        "SessionStart": "",
        "PreToolUse": _AGENT_TOOLS,
        "PostToolUse": _AGENT_TOOLS,
        "SubagentStop": "",
        "SessionEnd": "",
    },
    DELEGATE_HOOK: {
        "UserPromptSubmit": "",
        "PreToolUse": "Bash",
        "PostToolUse": "Bash",
        "PostToolUseFailure": "Bash",
        "Stop": "",
    },
}


@dataclass(frozen=True)
class WiredHook:
    event: str
    matcher: str
    command: str

    @property
    def program(self) -> str:
        """Which of our hooks this is, or "" for anyone else's."""
        words = split(self.command)
        name = PureWindowsPath(words[0]).name.removesuffix(".exe") if len(words) == 1 else ""
        return name if name in EVENTS else ""

    def runs_for(self, tool: str) -> bool:
        try:
            return self.matcher in ("", "*") or bool(re.fullmatch(self.matcher, tool))
        except re.error:
            return False


def split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []


def command_for(name: str, scope: str) -> str:
    """A project's settings are shared, so they name no path of one machine."""
    return name if scope == "project" else shlex.quote(executable(name))


def denies_secrets(settings: Settings) -> bool:
    return SECRETS_RULE in settings.get("permissions", {}).get("deny", [])


def wired_hooks(settings: Settings) -> Iterator[WiredHook]:
    for event, groups in settings.get("hooks", {}).items():
        for group in groups:
            yield from (_wired(event, group, hook) for hook in group.get("hooks", []))


def wire(settings: Settings, program: str, command: str) -> None:
    """Entries that are already right stay where they are."""
    for event, matcher in EVENTS[program].items():
        hook = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
        hook |= {"if": _DELEGATE_COMMANDS} if matcher == "Bash" else {}
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        present = [
            (group.get("matcher", ""), entry)
            for group in groups
            for entry in group.get("hooks", [])
            if _wired(event, group, entry).program == program
        ]
        if len(present) == 1 and "timeout" in present[0][1]:  # the user may have tuned it
            hook["timeout"] = present[0][1]["timeout"]
        if present != [(matcher, hook)]:
            _remove(event, groups, program)
            groups.append({**({"matcher": matcher} if matcher else {}), "hooks": [hook]})


def unwire(settings: Settings, program: str) -> None:
    for event, groups in list(settings.get("hooks", {}).items()):
        _remove(event, groups, program)


def _remove(event: str, groups: list[Settings], program: str) -> None:
    for group in list(groups):
        if hooks := group.get("hooks"):
            hooks[:] = [hook for hook in hooks if _wired(event, group, hook).program != program]
            if not hooks:
                groups.remove(group)


def _wired(event: str, group: Settings, hook: Settings) -> WiredHook:
    return WiredHook(event, str(group.get("matcher") or ""), str(hook.get("command", "")))
