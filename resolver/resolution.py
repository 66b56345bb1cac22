"""Resolve the model and effort that the policy gives an agent."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from claude_code.names import FORK, INHERIT, agent_key, is_above, is_glob

if TYPE_CHECKING:
    from resolver.policy_data import Policy, Problem, Rule


class Resolution:
    def __init__(
        self,
        model: str = INHERIT,
        effort: str = "",
        source: str = INHERIT,
        *,
        rules: tuple[Rule, ...] = (),
        error: Problem | None = None,
    ) -> None:
        self.model = model
        self.effort = effort
        self.source = source
        self.rules = rules  # the rule that won, then those that it took its model from
        self.error = error

    def __str__(self) -> str:
        return f"{self.model}/{self.effort}" if self.effort else self.model


def resolve(policy: Policy, agent: str, pins_model: Callable[[str], bool]) -> Resolution:
    """Return the model and effort of the first rule that reaches the agent, lowered to the ceiling.

    `pins_model` tells whether an agent's own file names a model. It is asked only when a glob matches.
    """
    rules: tuple[Rule, ...] = ()
    for rule in _hits(policy, agent, pins_model):
        if policy["error"] and not rule["is_managed"]:  # another file's error cannot put a managed rule in doubt
            break
        rules += (rule,)
        if rule["error"]:
            return Resolution(rules=rules, error=rule["error"])
        if rule["model"] == INHERIT:
            return Resolution(source=rule["source"], rules=rules)
        if rule["model"]:
            model = policy["ceiling"] if is_above(rule["model"], policy["ceiling"]) else rule["model"]
            return Resolution(model, rules[0]["effort"], rules[0]["source"], rules=rules)
    return Resolution(rules=rules, error=policy["error"])


def without_matrix(policy: Policy) -> Policy:
    """Return the policy for a session that may have no Claude models: only the rules that somebody wrote."""
    written = {key: [rule for rule in rules if rule["source"] != "default"] for key, rules in policy["rules"].items()}
    return {**policy, "rules": written}


def matches(name_or_glob: str, agent: str) -> bool:
    """Return whether a name or a glob of the config means this agent."""
    if name_or_glob == "*":
        return True
    if not is_glob(name_or_glob):
        return agent_key(name_or_glob) == agent_key(agent)
    from fnmatch import fnmatchcase

    # Separators are unified here, not dropped: `test-*` must not catch `tester`.
    return fnmatchcase(_words(agent), _words(name_or_glob).replace("[", "[[]"))


def rule_key(name_or_glob: str) -> str:
    """Return a key that is equal for two spellings of one name or glob. `test-*` and `test*` are two globs."""
    return _words(name_or_glob) if is_glob(name_or_glob) else agent_key(name_or_glob)


def _hits(policy: Policy, agent: str, pins_model: Callable[[str], bool]) -> Iterator[Rule]:
    key = agent_key(agent)
    if key == FORK:
        return
    yield from policy["rules"].get(key, ())
    globs = [rule for rule in policy["globs"] if matches(rule["name"], agent)]
    if globs and not pins_model(agent):
        yield from globs


def _words(name: str) -> str:
    return "-".join(map(agent_key, name.replace("-", " ").replace("_", " ").split()))
