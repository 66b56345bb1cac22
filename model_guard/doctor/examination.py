"""All the checks, in the order in which they are shown."""

from collections.abc import Iterator

from claude_code.agents import Agents
from claude_code.project import Project
from claude_code.settings import SCOPES, settings_path
from common.errors import UserError
from delegate.config import load_config
from model_guard.doctor import activity, client, delegation, rivals, wired
from model_guard.doctor.finding import Finding
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import DELEGATE_HOOK, GUARD, Settings
from resolver.catalog import all_problems
from resolver.policy import describe, load_policy


def config_problems(project: Project) -> list[str]:
    config = load_config(project)
    problems = [describe(problem) for problem in all_problems(load_policy(project), Agents(project))]
    return list(dict.fromkeys(problems + config["faults"] + config["project_faults"] + config["warnings"]))


def examine(project: Project) -> Iterator[Finding]:
    problems = config_problems(project)
    yield from (Finding("fail", problem, "Edit that line, then run `model-guard check`.") for problem in problems)
    if not problems:
        yield Finding("ok", "The config is sound.")
    scopes: dict[str, Settings] = {}
    for scope in SCOPES:
        try:
            scopes[scope] = SettingsFile.read(settings_path(scope, project)).data()
        except (UserError, OSError) as error:
            yield Finding("fail", str(error), "Mend the file: Claude Code ignores all of it, hooks included.")
    policy = load_policy(project)
    yield from wired.check_hook(GUARD, scopes, project)
    yield from wired.check_plugin(project)
    yield from activity.check_activity(project)
    yield from client.check_overrules(project, policy)
    yield from client.check_version(project)
    yield from rivals.check_other_hooks(scopes, project, policy)
    if wired.commands_of(DELEGATE_HOOK, scopes):
        yield from wired.check_hook(DELEGATE_HOOK, scopes, project)
        yield from delegation.check_delegation(scopes, project)
    else:
        yield Finding("ok", "Delegation is not wired. `model-guard init` adds it.")
