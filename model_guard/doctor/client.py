"""Whether Claude Code, as it is set up here, will do what the policy asks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from claude_code.agents import Agents
from claude_code.overrules import find_overrules
from claude_code.settings import ClientSettings
from model_guard.doctor.finding import Finding
from model_guard.install.plugin import run_claude
from resolver.catalog import resolved_table

if TYPE_CHECKING:
    from collections.abc import Iterator

    from claude_code.project import Project
    from resolver.policy import Policy

TESTED_VERSION = "2.1.358"
_EFFORT_SINCE = "2.1.292"


def check_overrules(project: Project, policy: Policy) -> Iterator[Finding]:
    settings = ClientSettings(project)
    for path, content in settings.files.items():
        for key in ("disableAllHooks", "allowManagedHooksOnly"):
            if content.get(key) is True:
                yield Finding("fail", f"{key} in {path} switches our hooks off.", f"Remove {key}.")
    in_use = {row["model"] for row in resolved_table(policy, Agents(project))} | {policy["ceiling"]}
    overrules = [overrule for overrule in find_overrules(settings) if in_use.intersection(overrule.models)]
    yield from (Finding("fail" if found.is_fault else "warn", found.finding, found.fix) for found in overrules)
    if not overrules:
        yield Finding("ok", "Nothing in the environment or the settings overrules the policy.")


def check_version(project: Project) -> Iterator[Finding]:
    match = re.search(r"\d+\.\d+\.\d+", run_claude(["--version"], project) or "")
    if not match:
        yield Finding("warn", "Claude Code's version is unknown.", "Put `claude` on the PATH.")
    elif _numbers(match[0]) < _numbers(_EFFORT_SINCE):
        text = f"Claude Code {match[0]} ignores an injected effort, which needs {_EFFORT_SINCE}, and may lack mods."
        yield Finding("warn", text, "Run `claude update`.")
    elif _numbers(match[0]) < _numbers(TESTED_VERSION):
        text = f"Claude Code {match[0]} is older than {TESTED_VERSION}, on which the plugin's mod is tested."
        yield Finding("warn", text, "Run `claude update`.")
    else:
        yield Finding("ok", f"Claude Code is {match[0]}; we test on {TESTED_VERSION}.")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
