"""Which way the policy reaches an agent here, and whether the limits can be measured."""

import os
from collections.abc import Iterator

from claude_code.permissions import takes_rewrite
from claude_code.project import Project
from claude_code.settings import ClientSettings
from hooks.server.limits.spending import has_seen_a_plan, spending_folder
from model_guard.doctor.finding import Finding
from model_guard.install import plugin
from model_guard.install.standalone import active_standalone
from resolver.policy_data import Policy

MODS_SINCE = (2, 1, 287)


def check_enforcement(project: Project, policy: Policy, client_version: tuple[int, ...] | None) -> Iterator[Finding]:
    """`client_version` is None where it is unknown."""
    is_too_old = client_version is not None and client_version < MODS_SINCE
    has_mod = not is_too_old and _has_current_plugin(project)
    fix = "Run `claude update`." if is_too_old else "Run `model-guard init`, and restart Claude Code."
    if has_mod:
        yield Finding("ok", "The policy travels through the plugin's mod, to every kind of agent in every mode.")
    else:
        is_needed = bool(policy["inject"] or policy["enforced_ceiling"])
        yield _without_mod(_starting_mode(project, is_too_old), is_needed, fix)
    if policy["limits"] and not has_mod:
        yield Finding("fail", "The limits hold nothing back without the plugin's mod.", fix)
    elif policy["limits"]:
        yield from _check_limits(policy)


def _has_current_plugin(project: Project) -> bool:
    """The first release's mod, which lacks this file, reaches only workflow agents and forked skills."""
    folder = plugin.loaded_folder(project)
    return bool(active_standalone(project) or (folder and os.path.isfile(os.path.join(folder, "hooks", "guard.js"))))


def _starting_mode(project: Project, is_old_client: bool) -> str:
    permissions = ClientSettings(project).merged().get("permissions")
    chosen = permissions.get("defaultMode") if isinstance(permissions, dict) else None
    return str(chosen or ("default" if is_old_client else "auto"))


def _without_mod(mode: str, is_needed: bool, fix: str) -> Finding:
    if takes_rewrite(mode):
        text = "The policy travels by the hook's rewrite: to Agent calls alone, and not in auto or plan mode."
        return Finding("warn" if is_needed else "ok", text, fix if is_needed else "")
    if is_needed:
        return Finding("fail", f"Inject is on, but in {mode} mode it cannot work without the plugin's mod.", fix)
    return Finding("ok", f"The hook observes and advises. In {mode} mode, inject would need the plugin's mod.")


def _check_limits(policy: Policy) -> Iterator[Finding]:
    keys = {limit["key"] for limit in policy["limits"]}
    if _can_be_written(spending_folder()):
        yield Finding("ok", f"The mod holds agents to these limits: {', '.join(sorted(keys))}.")
    else:
        text = f"Spending cannot be recorded in {spending_folder()}, so the limits hold nothing back."
        yield Finding("fail", text, "Make it a folder that you can write to.")
    if keys & {"economy_at", "ask_at"} and not has_seen_a_plan():
        text = "No session has had a subscription's usage figures yet, so the plan's limits hold nothing back."
        yield Finding("warn", text, "Sign in with a subscription and use an agent. With an API key, set day_usd.")
    if "economy_at" in keys and not policy["inject"]:
        yield Finding("warn", "economy_at does nothing while inject is off.", "Run `model-guard mode --inject`.")


def _can_be_written(folder: str) -> bool:
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)
