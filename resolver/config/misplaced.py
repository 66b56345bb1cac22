"""Find our keys at the wrong depth, where they would look like another tool's and silently do nothing."""

from collections.abc import Iterator

import yaml

from claude_code.names import family
from common.errors import TYPO_LIKENESS, nearest
from common.i18n import Translatable
from resolver.config import schema
from resolver.config.yaml_file import Entry
from resolver.profiles import EVERY_PROFILE, PROFILES

Path = tuple[str, ...]

_SWITCHES = ("workflow", "agent_model_guard")
_HOMES: dict[str, Path] = {
    **dict.fromkeys(("llm", "workflow", "limits", "trials", "saver", "export", "delegate"), ()),
    **dict.fromkeys(("profile", "profiles", "agent_overrides", "ceiling"), ("llm",)),
    **dict.fromkeys((*PROFILES, EVERY_PROFILE), ("llm", "profiles")),
    "agent_model_guard": ("workflow",),
    **dict.fromkeys(schema.Switches.model_fields, _SWITCHES),
    **dict.fromkeys((*schema.LimitKeys.model_fields, "agents", "plan"), ("limits",)),
    **dict.fromkeys(schema.PlanLimits.model_fields, ("limits", "plan")),
    **dict.fromkeys(schema.Saver.model_fields, ("saver",)),
}
_SECTIONS = set(_HOMES.values())
# No other tool has a key of these names, so they are ours wherever they stand.
_UNMISTAKABLE = {
    "agent_model_guard",
    "agent_overrides",
    "inject",
    "advise",
    *schema.LimitKeys.model_fields,
    *schema.PlanLimits.model_fields,
}
# Any tool may have these, and an agent may be called Plan. They are ours only after the section that they left.
_COMMONPLACE = {"enabled", "agents", "plan", *PROFILES, EVERY_PROFILE}


def misplaced_keys(root: Entry) -> dict[Entry, str]:
    """Return each misplaced key, with advice on where it belongs. Keys under it are not reported again."""
    # A key that is elsewhere under an anchor is in its place if an alias brings it there.
    in_place = {id(entry.key) for path, entry, _ in _walk(root, ()) if _is_in_place(entry, path)}
    misplaced = {}
    reported: list[Path] = []
    for path, entry, before in _walk(root, ()):
        if id(entry.key) in in_place or any(path[: len(above)] == above for above in reported):
            continue
        if next_step := _key_advice(entry, path, before) or _cell_advice(entry, path, before):
            misplaced[entry] = next_step
            reported.append((*path, entry.name.lower()))
    return misplaced


def _walk(section: Entry, path: Path) -> Iterator[tuple[Path, Entry, list[str]]]:
    """Yield each entry with a value: the path of its section, the entry, and the names written before it there."""
    before: list[str] = []
    for entry in section.children:
        if not entry.is_empty:
            yield path, entry, before
            yield from _walk(entry, (*path, entry.name.lower()))
        before.append(entry.name.lower())


def _is_in_place(entry: Entry, path: Path) -> bool:
    name = entry.name.lower()
    is_agents_limit = name in schema.AgentLimits.model_fields and len(path) == 3 and path[:2] == ("limits", "agents")
    return _HOMES.get(name) == path or is_agents_limit or (name, path) == ("enabled", ("delegate",))


def _key_advice(entry: Entry, path: Path, before: list[str]) -> str:
    """Return where a key of ours belongs, or "" if this entry may well be something else."""
    name = entry.name.lower()
    if name not in _HOMES:
        return ""
    home = _HOMES[name]
    is_too_shallow = home[: len(path)] == path
    if name in _COMMONPLACE:
        is_ours = is_too_shallow and home[len(path)] in before
    elif name == "ceiling" and _is_model(entry):
        is_ours = True
    elif _contains_agents(path):  # an agent can have any name, but its cell contains only a cell's keys
        is_ours = not _is_cell(entry) and not _is_agents_limits(entry, path)
    else:
        is_ours = name in _UNMISTAKABLE or path in _SECTIONS or _contains_agents(path[:-1])
    if not is_ours:
        return ""
    if not home:
        return Translatable("Move it to the top level, with no indent.")
    if is_too_shallow:
        return Translatable("Indent it under `{section}:`.", section=".".join(home))
    return Translatable("Move it under `{section}:`.", section=".".join(home))


def _cell_advice(entry: Entry, path: Path, before: list[str]) -> str:
    """Return where a cell or one of its lines belongs, or "" if this entry is neither, or is in its place."""
    if entry.name.lower() in schema.Cell.model_fields:
        return (
            Translatable("Indent it under an agent's name.") if _contains_agents(path) and not entry.is_mapping else ""
        )
    if not _is_cell(entry) or entry.name.endswith("_model"):  # MoAI-ADK has `default_model` and the like
        return ""
    if _contains_agents(path[:-1]):
        is_typo = nearest(entry.name, schema.Cell.model_fields, TYPO_LIKENESS)
        return "" if is_typo else Translatable("Indent it like the other agents.")
    follows_agents = (*path, *before[-1:]) in (("llm",), ("llm", "agent_overrides"), ("llm", "profiles"))
    return Translatable("Indent it under `llm.agent_overrides:` or a profile.") if before and follows_agents else ""


def _contains_agents(path: Path) -> bool:
    is_column = len(path) == 3 and path[:2] == ("llm", "profiles")
    return is_column or path in (("llm", "agent_overrides"), ("limits", "agents"), ("trials",))


def _is_cell(entry: Entry) -> bool:
    return _is_model(entry) or any(child.name.lower() in ("model", "effort") for child in entry.children)


def _is_agents_limits(entry: Entry, path: Path) -> bool:
    return path == ("limits", "agents") and entry.is_mapping


def _is_model(entry: Entry) -> bool:
    return isinstance(entry.node, yaml.ScalarNode) and bool(family(entry.node.value))
