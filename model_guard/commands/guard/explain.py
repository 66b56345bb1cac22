"""`model-guard explain`."""

import os

import click

from claude_code.agents import Agents
from claude_code.names import FORK, INHERIT, agent_key, plain_name
from claude_code.overrules import find_overrules
from claude_code.project import current_project
from claude_code.settings import ClientSettings
from common.errors import UserError
from model_guard.commands.arguments import agent_argument
from model_guard.terminal import say
from model_guard.views.limits import describe_limit
from model_guard.views.policy import describe_ceiling, modes
from resolver.catalog import proper_name
from resolver.config.locations import managed_config
from resolver.limits import run_limit
from resolver.policy import load_policy
from resolver.policy_data import Policy, Problem, Rule
from resolver.problems import config_notice, describe
from resolver.resolution import Resolution, resolve


@click.command()
@agent_argument
def explain(agent: str) -> None:
    """Say which rule gives AGENT its model. Also names any setting that overrides that rule."""
    project = current_project()
    policy = load_policy(project)
    agents = Agents(project)
    try:
        agent = proper_name(agent, policy, agents)
    except ValueError as error:
        say(f"Warning: {error}", err=True)
    resolution = resolve(policy, agent, agents.pins_model)
    if resolution.error:
        raise UserError(_despite(resolution.error, agent, policy))
    if policy["error"] or policy["fallbacks"]:
        say(f"Warning: {config_notice(policy)}", err=True)
    say(f"{agent}: {resolution} (source: {resolution.source})")
    for label, text in _grounds(agent, resolution, policy, agents):
        say(f"  {label + ':':8} {text}")
    for overrule in find_overrules(ClientSettings(project)):
        if overrule.touches(resolution.model, resolution.effort):
            say(f"  {'Overridden' if overrule.is_error else 'Note'}: {overrule.finding}\n    Fix: {overrule.fix}")


def _despite(error: Problem, agent: str, policy: Policy) -> str:
    """Describe a config error, and what is still enforced in spite of it."""
    lines = [describe(error), f"Until then no rule applies to {agent}. `model-guard check` lists every problem."]
    if ceiling := policy["enforced_ceiling"]:
        lines.append(f"The ceiling {ceiling} is still enforced ({policy['places']['enforced_ceiling']}).")
    if limit := run_limit(policy["limits"], agent):
        lines.append(f"This limit is still enforced: {describe_limit(limit)}")
    return "\n".join(lines)


def _grounds(agent: str, resolution: Resolution, policy: Policy, agents: Agents) -> list[tuple[str, str]]:
    """Return everything that bears on the agent, each with its label."""
    lines = [("Profile", f"{policy['profile']} ({policy['places'].get('profile', 'default')})")]
    for index, rule in enumerate(resolution.rules):
        lines.append(("Then" if index else "Rule", _describe_rule(rule, policy)))
    if not resolution.rules:
        lines.append(("Rule", "none, so the guard does not check or set its model"))
    if policy["ceiling"]:
        lines.append(("Ceiling", _ceiling_effect(agent, resolution, policy)))
    if (definition := agents.find(agent)) and definition.model:
        origin = definition.path or "Claude Code"
        lines.append(
            ("Pinned", f"{plain_name(definition.model)}, by {origin}. Globs skip it; a model in the call beats it")
        )
    if limit := run_limit(policy["limits"], agent):
        lines.append(("Limit", describe_limit(limit)))
    lines.append(("Modes", modes(policy)))
    if os.path.exists(managed_config()):
        lines.append(("Managed", f"{managed_config()}, whose keys no other file overrides"))
    if unused := policy["unused_overrides"].get(agent_key(agent)):
        lines.append(("Ignored", describe(unused)))
    lines += [("Expired", describe(notice)) for notice in policy["expired"]]
    return lines


def _describe_rule(rule: Rule, policy: Policy) -> str:
    gives = "/".join(filter(None, (rule["model"], rule["effort"]))) or "nothing"
    text = f"{rule['name']} gives {gives}, in {rule['place'] or 'the default matrix, column ' + policy['profile']}"
    for key, place in rule["borrowed"].items():
        text += f"; its {key} comes from {place}"
    if rule["until"]:
        text += f"; until {rule['until']}"
    return f"{text}; reason: {rule['reason']}" if rule["reason"] else text


def _ceiling_effect(agent: str, resolution: Resolution, policy: Policy) -> str:
    if agent_key(agent) == FORK:
        return "none for a fork, which always runs on its parent's model"
    is_lowered = resolution.model not in (INHERIT, *(rule["model"] for rule in resolution.rules))
    return describe_ceiling(policy, effect=" lowers it" if is_lowered else "")
