"""The resolved policy in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from model_guard.terminal import say, say_table, say_wrapped
from resolver.catalog import all_problems, resolved_table, unmapped_agents
from resolver.policy import describe

if TYPE_CHECKING:
    from claude_code.agents import Agents
    from resolver.policy import Policy

SWITCHES = {"block": "enabled", "inject": "inject", "advise": "advise"}  # our word to the config's key


def show_policy(policy: Policy, agents: Agents) -> None:
    ceiling = f", ceiling {policy['ceiling']}" if policy["ceiling"] else ""
    say(f"Profile {policy['profile']}, backend {policy['backend']}{ceiling}; {modes(policy)}\n")
    columns = {"agent": "Agent", "group": "Group", "model": "Model", "effort": "Effort", "source": "Source"}
    columns |= {"glm_reasoning": "GLM reasoning"} if policy["backend"] == "glm" else {}
    rows = [[row[key] for key in columns] for row in resolved_table(policy, agents)]
    say_table(list(columns.values()), rows, text_columns=len(columns))
    if unmapped := unmapped_agents(policy, agents):
        say_wrapped(f"\nUnmapped, so they run on their parent's model: {', '.join(unmapped)}.")
        say("Map one with `model-guard override set AGENT MODEL`.")
    warn_of_problems(policy, agents)


def modes(policy: Policy) -> str:
    return ", ".join(f"{name} {'on' if is_on else 'off'}" for name, is_on in switch_states(policy).items())


def switch_states(policy: Policy) -> dict[str, bool]:
    return {"block": policy["block"], "inject": policy["inject"], "advise": policy["advise"]}


def warn_of_problems(policy: Policy, agents: Agents) -> None:
    for problem in all_problems(policy, agents):
        say(f"Warning: {describe(problem)}", err=True)


def warn_if_outranked(policy: Policy, key: str, saved_in: str) -> None:
    place = policy["places"].get(key, saved_in)
    if place.rpartition(":")[0] not in (saved_in, ""):
        say(f"Warning: {place} also sets {key}, and wins in this project.", err=True)
