"""Merge the config's layers into one policy. Hooks get the result from the cache."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from claude_code.names import MODELS, agent_key, is_glob
from common import jsonl
from common.i18n import Translatable
from resolver.config.layer import Layer, WrittenCell, read_layers
from resolver.config.rules import glob_rules, rules_by_agent
from resolver.config.schema import Export, LlmKeys, Saver, Switches
from resolver.config.sections import Setting
from resolver.config.yaml_file import ConfigError
from resolver.matrix import GROUPS, MATRIX
from resolver.policy_data import ExportSettings, Policy, Problem, SaverSettings
from resolver.problems import new_problem
from resolver.profiles import EVERY_PROFILE

if TYPE_CHECKING:
    from common.cache import Sources


def build_policy(sources: Sources, profile: str = "") -> Policy:
    """Return the policy that these files make, lowest layer first. `profile` replaces the one that they choose."""
    return merge_layers(read_layers(sources), profile)


def merge_layers(layers: list[Layer], profile: str = "") -> Policy:
    settings = _settings_in_effect(layers, profile)
    values = {name: setting.value for name, setting in settings.items() if not setting.error}
    llm = LlmKeys.model_validate(values)
    switches = Switches.model_validate(values)
    enforced = _enforced_ceiling(layers, switches.inject)
    places = {name: setting.place for name, setting in settings.items() if setting.place}
    saver = {name: setting for layer in layers for name, setting in layer.saver.items()}
    saver_values = {name: setting.value for name, setting in saver.items()}
    places |= {name: setting.place for name, setting in saver.items()}
    export = {name: setting.value for layer in layers for name, setting in layer.export.items()}
    errors = _errors(layers, settings, llm.profile)
    # Managed rules survive another file's error, but not one of their own.
    ruling = [layer for layer in layers if layer.kind != "managed" or set(errors).isdisjoint(layer.problems)]
    cells = [cell for layer in layers for cell in layer.cells()]
    today = jsonl.today()
    return {
        "profile": llm.profile,
        "backend": "glm" if llm.team_mode in ("glm", "cg") or llm.mode == "glm" else "claude",
        "ceiling": llm.ceiling,
        "enforced_ceiling": enforced.value if enforced else "",
        "block": switches.enabled,
        "inject": switches.inject,
        "advise": switches.advise,
        "status_line": switches.status_line,
        "limits": [limit for layer in layers for limit in layer.limits],
        "trials": {agent_key(trial["agent"]): trial for layer in layers for trial in layer.trials},
        "saver": cast(SaverSettings, dict.fromkeys(Saver.model_fields, 0) | saver_values),
        "export": cast(ExportSettings, dict.fromkeys(Export.model_fields, "") | export),
        "places": places | ({"enforced_ceiling": enforced.place} if enforced else {}),
        "rules": rules_by_agent(ruling, llm.profile, today),
        "globs": glob_rules(ruling, llm.profile, today),
        "groups": {agent_key(agent): row["group"] for agent, row in MATRIX.items()},
        "named_agents": _named_agents(layers),
        "problems": [problem.as_problem() for layer in layers for problem in layer.problems],
        "error": errors[0].as_problem() if errors else None,
        "fallbacks": [layer.fallback_cause.as_problem() for layer in layers if layer.fallback_cause],
        "expired": [_expiry(cell) for cell in cells if cell.has_expired(today)],
        "unused_overrides": {
            agent_key(cell.name): _unused_override(cell, layer)
            for layer in layers
            if layer.overrides_off_at
            for cell in layer.overrides
        },
        "as_of": today if any(cell.text("until") for cell in cells) else "",
    }


def _settings_in_effect(layers: list[Layer], profile: str) -> dict[str, Setting]:
    """Return each setting from the highest layer that has it, except the ceiling, where the lowest value wins."""
    settings = {name: setting for layer in layers for name, setting in layer.settings.items()}
    if tier := settings.pop("performance_tier", None):
        settings.setdefault("profile", tier)
    if profile:
        settings["profile"] = Setting(profile, place="")
    if ceiling := _lowest_ceiling(layers):
        settings["ceiling"] = ceiling
    return settings


def _lowest_ceiling(layers: list[Layer]) -> Setting | None:
    """Return the lowest ceiling. On a tie, the higher layer's is used."""
    ceilings = [layer.settings["ceiling"] for layer in reversed(layers) if layer.value("ceiling")]
    return min(ceilings, key=lambda ceiling: MODELS.index(ceiling.value), default=None)


def _enforced_ceiling(layers: list[Layer], is_injecting: bool) -> Setting | None:
    """Return the ceiling that spawns are lowered to.

    With inject off, only one that a project must not loosen is left.
    """
    if is_injecting:
        return _lowest_ceiling(layers)
    if any(layer.kind == "managed" and layer.value("inject") is False for layer in layers):
        return None
    binding = [layer for layer in layers if layer.kind == "managed" or (layer.kind == "user" and layer.value("inject"))]
    return _lowest_ceiling(binding)


def _errors(layers: list[Layer], settings: dict[str, Setting], profile: str) -> list[ConfigError]:
    """Return the problems that leave every agent's rule unknown."""
    ceilings = [layer.settings["ceiling"] for layer in layers if "ceiling" in layer.settings]
    errors = [error for layer in layers for error in layer.errors]
    errors += [setting.error for setting in (*settings.values(), *ceilings) if setting.error]
    for layer in layers:
        errors += [error for column, error in layer.column_errors.items() if column in (profile, EVERY_PROFILE)]
    return errors


def _named_agents(layers: list[Layer]) -> list[str]:
    names = (cell.name for layer in layers for column in layer.columns.values() for cell in column)
    return [name for name in dict.fromkeys(names) if name not in GROUPS and not is_glob(name)]


def _expiry(cell: WrittenCell) -> Problem:
    rule = f"{cell.name} ({cell.text('reason')})" if cell.text("reason") else cell.name
    message = Translatable(
        "the rule for {rule} ended on {day}, and is ignored. Remove it, or set a later `until`.",
        rule=rule,
        day=cell.text("until"),
    )
    return new_problem(cell.place, message)


def _unused_override(cell: WrittenCell, layer: Layer) -> Problem:
    message = Translatable(
        "the override for {agent} is off, since {place} has agent_overrides_consume: false. Set that "
        "to true, or run `model-guard override set`.",
        agent=cell.name,
        place=layer.overrides_off_at,
    )
    return new_problem(cell.place, message)
