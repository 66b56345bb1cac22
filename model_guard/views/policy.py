"""Show the resolved policy in a terminal."""

from claude_code.agents import Agents
from claude_code.names import is_glob, plain_name
from model_guard.terminal import say, say_table, say_wrapped
from resolver.catalog import all_problems, catalog, lost_rules, resolved_table, unmapped_agents
from resolver.policy_data import Policy
from resolver.problems import LAST_VALID_APPLIES, describe, is_in_file
from resolver.resolution import matches, resolve, rule_key

# Our word for each switch, and its key in the config.
SWITCHES = {"block": "enabled", "inject": "inject", "advise": "advise", "status_line": "status_line"}


def show_policy(policy: Policy, agents: Agents, *, only_present: bool = False) -> None:
    """Print each agent's model and effort.

    `only_present` leaves out the rules for agents that this project does not have.
    """
    ceiling = f", ceiling {policy['ceiling']}" if policy["ceiling"] else ""
    say(f"Profile {policy['profile']}, backend {policy['backend']}{ceiling}; {modes(policy)}\n")
    columns = {"agent": "Agent", "group": "Group", "model": "Model", "effort": "Effort", "source": "Source"}
    columns |= {"glm_reasoning": "GLM reasoning"} if policy["backend"] == "glm" else {}
    table = resolved_table(policy, agents)
    if only_present:
        del columns["group"]
        table = [row for row in table if agents.find(row["agent"])]
    rows = [[row[key] for key in columns] for row in table]
    say_table(list(columns.values()), rows, text_columns=len(columns))
    if unmapped := unmapped_agents(policy, agents):
        say_wrapped(f"\nNo rule, so they run on their parent's model: {_listed(unmapped)}.")
        say("Give one a model with `model-guard override set AGENT MODEL`, or all with '*' for AGENT.")
    warn_of_problems(policy, agents)


def show_outcome(name: str, policy: Policy, agents: Agents) -> None:
    """Say what an agent resolves to after an edit, or which agents a glob reaches."""
    resolution = resolve(policy, name, agents.pins_model)
    if resolution.error:
        say(f"It has no effect until this is fixed: {describe(resolution.error)}")
    elif is_glob(name):
        _show_reach(name, policy, agents)
    else:
        origin = (resolution.source, resolution.rules[0]["place"] if resolution.rules else "")
        say(f"{name} now gets {resolution} ({', '.join(filter(None, origin))}).")


def _show_reach(glob: str, policy: Policy, agents: Agents) -> None:
    """Print the agents that match the glob, grouped by their model and its source."""
    groups: dict[str, list[str]] = {}
    for agent in filter(lambda agent: matches(glob, agent), catalog(policy, agents).values()):
        resolution = resolve(policy, agent, agents.pins_model)
        if not resolution.rules:
            heading = "Pinned by their own file" if agents.pins_model(agent) else "No rule"
        elif rule_key(resolution.rules[0]["name"]) == rule_key(glob):
            heading = f"Now {resolution}, by {resolution.rules[0]['place']}"
        else:
            heading = "Kept by another rule"
        groups.setdefault(heading, []).append(agent)
    for heading, names in groups.items():
        say(f"{heading}: {_listed(names)}.")
    if not groups:
        say(f"No agent here matches {glob} yet.")


def describe_ceiling(policy: Policy, effect: str = "") -> str:
    """Return the ceiling, its line, and whether spawns are really lowered to it."""
    if not policy["ceiling"]:
        return "no ceiling"
    ceiling = f"{policy['ceiling']}{effect} ({policy['places']['ceiling']})"
    enforced = policy["enforced_ceiling"]
    if enforced == policy["ceiling"]:
        return f"{ceiling}, enforced" if policy["inject"] else f"{ceiling}, enforced although inject is off here"
    reported = f"{ceiling}, reported but not enforced, since inject is off"
    return f"{reported}; {enforced} ({policy['places']['enforced_ceiling']}) is enforced" if enforced else reported


def modes(policy: Policy) -> str:
    """Return the switches that bear on a spawn."""
    states = switch_states(policy)
    return ", ".join(f"{name} {'on' if states[name] else 'off'}" for name in ("block", "inject", "advise"))


def switch_states(policy: Policy) -> dict[str, bool]:
    return {
        "block": policy["block"],
        "inject": policy["inject"],
        "advise": policy["advise"],
        "status_line": policy["status_line"],
    }


def warn_of_problems(policy: Policy, agents: Agents) -> None:
    for problem in (*all_problems(policy, agents), *policy["expired"]):
        say(f"Warning: {describe(problem)}", err=True)
    if policy["fallbacks"]:
        say(LAST_VALID_APPLIES, err=True)


def warn_of_lost_rules(before: Policy, after: Policy, agents: Agents) -> None:
    if lost := _listed(lost_rules(before, after, agents)):
        change = f"had a model under {before['profile']} and have no rule under {after['profile']}"
        say(f"Warning: these {change}, which can raise the bill: {lost}.", err=True)
        say("A rule from `model-guard override set` applies in every profile.", err=True)


def warn_if_outranked(policy: Policy, key: str, saved_in: str) -> None:
    place = policy["places"].get(key, saved_in)
    if not is_in_file(place, saved_in):
        say(f"Warning: {place} also sets {key}, and wins in this project.", err=True)


def _listed(agents: list[str]) -> str:
    return ", ".join(map(plain_name, agents))
