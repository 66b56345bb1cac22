"""What in Claude Code's settings and environment outranks the policy, or changes what it means."""

from collections.abc import Iterator
from dataclasses import dataclass

from claude_code.model_lists import forbids
from claude_code.names import EFFORTS, INHERIT, MODELS, alias_family, family, is_above, remapped_aliases
from claude_code.permissions import rule_forbids
from claude_code.settings import ClientSettings

_SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL"
_FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"
_WORKFLOW_MODEL = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL"
_EFFORT = "CLAUDE_CODE_EFFORT_LEVEL"
_SUBAGENT_EFFORT = "CLAUDE_CODE_SUBAGENT_EFFORT"
_REMAP_ADVICE = "Nothing, if that is meant. But no agent gets an alias that is mapped above the ceiling."


@dataclass(frozen=True)
class Overrule:
    finding: str
    fix: str
    models: tuple[str, ...] = MODELS
    efforts: tuple[str, ...] = ("", *EFFORTS)
    is_fault: bool = True

    def touches(self, model: str, effort: str = "") -> bool:
        """Whether it bears on an agent that the policy gives this model and effort."""
        return model in (*self.models, INHERIT) and effort in self.efforts


def find_overrules(settings: ClientSettings) -> list[Overrule]:
    finders = (_model_variables, _effort_variables, _remaps, _permission_rules, _model_lists, _effort_settings)
    return [overrule for find in finders for overrule in find(settings)]


def _model_variables(settings: ClientSettings) -> Iterator[Overrule]:
    default = _quote(settings, _SUBAGENT_MODEL, INHERIT)
    if _is_on(settings, _FORCE):
        model = default or "the parent's model"
        yield Overrule(f"{_quote(settings, _FORCE)} puts every subagent on {model}.", f"Unset {_FORCE}.")
    elif default:
        finding = f"{default} is what an unpinned agent gets when its call names no model."
        yield Overrule(finding, "Unset it on clients up to 2.1.239, where it also beats the call.", is_fault=False)
    if variable := _quote(settings, _WORKFLOW_MODEL, INHERIT):
        finding = f"{variable} beats the model that a workflow's agent is started with."
        yield Overrule(finding, f"Unset {_WORKFLOW_MODEL}, and give workflow-subagent that model in the policy.")


def _effort_variables(settings: ClientSettings) -> Iterator[Overrule]:
    if variable := _quote(settings, _EFFORT, "auto", "unset"):
        fix = f"Unset {_EFFORT}, and use /effort for the main conversation."
        yield Overrule(f"{variable} beats every effort in the policy.", fix)
    elif variable := _quote(settings, _SUBAGENT_EFFORT, "auto", INHERIT):
        finding = f"{variable} is what an agent gets when its call, its file and inject give it no effort."
        yield Overrule(finding, "Nothing, if that is meant.", is_fault=False)


def _remaps(settings: ClientSettings) -> Iterator[Overrule]:
    remaps = remapped_aliases(settings.environment)
    for alias in remaps:
        finding = f"{_quote(settings, f'ANTHROPIC_DEFAULT_{alias.upper()}_MODEL')} is what {alias} means here."
        yield Overrule(finding, _REMAP_ADVICE, (alias,), is_fault=False)
    for path, overrides in settings.values("modelOverrides", dict).items():
        for alias in MODELS:
            if is_above(served := alias_family(alias, {}, {"modelOverrides": overrides}), alias):
                finding = f"modelOverrides in {path} runs {alias} on {served}."
                yield Overrule(finding, _REMAP_ADVICE, (alias,), is_fault=False)
    unmapped = tuple(alias for alias in MODELS if alias not in remaps)
    if unmapped and _is_on(settings, "CLAUDE_CODE_USE_BEDROCK"):
        finding = f"On Bedrock an alias may fail unless it is mapped, and these are not: {', '.join(unmapped)}."
        yield Overrule(finding, "Set ANTHROPIC_DEFAULT_SONNET_MODEL and its kin.", unmapped, is_fault=False)


def _permission_rules(settings: ClientSettings) -> Iterator[Overrule]:
    for path, permissions in settings.values("permissions", dict).items():
        for kind, effect in (("deny", "refuses"), ("ask", "stops to ask about")):
            rules = permissions.get(kind)
            for rule in rules if isinstance(rules, list) else ():
                alone = {"permissions": {kind: [rule]}}
                finding = f"The {kind} rule {rule} in {path} {effect} such calls, so inject leaves an agent's"
                fix = "Remove the rule, or give the agents another"
                if models := tuple(model for model in MODELS if rule_forbids("model", model, alone)):
                    yield Overrule(f"{finding} model alone.", f"{fix} model.", models=models)
                if efforts := tuple(effort for effort in EFFORTS if rule_forbids("effort", effort, alone)):
                    yield Overrule(f"{finding} effort alone.", f"{fix} effort.", efforts=efforts)


def _model_lists(settings: ClientSettings) -> Iterator[Overrule]:
    merged = settings.merged()
    forbidden = [alias for alias in MODELS if forbids(alias, merged, settings.environment)]
    allow_list = {"availableModels": merged.get("availableModels")}
    unlisted = tuple(alias for alias in forbidden if forbids(alias, allow_list, settings.environment))
    denied = tuple(alias for alias in forbidden if alias not in unlisted)
    for key, verb, aliases in (("availableModels", "lacks", unlisted), ("deniedModels", "rules out", denied)):
        if aliases:
            paths = ", ".join(settings.values(key, list))
            finding = f"{key} in {paths} {verb} {', '.join(aliases)}, so such agents stay on their usual model."
            yield Overrule(finding, f"Have {key} changed, or give the agents another model.", aliases)


def _effort_settings(settings: ClientSettings) -> Iterator[Overrule]:
    path, locked = next(iter(settings.values("lockedEffortLevel", str).items()), ("", ""))
    if locked in EFFORTS:
        finding = f"lockedEffortLevel in {path} runs every agent at {locked} effort."
        others = tuple(effort for effort in EFFORTS if effort != locked)
        yield Overrule(finding, "Have it removed, or take the efforts out of the policy.", efforts=others)
    aliases_by_cap: dict[tuple[str, str], tuple[str, ...]] = {}
    for alias in MODELS:
        if caps := _effort_caps(settings, alias):
            lowest = min(caps.items(), key=lambda cap: EFFORTS.index(cap[1]))
            aliases_by_cap[lowest] = (*aliases_by_cap.get(lowest, ()), alias)
    for (path, cap), aliases in aliases_by_cap.items():
        finding = f"maxEffortLevel in {path} holds {', '.join(aliases)} to {cap} effort."
        above = EFFORTS[EFFORTS.index(cap) + 1 :]
        yield Overrule(finding, "Raise it, or lower the policy's efforts to it.", aliases, above)


def _effort_caps(settings: ClientSettings, alias: str) -> dict[str, str]:
    """Each file's cap on the effort of a family. Within a file, a model's own cap replaces the general one."""
    caps = settings.values("maxEffortLevel", str)
    for path, by_model in settings.values("modelSettings", dict).items():
        for model, own in by_model.items():
            if family(model) == alias and isinstance(own, dict) and "maxEffortLevel" in own:
                caps[path] = own["maxEffortLevel"]
    return {path: cap for path, cap in caps.items() if cap in EFFORTS}


def _is_on(settings: ClientSettings, variable: str) -> bool:
    return settings.environment.get(variable, "").lower() in ("1", "true", "yes", "on")


def _quote(settings: ClientSettings, variable: str, *idle_values: str) -> str:
    """The variable with its value and where it is set, or "" if it is unset or has a value that does nothing."""
    value = settings.environment.get(variable, "")
    return "" if value.lower() in ("", *idle_values) else f"{variable}={value} (from {settings.origins[variable]})"
