"""List every agent that the policy can name, and what each resolves to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code.agents import Agents
from claude_code.names import INHERIT, agent_key, is_glob
from common.errors import TYPO_LIKENESS, nearest, unknown
from common.i18n import Translatable, message_of
from resolver.problems import new_problem
from resolver.resolution import resolve

if TYPE_CHECKING:
    from resolver.policy_data import Policy, Problem, Rule, RuleSource


_GLM_REASONING = {"low": "low", "medium": "high", "high": "high", "xhigh": "max", "max": "max"}


def catalog(policy: Policy, agents: Agents) -> dict[str, str]:
    """Map each agent's key to its proper spelling, with the matrix's agents first."""
    names: dict[str, str] = {}
    matrix = [rule["name"] for rule in _rules_from("default", policy)]
    plugin_overrides = [rule["name"] for rule in _rules_from("override", policy) if _is_plugin_agent(rule["name"])]
    for name in (*matrix, *(agent.name for agent in agents.all()), *policy["named_agents"], *plugin_overrides):
        names.setdefault(agent_key(name), name)
    return names


def proper_name(name: str, policy: Policy, agents: Agents) -> str:
    """Return the catalog's spelling of an agent that can have an override. Raise ValueError for any other name."""
    names = catalog(policy, agents)
    if agent_key(name) in names or _is_plugin_agent(name):
        return names.get(agent_key(name), name.strip())
    if is_glob(name):
        raise ValueError(
            Translatable(
                "{name!r} is a glob, but an override is for one agent. Put it under llm.profiles.all.", name=name
            )
        )
    raise ValueError(unknown("agent", name, names.values()))


def all_problems(policy: Policy, agents: Agents) -> list[Problem]:
    """Return the policy's problems, with the overrides and limits for agents that are not in the catalog."""
    problems = list(policy["problems"])
    for rule in _rules_from("override", policy):
        try:
            proper_name(rule["name"], policy, agents)
        except ValueError as error:
            problems.append(new_problem(rule["place"], message_of(error)))
    names = catalog(policy, agents)
    for limit in policy["limits"]:
        agent = limit["agent"]
        # A limit may well be for another project's agent, so only a near miss counts.
        if not is_glob(agent) and agent_key(agent) not in names and nearest(agent, names.values(), TYPO_LIKENESS):
            problems.append(new_problem(limit["place"], unknown("agent", agent, names.values())))
    return problems


def resolved_table(policy: Policy, agents: Agents) -> list[dict[str, str]]:
    """Return a row for each agent that a rule reaches."""
    rows = []
    for key, name in catalog(policy, agents).items():
        resolution = resolve(policy, name, agents.pins_model)
        if not resolution.rules:
            continue
        row = {
            "agent": name,
            "group": policy["groups"].get(key, ""),
            "model": resolution.model,
            "effort": resolution.effort,
            "source": resolution.source,
        }
        if policy["backend"] == "glm":
            reasoning = "max" if name == "manager-develop" else _GLM_REASONING.get(resolution.effort, "")
            row |= {"glm_model": INHERIT, "glm_reasoning": reasoning}
        rows.append(row)
    return rows


def unmapped_agents(policy: Policy, agents: Agents) -> list[str]:
    """Return the agents here that run on their parent's model, since neither the policy nor their file names one."""
    unpinned = (agent.name for agent in agents.all() if not agent.model)
    return [name for name in unpinned if resolve(policy, name, agents.pins_model).model == INHERIT]


def lost_rules(before: Policy, after: Policy, agents: Agents) -> list[str]:
    """Return the agents and globs that have a model under one policy, and none under the next."""
    names = [*catalog(before, agents).values(), *(rule["name"] for rule in before["globs"])]
    return [
        name
        for name in dict.fromkeys(names)
        if resolve(before, name, agents.pins_model).model != INHERIT
        and resolve(after, name, agents.pins_model).model == INHERIT
    ]


def _rules_from(source: RuleSource, policy: Policy) -> list[Rule]:
    return [rule for rules in policy["rules"].values() for rule in rules if rule["source"] == source]


def _is_plugin_agent(name: str) -> bool:
    plugin, _, agent = name.partition(":")
    return bool(plugin.strip() and agent.strip()) and not is_glob(name)
