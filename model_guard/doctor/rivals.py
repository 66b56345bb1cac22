"""Find other hooks on the Agent tool. They are read but never run, since a test event could trigger anything."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from string import Template
from typing import TYPE_CHECKING

from claude_code.agents import Agents
from claude_code.names import AGENT_TOOLS
from claude_code.plugins import enabled_plugins
from common.cache import read_sources
from common.errors import UserError
from common.files import read_bytes
from common.i18n import N_, tr
from model_guard.doctor.finding import Finding
from model_guard.install.hook_commands import split
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import Settings, WiredHook, wired_hooks
from resolver.config.locations import LLM_FILE, WORKFLOW_FILE, config_file
from resolver.config.merge import build_policy
from resolver.matrix import MATRIX
from resolver.resolution import resolve

if TYPE_CHECKING:
    from collections.abc import Iterator

    from claude_code.project import Project
    from resolver.policy_data import Policy

_SCRIPT_BYTES = 1024 * 1024
_REWRITE_EFFECT = N_(
    "A model that it writes counts as the call's own, so inject keeps it, and auto mode refuses the call."
)
_ONE_CHOOSER = N_("Let one tool choose models: remove that hook, or run `model-guard mode --no-inject`.")


def check_other_hooks(scopes: dict[str, Settings], project: Project, policy: Policy) -> Iterator[Finding]:
    has_moai = False
    for origin, settings, plugin_root in _hook_sources(scopes, project):
        for hook in filter(_is_rival, wired_hooks(settings)):
            if "moai" in hook.command.lower():
                has_moai = True
            elif "updatedInput" in _source_of(hook, project, plugin_root):
                text = tr(
                    "Another hook in {origin} rewrites Agent calls: {command}. {effect}",
                    origin=origin,
                    command=hook.command,
                    effect=tr(_REWRITE_EFFECT),
                )
                yield Finding("fail" if policy["inject"] else "warn", text, tr(_ONE_CHOOSER))
            elif re.search("Agent|Task", hook.matcher):
                text = tr(
                    "Another hook in {origin} sees Agent calls, and may rewrite them: {command}",
                    origin=origin,
                    command=hook.command,
                )
                yield Finding(
                    "warn", text, tr("Nothing, unless it sets their model. {effect}", effect=tr(_REWRITE_EFFECT))
                )
    if has_moai:
        yield _compare_with_moai(project, policy)


def _hook_sources(scopes: dict[str, Settings], project: Project) -> Iterator[tuple[str, Settings, str]]:
    """Yield where hooks are wired: a name for the place, its content, and the plugin's folder if it is a plugin."""
    for scope, settings in scopes.items():
        yield tr("the {scope} settings", scope=scope), settings, ""
    for plugin in enabled_plugins(project):
        for path in plugin.places("hooks"):
            with suppress(UserError, OSError):
                yield tr("the plugin {name}", name=plugin.name), SettingsFile.read(path).data(), plugin.folder


def _is_rival(hook: WiredHook) -> bool:
    return hook.event == "PreToolUse" and not hook.program and any(map(hook.runs_for, AGENT_TOOLS))


def _source_of(hook: WiredHook, project: Project, plugin_root: str) -> str:
    """Return the command, and the text of any script that it names."""
    texts = [hook.command]
    folders = {"CLAUDE_PROJECT_DIR": project.root, "CLAUDE_PLUGIN_ROOT": plugin_root}
    for word in split(hook.command):
        path = Template(word).safe_substitute(folders)
        with suppress(OSError, ValueError):
            script = os.path.join(project.root, os.path.expanduser(os.path.expandvars(path)))
            texts.append(read_bytes(script, _SCRIPT_BYTES).decode(errors="replace"))
    return "\n".join(texts)


def _compare_with_moai(project: Project, policy: Policy) -> Finding:
    """Compare our models with those of MoAI-ADK's guard.

    MoAI-ADK reads its own two files alone, and knows no ceiling.
    """
    theirs = build_policy(read_sources([config_file(project, LLM_FILE), config_file(project, WORKFLOW_FILE)]))
    theirs["ceiling"] = ""
    pins_model = Agents(project).pins_model
    models = {agent: [resolve(rules, agent, pins_model).model for rules in (policy, theirs)] for agent in MATRIX}
    differences = [f"{agent} ({ours} here, {other} there)" for agent, (ours, other) in models.items() if ours != other]
    if not differences:
        return Finding("ok", tr("MoAI-ADK's own guard is installed too, and chooses the same models."))
    text = tr("MoAI-ADK's own guard chooses different models: {differences}.", differences=", ".join(differences))
    fix = tr(
        "Move those rules to {llm}, or set `enabled: false` in {workflow} so that 3.1 cannot block them.",
        llm=LLM_FILE,
        workflow=WORKFLOW_FILE,
    )
    return Finding("fail" if theirs["block"] else "warn", text, fix)
