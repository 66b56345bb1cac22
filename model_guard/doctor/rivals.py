"""Other hooks on the Agent tool. They are read, never run: a test event could set anything off."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from claude_code.agents import Agents
from claude_code.definitions import installed_plugins
from claude_code.names import AGENT_TOOLS
from common.cache import read_sources
from common.errors import UserError
from common.files import read_bytes
from model_guard.doctor.finding import Finding
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import Settings, WiredHook, split, wired_hooks
from resolver.config.layers import MATRIX, build_policy
from resolver.config.locations import LLM_FILE, WORKFLOW_FILE, config_file
from resolver.resolution import resolve

if TYPE_CHECKING:
    from collections.abc import Iterator

    from claude_code.project import Project
    from resolver.policy import Policy

_SCRIPT_BYTES = 1024 * 1024


def check_other_hooks(scopes: dict[str, Settings], project: Project, policy: Policy) -> Iterator[Finding]:
    sources = {f"the {scope} settings": (settings, "") for scope, settings in scopes.items()}
    for name, folder in installed_plugins(project):
        with suppress(UserError, OSError):
            sources[f"the plugin {name}"] = (
                SettingsFile.read(os.path.join(folder, "hooks", "hooks.json")).data(),
                folder,
            )
    has_moai = False
    for origin, (settings, plugin_root) in sources.items():
        for hook in filter(_is_rival, wired_hooks(settings)):
            fix = "Keep one rewriter: remove that hook, or run `model-guard mode --no-inject`."
            if "moai" in hook.command.lower():
                has_moai = True
            elif "updatedInput" in _source_of(hook, project, plugin_root):
                text = f"Another hook in {origin} rewrites Agent calls, and only one rewrite can win: {hook.command}"
                yield Finding("fail" if policy["inject"] else "warn", text, fix)
            elif re.search("Agent|Task", hook.matcher):
                yield Finding(
                    "warn", f"Another hook in {origin} sees Agent calls, and may rewrite them: {hook.command}", fix
                )
    if has_moai:
        yield _compare_with_moai(project, policy)


def _is_rival(hook: WiredHook) -> bool:
    return hook.event == "PreToolUse" and not hook.program and any(map(hook.runs_for, AGENT_TOOLS))


def _source_of(hook: WiredHook, project: Project, plugin_root: str) -> str:
    """The command, and the text of any script that it names."""
    texts = [hook.command]
    for word in split(hook.command):
        path = re.sub(
            r"\$\{?CLAUDE_(PROJECT_DIR|PLUGIN_ROOT)\}?", lambda m: plugin_root if "ROOT" in m[1] else project.root, word
        )
        with suppress(OSError, ValueError):
            script = os.path.join(project.root, os.path.expanduser(os.path.expandvars(path)))
            texts.append(read_bytes(script, _SCRIPT_BYTES).decode(errors="replace"))
    return "\n".join(texts)


def _compare_with_moai(project: Project, policy: Policy) -> Finding:
    """MoAI-ADK reads its own two files alone, and knows no ceiling."""
    theirs = build_policy(read_sources([config_file(project, LLM_FILE), config_file(project, WORKFLOW_FILE)]))
    theirs["ceiling"] = ""
    pins_model = Agents(project).pins_model
    models = {agent: [resolve(rules, agent, pins_model).model for rules in (policy, theirs)] for agent in MATRIX}
    differences = [f"{agent} ({ours} here, {other} there)" for agent, (ours, other) in models.items() if ours != other]
    if not differences:
        return Finding("ok", "MoAI-ADK's own guard is wired too, and resolves the same models.")
    text = f"MoAI-ADK's own guard resolves differently: {', '.join(differences)}."
    fix = f"Move those rules to {LLM_FILE}, or set `enabled: false` in {WORKFLOW_FILE} so that it cannot block them."
    return Finding("fail" if theirs["block"] else "warn", text, fix)
