"""Ask the user before a tool call lifts a limit, changes a trial or drops history, since only they may do so.

This stops a model from removing an obstacle. It is not a sandbox: it cannot see into a script, a variable or an alias.
"""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from claude_code.events import Reply, reply
from claude_code.names import SHELL_TOOLS
from claude_code.project import Project, claude_folder
from claude_code.settings import SCOPES, managed_folder, settings_path
from common.cache import cache_folder
from common.i18n import N_, tr
from hooks.file_changes import GuardedFiles, change_by_command
from hooks.shell_text import arguments_of, before_redirections, simple_commands
from resolver.config.locations import config_files, managed_config, user_config
from resolver.resolution import rule_key

if TYPE_CHECKING:
    from hooks.events.context import Context
    from resolver.policy_data import Limit, Policy


CommandWords = list[str]

_OUR_NAME = "agent-model-guard"
_MODS_DOORS = {"--typed", "--serve"}
_SLASH_COMMAND = re.compile(r"(?<![\w./~}-])/(?:agent-model-guard:)?model-guard(?![\w./-])", re.IGNORECASE)


def before_tool(context: Context) -> Reply:
    """Handle PreToolUse for a shell, or for a tool that writes a file."""
    event = context.event
    reason = question_about(
        event.text("tool_name"),
        event.text("tool_input", "command") or event.text("tool_input", "file_path"),
        event.text("cwd"),
        context.project,
        context.policy,
        mentions_trials="trials" in str(event.fields.get("tool_input")).lower(),
    )
    return reply(event, permissionDecision="ask", permissionDecisionReason=reason) if reason else {}


def question_about(
    tool: str,
    command_or_path: str,
    working_folder: str,
    project: Project,
    policy: Policy,
    *,
    mentions_trials: bool = False,
) -> str:
    """Return why the user must be asked about a tool call, or "" if they need not be.

    `mentions_trials` describes the rest of the call, such as a file's new content.
    """
    is_shell, powershell = tool in SHELL_TOOLS, tool == "PowerShell"
    commands = simple_commands(command_or_path, powershell=powershell) if is_shell else []
    if deed := next(filter(None, map(_deed, _our_commands(commands, "model-guard", "audit"))), ""):
        return _question(deed)
    if _impersonates_the_user(command_or_path, commands):
        return _question(tr("runs Model Guard as if you had typed the command"))
    stake = _stake(policy)
    if stake and (change := _change_to_the_setup(commands, policy["limits"])):
        return _question(_risky_change(change, stake))
    if stake:
        guarded = GuardedFiles(_guarded_paths(project), working_folder)
    elif mentions_trials or (is_shell and "trials" in command_or_path):
        guarded, stake = GuardedFiles(config_files(project), working_folder), N_("start a trial")
    else:
        guarded = GuardedFiles([user_config(), managed_config()], working_folder, by_name=False)
        stake = N_("choose where your usage is sent")
    if is_shell:
        change = change_by_command(command_or_path, guarded, powershell=powershell)
    else:
        change = guarded.named_by(command_or_path)
    return _question(_risky_change(change, stake)) if change else ""


def _impersonates_the_user(text: str, commands: list[CommandWords]) -> bool:
    """Return whether a command uses the mod's entry points, or runs `/model-guard` in a `claude` of its own."""
    if any(_MODS_DOORS.intersection(arguments) for arguments in arguments_of(_OUR_NAME, commands)):
        return True
    return bool(_SLASH_COMMAND.search(text)) and bool(list(arguments_of("claude", commands)))


def _risky_change(change: str, stake: str) -> str:
    return tr("changes {change}, which can {risk}", change=change, risk=tr(stake))


def _question(action: str) -> str:
    """Return the question. With nobody to ask, the client gives it to the model as the reason for a denial."""
    return tr("model-guard: this {action}. It needs the user's approval.", action=action)


def _stake(policy: Policy) -> str:
    """Return what a change to the policy, the wiring or our state could undo."""
    if policy["limits"]:
        return N_("lift a spending limit")
    return N_("end or affect a trial") if any(not trial["ended"] for trial in policy["trials"].values()) else ""


def _guarded_paths(project: Project) -> list[str]:
    """Return the policy's files, the settings that contain our wiring, and the folders of our state."""
    settings = [settings_path(scope, project) for scope in SCOPES]
    state = [os.path.join(claude_folder(), _OUR_NAME), cache_folder()]
    return [*config_files(project), *settings, managed_folder(), *state]


def _our_commands(commands: list[CommandWords], *programs: str) -> list[CommandWords]:
    """Return the arguments of each call that does something."""
    called = [before_redirections(words) for program in programs for words in arguments_of(program, commands)]
    lines = (" ".join(words) for words in called if {"--help", "-h", "--dry-run"}.isdisjoint(words))
    return [re.sub(r"^audit |--scope[ =]\S+|--json", "", line).split() for line in lines]


def _deed(arguments: CommandWords) -> str:
    """Return what a command does that is always the user's to do, or ""."""
    match arguments:
        case ["trial", "start", *_]:
            return tr("starts a trial")
        case ["trial", "stop", *rest]:
            return tr("adopts a trial's candidate") if "--adopt" in rest else tr("stops a trial")
        case ["suggest", *rest] if "--trial" in rest:
            return tr("starts trials")
        case ["rate", _, *_]:
            return tr("rates a run, which affects a trial")
        case ["saver", "on" | "off", *_]:
            return tr("changes the saver, which spends your money on keep-alive requests and summaries")
        case ["forget", *_]:
            return tr("deletes history that may have no other copy")
        case ["why", *rest] if any(word.startswith(("--apply", "--undo")) for word in rest):
            return tr("changes your Claude Code settings")
        case _:
            return ""


def _change_to_the_setup(commands: list[CommandWords], limits: list[Limit]) -> str:
    if any(_edits_the_setup(arguments, limits) for arguments in _our_commands(commands, "model-guard")):
        return tr("Model Guard's config or hooks")
    return (
        tr("whether the Model Guard plugin is on") if any(map(_switches_off, arguments_of("claude", commands))) else ""
    )


def _edits_the_setup(arguments: CommandWords, limits: list[Limit]) -> bool:
    match arguments:
        case ["limits", "set", key, value]:
            return not _tightens(key, value, limits)
        case ["init" | "uninstall" | "setup" | "allow", *_] | ["mode" | "ceiling", _, *_]:
            return True
        case ["limits" | "override" | "profile", "set" | "unset", *_]:
            return True
        case _:
            return arguments[:1] == ["suggest"] and "--apply" in arguments


def _tightens(key: str, value: str, limits: list[Limit]) -> bool:
    """Return whether `limits set` with these words can raise nothing. What is not plainly a key and a figure may."""
    path = re.fullmatch(r"(?:limits\.)?(?:plan\.|agents\.([^$]+)\.)?(\w+)", key.lower())
    figure = re.fullmatch(r"\$?([0-9]*\.?[0-9]+)%?", value)
    if not path or not figure:
        return False
    agent, name = rule_key(path[1] or ""), path[2]
    replaced = (limit for limit in limits if (limit["key"], rule_key(limit["agent"])) == (name, agent))
    return all(float(figure[1]) <= limit["value"] for limit in replaced)


def _switches_off(arguments: CommandWords) -> bool:
    """Return whether `claude` with these arguments switches our plugin off."""
    line = " ".join(arguments)
    is_removal = re.search(r"\bplugins? (marketplace )?(disable|uninstall|remove|rm)\b", line)
    return bool(is_removal) and (_OUR_NAME in line or "--all" in arguments or "-a" in arguments)
