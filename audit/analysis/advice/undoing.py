"""Taking back a rule that has cost more than it saved."""

from typing import NamedTuple

from audit.analysis.advice.decision import FEWEST_RUNS
from audit.analysis.command_lines import guard_command
from audit.analysis.intervals import SMALLEST_DIFFERENCE
from audit.analysis.savings import Comparison, Saving
from claude_code.names import INHERIT, is_above
from resolver.config.locations import user_config
from resolver.policy_data import Policy
from resolver.problems import is_in_file
from resolver.resolution import resolve


class Regret(NamedTuple):
    """A change that has cost more."""

    comparison: Comparison
    undo: str  # a command, or "" where the guard makes that change no longer


def regrets(saving: Saving, policy: Policy) -> list[Regret]:
    """The dearest first."""
    dearer = [comparison for comparison in saving.comparisons if comparison.finding == "cost more"]
    dearer.sort(key=lambda comparison: comparison.saved_usd.estimate)
    return [Regret(comparison, _undo(comparison, policy)) for comparison in dearer]


def doubts(saving: Saving, policy: Policy) -> list[Regret]:
    """The rules in force that have cost clearly more so far, although it is too early to tell."""
    suspects = [
        comparison
        for comparison in saving.comparisons
        if comparison.finding == "too early"
        and not comparison.change.trial
        and comparison.ratio.estimate > 1 + SMALLEST_DIFFERENCE
        and min(comparison.costs.runs, comparison.baseline.costs.runs) >= FEWEST_RUNS
    ]
    return [Regret(comparison, undo) for comparison in suspects if (undo := _undo(comparison, policy))]


def _undo(comparison: Comparison, policy: Policy) -> str:
    agent, change = comparison.agent, comparison.change
    if change.trial:
        trial = policy["trials"].get(change.agent)
        is_running = trial and trial["id"] == change.trial and not trial["ended"]
        return guard_command("trial stop", agent) if is_running else ""
    if change.after.model == policy["ceiling"] and is_above(change.before.model, policy["ceiling"]):
        return guard_command("ceiling off", is_for_user=_is_users(policy["places"].get("ceiling", "")))
    resolution = resolve(policy, agent, pins_model=lambda _agent: False)
    efforts = {resolution.effort, change.after.effort} - {""}
    if resolution.model != change.after.model or len(efforts) > 1:
        return ""
    rule = resolution.rules[0]
    if rule["is_managed"]:
        return guard_command("explain", agent)
    is_for_user = _is_users(rule["place"])
    is_its_only_rule = policy["rules"].get(change.agent) == [rule] and rule["place"] and not policy["globs"]
    if is_its_only_rule:
        words = "override unset" if rule["source"] == "override" else "profile unset"
        return guard_command(words, agent, is_for_user=is_for_user)
    return guard_command("override set", agent, then=INHERIT, is_for_user=is_for_user)


def _is_users(place: str) -> bool:
    return is_in_file(place, user_config())
