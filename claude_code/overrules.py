"""Find the Claude Code settings and variables that override the policy, or change what it means."""

from collections.abc import Iterator
from dataclasses import dataclass

from claude_code.model_lists import forbids
from claude_code.names import EFFORTS, INHERIT, MODELS, alias_family, family, is_above, remapped_aliases
from claude_code.permissions import rule_forbids
from claude_code.settings import ClientSettings
from common.i18n import Translatable

_SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL"
_FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"
_WORKFLOW_MODEL = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL"
_EFFORT = "CLAUDE_CODE_EFFORT_LEVEL"
_SUBAGENT_EFFORT = "CLAUDE_CODE_SUBAGENT_EFFORT"
_REMAP_ADVICE = Translatable(
    "Nothing, if that is intended. But no agent gets an alias that is mapped above the ceiling."
)


@dataclass(frozen=True)
class Overrule:
    finding: str
    fix: str
    models: tuple[str, ...] = MODELS
    efforts: tuple[str, ...] = ("", *EFFORTS)
    is_error: bool = True

    def touches(self, model: str, effort: str = "") -> bool:
        """Return whether this affects an agent that the policy gives this model and effort."""
        return model in (*self.models, INHERIT) and effort in self.efforts


def find_overrules(settings: ClientSettings) -> list[Overrule]:
    finders = (_model_variables, _effort_variables, _remaps, _permission_rules, _model_lists, _effort_settings)
    return [overrule for find in finders for overrule in find(settings)]


def _model_variables(settings: ClientSettings) -> Iterator[Overrule]:
    default = _quote(settings, _SUBAGENT_MODEL, INHERIT)
    if _is_on(settings, _FORCE):
        model = default or Translatable("the parent's model")
        yield Overrule(
            Translatable("{variable} puts every subagent on {model}.", variable=_quote(settings, _FORCE), model=model),
            Translatable("Unset {name}.", name=_FORCE),
        )
    elif default:
        finding = Translatable(
            "{variable} is the default model for an agent whose file and call name none.", variable=default
        )
        yield Overrule(
            finding,
            Translatable("Unset it on clients up to 2.1.239, where it also overrides the call."),
            is_error=False,
        )
    if variable := _quote(settings, _WORKFLOW_MODEL, INHERIT):
        finding = Translatable(
            "{variable} overrides the model that a workflow's agent is started with.", variable=variable
        )
        yield Overrule(
            finding,
            Translatable("Unset {name}, and give workflow-subagent that model in the policy.", name=_WORKFLOW_MODEL),
        )


def _effort_variables(settings: ClientSettings) -> Iterator[Overrule]:
    if variable := _quote(settings, _EFFORT, "auto", "unset"):
        fix = Translatable("Unset {name}, and use /effort for the main conversation.", name=_EFFORT)
        yield Overrule(Translatable("{variable} overrides every effort in the policy.", variable=variable), fix)
    elif variable := _quote(settings, _SUBAGENT_EFFORT, "auto", INHERIT):
        finding = Translatable(
            "{variable} is the default for an agent whose call, file and policy set no effort.", variable=variable
        )
        yield Overrule(finding, Translatable("Nothing, if that is intended."), is_error=False)


def _remaps(settings: ClientSettings) -> Iterator[Overrule]:
    remaps = remapped_aliases(settings.environment)
    for alias in remaps:
        variable = _quote(settings, f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL")
        finding = Translatable("{variable} is what {alias} means here.", variable=variable, alias=alias)
        yield Overrule(finding, _REMAP_ADVICE, (alias,), is_error=False)
    for path, overrides in settings.values("modelOverrides", dict).items():
        for alias in MODELS:
            if is_above(served := alias_family(alias, {}, {"modelOverrides": overrides}), alias):
                finding = Translatable(
                    "modelOverrides in {path} runs {alias} on {model}.", path=path, alias=alias, model=served
                )
                yield Overrule(finding, _REMAP_ADVICE, (alias,), is_error=False)
    unmapped = tuple(alias for alias in MODELS if alias not in remaps)
    if unmapped and _is_on(settings, "CLAUDE_CODE_USE_BEDROCK"):
        finding = Translatable(
            "On Bedrock an alias may fail unless it is mapped, and these are not: {aliases}.",
            aliases=", ".join(unmapped),
        )
        yield Overrule(
            finding,
            Translatable("Set ANTHROPIC_DEFAULT_SONNET_MODEL and the similar variables."),
            unmapped,
            is_error=False,
        )


def _permission_rules(settings: ClientSettings) -> Iterator[Overrule]:
    for path, permissions in settings.values("permissions", dict).items():
        for kind in ("deny", "ask"):
            rules = permissions.get(kind)
            for rule in rules if isinstance(rules, list) else ():
                alone = {"permissions": {kind: [rule]}}
                if models := tuple(model for model in MODELS if rule_forbids("model", model, alone)):
                    yield Overrule(*_rule_conflict(kind, rule, path, "model"), models=models)
                if efforts := tuple(effort for effort in EFFORTS if rule_forbids("effort", effort, alone)):
                    yield Overrule(*_rule_conflict(kind, rule, path, "effort"), efforts=efforts)


def _rule_conflict(kind: str, rule: object, path: str, setting: str) -> tuple[str, str]:
    """Return the finding and the fix for a permission rule that covers a model or an effort."""
    values = {"kind": kind, "rule": rule, "path": path, "setting": setting}
    return (
        Translatable(
            "The {kind} rule {rule} in {path} covers such calls, so inject leaves an agent's {setting} alone.", **values
        ),
        Translatable("Remove the rule, or give the agents another {setting}.", setting=setting),
    )


def _model_lists(settings: ClientSettings) -> Iterator[Overrule]:
    merged = settings.merged()
    forbidden = [alias for alias in MODELS if forbids(alias, merged, settings.environment)]
    allow_list = {"availableModels": merged.get("availableModels")}
    unlisted = tuple(alias for alias in forbidden if forbids(alias, allow_list, settings.environment))
    denied = tuple(alias for alias in forbidden if alias not in unlisted)
    for key, aliases in (("availableModels", unlisted), ("deniedModels", denied)):
        if aliases:
            paths = ", ".join(settings.values(key, list))
            finding = Translatable(
                "{key} in {paths} does not allow {models}, so such agents stay on their usual model.",
                key=key,
                paths=paths,
                models=", ".join(aliases),
            )
            yield Overrule(
                finding, Translatable("Have {key} changed, or give the agents another model.", key=key), aliases
            )


def _effort_settings(settings: ClientSettings) -> Iterator[Overrule]:
    path, locked = next(iter(settings.values("lockedEffortLevel", str).items()), ("", ""))
    if locked in EFFORTS:
        finding = Translatable(
            "lockedEffortLevel in {path} runs every agent at {effort} effort.", path=path, effort=locked
        )
        others = tuple(effort for effort in EFFORTS if effort != locked)
        yield Overrule(finding, Translatable("Have it removed, or take the efforts out of the policy."), efforts=others)
    aliases_by_cap: dict[tuple[str, str], tuple[str, ...]] = {}
    for alias in MODELS:
        if caps := _effort_caps(settings, alias):
            lowest = min(caps.items(), key=lambda cap: EFFORTS.index(cap[1]))
            aliases_by_cap[lowest] = (*aliases_by_cap.get(lowest, ()), alias)
    for (path, cap), aliases in aliases_by_cap.items():
        finding = Translatable(
            "maxEffortLevel in {path} limits {models} to {effort} effort.",
            path=path,
            models=", ".join(aliases),
            effort=cap,
        )
        above = EFFORTS[EFFORTS.index(cap) + 1 :]
        yield Overrule(finding, Translatable("Raise it, or lower the policy's efforts to it."), aliases, above)


def _effort_caps(settings: ClientSettings, alias: str) -> dict[str, str]:
    """Return each file's cap on the effort of a family. Within a file, a model's own cap replaces the general one."""
    caps = settings.values("maxEffortLevel", str)
    for path, by_model in settings.values("modelSettings", dict).items():
        for model, own in by_model.items():
            if family(model) == alias and isinstance(own, dict) and "maxEffortLevel" in own:
                caps[path] = own["maxEffortLevel"]
    return {path: cap for path, cap in caps.items() if cap in EFFORTS}


def _is_on(settings: ClientSettings, variable: str) -> bool:
    return settings.environment.get(variable, "").lower() in ("1", "true", "yes", "on")


def _quote(settings: ClientSettings, variable: str, *idle_values: str) -> str:
    """Return the variable with its value and where it is set, or "" if it is unset or has a value that does nothing."""
    value = settings.environment.get(variable, "")
    if value.lower() in ("", *idle_values):
        return ""
    return Translatable("{name}={value} (from {origin})", name=variable, value=value, origin=settings.origins[variable])
