"""Define our entries in a settings file, and find, add and remove them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from claude_code.names import AGENT_TOOLS, FILE_TOOLS, SHELL_TOOLS
from model_guard.install.hook_commands import DELEGATE_HOOK, DELEGATION_SWITCH, GUARD, has_runner, program_of

Settings = dict[str, Any]
Spelling = Callable[[str, str], str]  # a program and an event, to the command line

TIMEOUT_SECONDS = 5
_WATCH_SECONDS = 15  # a late answer would let the call through


class PermissionRule(NamedTuple):
    """One of Claude Code's permission rules."""

    kind: str
    text: str


VAULT_KEYS = PermissionRule("deny", "Read(//**/_secrets/**)")
TYPED_KEYS = PermissionRule(
    "deny", "Read(//**/.credentials.json)"
)  # where the client keeps what `/plugin configure` was given
LEDGER = PermissionRule("ask", "Edit(//**/_logs/llm_*)")  # and the prices
DELEGATION_RULES = (VAULT_KEYS, TYPED_KEYS, LEDGER)


class Trigger(NamedTuple):
    """The event, matcher and condition on which Claude Code runs a hook."""

    event: str
    matcher: str = ""
    condition: str = ""


_AGENT_TOOLS = "|".join(AGENT_TOOLS)
_AFTER_A_COMMAND = ("PostToolUse", "PostToolUseFailure")
# Only long-standing event names: one that a client does not know voids the whole settings file.
TRIGGERS = {
    GUARD: (
        Trigger("SessionStart"),
        Trigger("PreToolUse", _AGENT_TOOLS),
        Trigger("PostToolUse", _AGENT_TOOLS),
        Trigger("SubagentStop"),
        Trigger("SessionEnd"),
    ),
    DELEGATE_HOOK: (
        Trigger("UserPromptSubmit"),
        Trigger("PreToolUse", "Bash"),  # every command, as one can change the budget without naming `delegate`
        Trigger("PreToolUse", "PowerShell|Monitor"),
        # The stars let in `/path/to/delegate`, `uv run`, `bash -c` and `delegate.exe`.
        *(Trigger(event, "Bash", "Bash(*delegate*)") for event in _AFTER_A_COMMAND),
        *(Trigger(event, "PowerShell", "PowerShell(*delegate*)") for event in _AFTER_A_COMMAND),
        Trigger("Stop"),
    ),
}


@dataclass(frozen=True)
class WiredHook:
    event: str
    matcher: str
    command: str

    @property
    def program(self) -> str:
        """Return which of our hooks this is, or "" for anyone else's."""
        return program_of(self.command)

    def runs_for(self, tool: str) -> bool:
        try:
            return self.matcher in ("", "*") or bool(re.fullmatch(self.matcher, tool))
        except re.error:
            return False

    def serves(self, trigger: Trigger) -> bool:
        tool = trigger.matcher.partition("|")[0]
        return self.event == trigger.event and (not tool or self.runs_for(tool))


def has_rule(settings: Settings, rule: PermissionRule) -> bool:
    return rule.text in settings.get("permissions", {}).get(rule.kind, [])


def add_rules(settings: Settings) -> None:
    for rule in DELEGATION_RULES:
        if not has_rule(settings, rule):
            settings.setdefault("permissions", {}).setdefault(rule.kind, []).append(rule.text)


def wired_hooks(settings: Settings) -> Iterator[WiredHook]:
    for event, groups in settings.get("hooks", {}).items():
        for group in groups:
            for hook in group.get("hooks", []):
                yield WiredHook(event, str(group.get("matcher") or ""), str(hook.get("command", "")))


def programs_in(settings: Settings) -> set[str]:
    """Return our hooks that the settings wire, or switch on in the standalone plugin."""
    programs = {hook.program for hook in wired_hooks(settings)} - {""}
    return programs | {DELEGATE_HOOK} if DELEGATION_SWITCH in settings.get("env", {}) else programs


def wire(settings: Settings, program: str, spell: Spelling) -> None:
    """Add a program's hooks to the settings.

    Entries that are already right stay where they are. A timeout or a runner that the user chose is kept.
    """
    commands = [hook.command for hook in wired_hooks(settings) if hook.program == program]
    runner_command = next(filter(has_runner, commands), "")
    for event in dict.fromkeys(trigger.event for trigger in TRIGGERS[program]):
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        present = [(group.get("matcher", ""), hook) for group in groups for hook in _hooks_of(program, group)]
        timeouts = {matcher: hook["timeout"] for matcher, hook in present if "timeout" in hook}
        command = runner_command or spell(program, event)
        wanted = [
            (trigger.matcher, _hook(command, timeouts.get(trigger.matcher, TIMEOUT_SECONDS), trigger.condition))
            for trigger in TRIGGERS[program]
            if trigger.event == event
        ]
        if present != wanted:
            _remove(program, groups)
            groups += [_group(matcher, hook) for matcher, hook in wanted]


def add_watch(plugin_hooks: Settings, command: str) -> None:
    """Add the hook that asks the user before Claude lifts a limit. The mod wakes it, so it belongs to the plugin."""
    group = _group("|".join((*SHELL_TOOLS, *FILE_TOOLS)), _hook(command, _WATCH_SECONDS, ""))
    plugin_hooks.setdefault("hooks", {}).setdefault("PreToolUse", []).append(group)


def add_key_sharing(plugin_hooks: Settings, command: str) -> None:
    """Add the hooks for the keys that were typed in the plugin's dialog, which only a plugin's own hooks get."""
    for event in ("SessionStart", "SessionEnd"):
        plugin_hooks["hooks"][event].append(_group("", _hook(command, TIMEOUT_SECONDS, "")))


def unwire(settings: Settings, program: str) -> None:
    for groups in settings.get("hooks", {}).values():
        _remove(program, groups)
    if program == DELEGATE_HOOK:
        settings.get("env", {}).pop(DELEGATION_SWITCH, None)


def _hook(command: str, timeout: object, condition: str) -> Settings:
    hook = {"type": "command", "command": command, "timeout": timeout}
    return hook | {"if": condition} if condition else hook


def _group(matcher: str, hook: Settings) -> Settings:
    return {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}


def _hooks_of(program: str, group: Settings) -> list[Settings]:
    return [hook for hook in group.get("hooks", []) if program_of(str(hook.get("command", ""))) == program]


def _remove(program: str, groups: list[Settings]) -> None:
    for group in list(groups):
        for hook in _hooks_of(program, group):
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups.remove(group)
