"""Run all the checks, in the order in which they are shown."""

import os
from collections.abc import Iterator

from claude_code.agents import Agents
from claude_code.project import Project
from common.errors import UserError
from common.i18n import tr
from delegate.config import load_config
from model_guard.doctor import activity, client, delegation, enforcement, export, rivals, store, wired
from model_guard.doctor.finding import Finding
from model_guard.install.scopes import settings_files
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import Settings
from resolver.catalog import all_problems
from resolver.config.locations import managed_config
from resolver.policy import load_policy
from resolver.problems import describe


def config_problems(project: Project) -> list[str]:
    config = load_config(project)
    problems = [describe(problem) for problem in all_problems(load_policy(project), Agents(project))]
    return list(dict.fromkeys(problems + config["errors"] + config["project_errors"] + config["warnings"]))


def examine(project: Project) -> Iterator[Finding]:
    problems = config_problems(project)
    yield from (Finding("fail", problem, tr("Edit that line, then run `model-guard check`.")) for problem in problems)
    if not problems:
        yield Finding("ok", tr("The config is valid."))
    policy = load_policy(project)
    yield from (
        Finding("warn", describe(notice), tr("Remove the rule, or set a later date.")) for notice in policy["expired"]
    )
    if os.path.exists(managed_config()):
        yield Finding(
            "ok", tr("Your organization's config in {path} overrides every other file.", path=managed_config())
        )
    scopes: dict[str, Settings] = {}
    for scope, path in settings_files(project):
        try:
            settings = SettingsFile.read(path).data()
        except (UserError, OSError) as error:
            yield Finding("fail", str(error), tr("Fix the file: Claude Code ignores all of it, hooks included."))
        else:
            scopes[scope] = _joined(scopes[scope], settings) if scope in scopes else settings
    yield from wired.check_guard(scopes, project)
    client_version = client.installed_version(project)
    yield from enforcement.check_enforcement(project, policy, client_version)
    yield from activity.check_activity(project)
    yield from store.check_store()
    yield from export.check_export(project, policy)
    yield from client.check_overrules(project, policy)
    yield client.check_version(client_version)
    yield from rivals.check_other_hooks(scopes, project, policy)
    yield from delegation.check_delegation(scopes, project)


def _joined(first: Settings, second: Settings) -> Settings:
    """Return the hooks and the permission rules of two managed files, which all apply."""
    joined: Settings = {"hooks": {}, "permissions": {}}
    for settings in (first, second):
        for section, lists in joined.items():
            for name, entries in settings.get(section, {}).items():
                if isinstance(entries, list):
                    lists.setdefault(name, []).extend(entries)
    return joined
