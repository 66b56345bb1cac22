"""`model-guard explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from claude_code.agents import Agents
from claude_code.names import INHERIT
from claude_code.overrules import find_overrules
from claude_code.project import current_project
from claude_code.settings import ClientSettings
from common.errors import UserError
from model_guard.commands.arguments import agent_argument
from model_guard.terminal import say
from model_guard.views.policy import modes
from resolver.catalog import proper_name
from resolver.policy import describe, load_policy, sound
from resolver.resolution import resolve

if TYPE_CHECKING:
    from resolver.policy import Policy, Rule


@click.command()
@agent_argument
def explain(agent: str) -> None:
    """Say which rule gives AGENT its model. Also names what outranks that rule."""
    project = current_project()
    policy, agents = sound(load_policy(project)), Agents(project)
    try:
        agent = proper_name(agent, policy, agents)
    except ValueError as error:
        say(f"Warning: {error}", err=True)
    resolution = resolve(policy, agent, agents.pins_model)
    if resolution.fault:
        raise UserError(f"{describe(resolution.fault)} Until then {agent} is left alone.")
    say(f"{agent}: {resolution} (source: {resolution.source})")
    say(f"  Profile: {policy['profile']} ({policy['places'].get('profile', 'default')})")
    for index, rule in enumerate(resolution.rules):
        say(f"  {'Then:   ' if index else 'Rule:   '} {_describe_rule(rule, policy)}")
    if not resolution.rules:
        say("  Rule:    none, so nothing is expected or injected")
    if policy["ceiling"]:
        effect = (
            "lowers it"
            if resolution.model != INHERIT and resolution.model != resolution.rules[-1]["model"]
            else "holds"
        )
        say(f"  Ceiling: {policy['ceiling']} {effect} ({policy['places']['ceiling']})")
    if (definition := agents.find(agent)) and definition.model:
        origin = definition.path or "Claude Code"
        say(f"  Pinned:  {definition.model}, by {origin}. Globs skip it; a model in the call beats it")
    say(f"  Modes:   {modes(policy)}")
    for overrule in find_overrules(ClientSettings(project)):
        if resolution.model in (*overrule.models, INHERIT):
            say(f"  {'Outranked' if overrule.is_fault else 'Note'}: {overrule.finding}\n    Fix: {overrule.fix}")


def _describe_rule(rule: Rule, policy: Policy) -> str:
    gives = "/".join(filter(None, (rule["model"], rule["effort"])))
    return f"{rule['name']} gives {gives}, in {rule['place'] or 'the default matrix, column ' + policy['profile']}"
