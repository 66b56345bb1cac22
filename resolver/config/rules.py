"""Sort the cells of every layer into the order in which they are tried."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from claude_code.names import agent_key, is_glob
from resolver.config.layer import Layer, WrittenCell
from resolver.matrix import GROUPS, MATRIX
from resolver.policy_data import Rule, RuleSource
from resolver.profiles import EVERY_PROFILE
from resolver.resolution import rule_key


def rules_by_agent(layers: list[Layer], profile: str, today: str) -> dict[str, list[Rule]]:
    """Return each agent's rules: its override, its own and its group's cells, then its row of the default matrix."""
    rules: dict[str, list[Rule]] = {agent_key(agent): [] for agent in MATRIX}
    for rank in _ranks(layers):
        for agent, rule in _named_rules(rank, profile, today):
            rules.setdefault(agent_key(agent), []).append(rule)
    for agent in MATRIX:
        rules[agent_key(agent)].append(_default_rule(agent, profile))
    return rules


def glob_rules(layers: list[Layer], profile: str, today: str) -> list[Rule]:
    """Return the glob rules, most specific first.

    On a tie, the profile's own comes before the one for every profile.
    """
    rules = []
    for rank in _ranks(layers):
        columns = (_cells_of(rank, column) for column in (profile, EVERY_PROFILE))
        globs = [rule for cells in columns for rule in _merge(cells, "pattern", today) if is_glob(rule["name"])]
        rules += sorted(globs, key=_wildness)
    return rules


def _ranks(layers: list[Layer]) -> tuple[list[Layer], list[Layer]]:
    """Return the managed layer, then the rest. They are not merged, so that no other file can change a managed rule."""
    managed = [layer for layer in layers if layer.kind == "managed"]
    return managed, [layer for layer in layers if layer not in managed]


def _named_rules(layers: list[Layer], profile: str, today: str) -> Iterator[tuple[str, Rule]]:
    """Yield each rule with the agent that it reaches, the strongest first."""
    overrides = (cell for layer in layers if not layer.overrides_off_at for cell in layer.overrides)
    for rule in _merge(overrides, "override", today):
        yield rule["name"], rule
    for column in (profile, EVERY_PROFILE):
        cells = [cell for cell in _cells_of(layers, column) if not is_glob(cell.name)]
        for rule in _merge((cell for cell in cells if cell.name not in GROUPS), "profile", today):
            yield rule["name"], rule
        for rule in _merge((cell for cell in cells if cell.name in GROUPS), "profile", today):
            yield from ((agent, rule) for agent in _members(rule["name"]))


def _members(group: str) -> set[str]:
    """Return the keys of a group's agents, and the group's own: an agent called `docs` takes the `docs` cell."""
    return {agent_key(group), *(agent_key(agent) for agent, row in MATRIX.items() if row["group"] == group)}


def _cells_of(layers: list[Layer], column: str) -> list[WrittenCell]:
    return [cell for layer in layers for cell in layer.columns.get(column, [])]


def _merge(cells: Iterable[WrittenCell], source: RuleSource, today: str) -> list[Rule]:
    """Return one rule for each name, from the cells that have not expired."""
    stacks: dict[str, list[WrittenCell]] = defaultdict(list)
    for cell in cells:
        if not cell.has_expired(today):
            stacks[rule_key(cell.name)].append(cell)
    return [_rule(stack, source) for stack in stacks.values()]


def _rule(stack: list[WrittenCell], source: RuleSource) -> Rule:
    """Merge the cells of one name key by key, lowest layer first."""
    top = stack[-1]
    settings = {key: setting for cell in stack for key, setting in cell.settings.items()}
    values = {key: setting.value or "" for key, setting in settings.items()}
    errors = [setting.error for setting in settings.values() if setting.error]
    borrowed = [key for key in ("model", "effort") if values.get(key) and key not in top.settings]
    return {
        "name": top.name,
        "source": source,
        "model": values.get("model", ""),
        "effort": values.get("effort", ""),
        "place": top.place,
        "is_managed": top.layer == "managed",
        "borrowed": {key: settings[key].place for key in borrowed},
        "until": top.text("until"),
        "reason": top.text("reason"),
        "error": errors[0].as_problem() if errors else None,
    }


def _default_rule(agent: str, profile: str) -> Rule:
    model, effort = MATRIX[agent][profile].split("/")
    return Rule(
        name=agent,
        source="default",
        model=model,
        effort=effort,
        place="",
        is_managed=False,
        borrowed={},
        until="",
        reason="",
        error=None,
    )


def _wildness(rule: Rule) -> tuple[int, int]:
    """Return a sort key that puts the glob with the most literal characters first."""
    glob = rule["name"]
    return -len(glob.replace("*", "").replace("?", "")), glob.count("*")
