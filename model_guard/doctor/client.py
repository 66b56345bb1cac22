"""Check whether Claude Code, as it is set up here, will do what the policy asks."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from claude_code.agents import Agents
from claude_code.names import INHERIT
from claude_code.overrules import find_overrules
from claude_code.policy_sources import outranking_source
from claude_code.settings import ClientSettings
from claude_code.versions import Version, dotted, parse_version
from common.i18n import tr
from model_guard.doctor.finding import Finding
from model_guard.doctor.wired import is_managed
from model_guard.install.managed import enabling_settings
from model_guard.install.plugin import is_enabled_in
from model_guard.install.registration import run_claude
from model_guard.install.standalone import active_standalone
from resolver.catalog import resolved_table

if TYPE_CHECKING:
    from collections.abc import Iterator

    from claude_code.project import Project
    from resolver.policy_data import Policy

_EFFORT_SINCE = (2, 1, 292)


def check_overrules(project: Project, policy: Policy) -> Iterator[Finding]:
    settings = ClientSettings(project)
    findings = [*_discarded_roll_out(settings), *_switched_off(settings, project)]
    in_use = {(row["model"], row["effort"]) for row in resolved_table(policy, Agents(project))}
    in_use.add((policy["ceiling"], ""))
    for overrule in find_overrules(settings):
        if any(overrule.touches(model, effort) for model, effort in in_use if model != INHERIT):
            findings.append(Finding("fail" if overrule.is_error else "warn", overrule.finding, overrule.fix))
    yield from findings or [
        Finding("ok", tr("No variable or setting overrides the model policy (which model each agent should use)."))
    ]


def _discarded_roll_out(settings: ClientSettings) -> Iterator[Finding]:
    drop_ins = [path for path in settings.managed_paths if is_enabled_in(settings.files[path])]
    source = outranking_source(settings.environment) if drop_ins else None
    if source and not is_enabled_in(source.settings):
        text = tr(
            "Claude Code takes {source} in place of {path}, so the managed plugin is not loaded.",
            source=source.name,
            path=drop_ins[0],
        )
        yield Finding(
            "fail",
            text,
            tr("Ask your administrator to add this there: {settings}", settings=json.dumps(enabling_settings())),
        )


def _switched_off(settings: ClientSettings, project: Project) -> Iterator[Finding]:
    """Yield a finding for each setting that disables our hooks.

    Managed hooks survive all but a managed `disableAllHooks`, and a plugin's survive a lock to plugins too.
    """
    disabled_in = settings.switched_on_in("disableAllHooks")
    has_managed_hooks = is_managed(project)
    if disabled_in in settings.managed_paths or (disabled_in and not has_managed_hooks):
        yield Finding("fail", _hooks_off("disableAllHooks", disabled_in), tr("Remove disableAllHooks."))
    if has_managed_hooks:
        return
    if path := settings.switched_on_in("allowManagedHooksOnly"):
        yield Finding(
            "fail",
            _hooks_off("allowManagedHooksOnly", path),
            tr("Ask your administrator to deploy what `model-guard init --scope managed` writes."),
        )
    elif (path := settings.locked_to_plugins("hooks")) and not active_standalone(project):
        fix = tr(
            "Install agent-model-guard from its marketplace with /plugin, or ask your administrator to deploy what "
            "`model-guard init --scope managed` writes."
        )
        yield Finding("fail", _hooks_off("strictPluginOnlyCustomization", path), fix)


def _hooks_off(setting: str, path: str) -> str:
    return tr("{setting} in {path} switches our hooks off.", setting=setting, path=path)


def installed_version(project: Project) -> Version | None:
    """Return what `claude --version` says, or None where there is no `claude`."""
    return parse_version(run_claude(["--version"], project) or "")


def check_version(version: Version | None) -> Finding:
    if version is None:
        return Finding("warn", tr("Claude Code's version is unknown."), tr("Put `claude` on the PATH."))
    installed = dotted(version)
    if version < _EFFORT_SINCE:
        text = tr(
            "Claude Code {installed} ignores the effort that Model Guard sets in a call, which needs {needed}.",
            installed=installed,
            needed=dotted(_EFFORT_SINCE),
        )
        return Finding("warn", text, tr("Run `claude update`."))
    return Finding("ok", tr("Claude Code is version {installed}.", installed=installed))
