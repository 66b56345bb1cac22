"""Which model and effort the policy gives an agent."""

from __future__ import annotations

from claude_code.names import FORK, INHERIT, agent_key, is_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from resolver.policy import Policy, Problem, Rule


class Resolution:
    def __init__(
        self,
        model: str = INHERIT,
        effort: str = "",
        source: str = INHERIT,
        *,
        rules: tuple[Rule, ...] = (),
        fault: Problem | None = None,
    ) -> None:
        self.model = model
        self.effort = effort
        self.source = source
        self.rules = rules  # the rule that won, then those that it took its model from
        self.fault = fault

    def __str__(self) -> str:
        return f"{self.model}/{self.effort}" if self.effort else self.model


def resolve(policy: Policy, agent: str, pins_model: Callable[[str], bool]) -> Resolution:
    """`pins_model` tells whether an agent's own file names a model. It is asked only when a glob matches."""
    if policy["fault"]:
        return Resolution(fault=policy["fault"])
    sources: list[str] = []
    rules: tuple[Rule, ...] = ()
    for source, rule in _hits(policy, agent, pins_model):
        sources.append(source)
        rules += (rule,)
        if rule["fault"]:
            return Resolution(rules=rules, fault=rule["fault"])
        if rule["model"] == INHERIT:
            return Resolution(source=source, rules=rules)
        if rule["model"]:
            model = policy["ceiling"] if is_above(rule["model"], policy["ceiling"]) else rule["model"]
            return Resolution(model, rules[0]["effort"], sources[0], rules=rules)
    return Resolution(rules=rules)


def _hits(policy: Policy, agent: str, pins_model: Callable[[str], bool]) -> Iterator[tuple[str, Rule]]:
    key = agent_key(agent)
    if key == FORK:
        return
    # A user's agent that is called `docs` takes the `docs` cell, although that is also a group's name.
    group = agent_key(policy["groups"].get(key, key))
    for source, rule in (
        ("override", policy["overrides"].get(key)),
        ("profile", policy["cells"].get(key)),
        ("profile", policy["group_cells"].get(group)),
        ("default", policy["matrix"].get(key)),
    ):
        if rule:
            yield source, rule
    globs = [rule for rule in policy["globs"] if _matches(rule["name"], agent)]
    if globs and not pins_model(agent):
        yield from (("pattern", rule) for rule in globs)


def _matches(glob: str, agent: str) -> bool:
    if glob == "*":
        return True
    from fnmatch import fnmatchcase

    # Separators are unified here, not dropped: `test-*` must not catch `tester`.
    return fnmatchcase(_words(agent), _words(glob).replace("[", "[[]"))


def _words(name: str) -> str:
    return "-".join(map(agent_key, name.replace("-", " ").replace("_", " ").split()))
