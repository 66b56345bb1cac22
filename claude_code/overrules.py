"""What in Claude Code's settings and environment outranks the policy, or changes what it means."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from claude_code.names import MODELS, family, remapped_aliases
from claude_code.settings import ClientSettings

_SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL"
_FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"
_EFFORT = "CLAUDE_CODE_EFFORT_LEVEL"


@dataclass(frozen=True)
class Overrule:
    finding: str
    fix: str
    models: tuple[str, ...] = MODELS  # the resolved models that it touches
    is_fault: bool = True


def find_overrules(settings: ClientSettings) -> list[Overrule]:
    return [*_variables(settings), *_permission_rules(settings), *_available_models(settings)]


def _variables(settings: ClientSettings) -> Iterator[Overrule]:
    def value(name: str) -> str:
        return settings.environment.get(name, "").lower()

    def quote(name: str) -> str:
        return f"{name}={settings.environment[name]} (from {settings.origins[name]})"

    if value(_FORCE) in ("1", "true"):
        model = quote(_SUBAGENT_MODEL) if value(_SUBAGENT_MODEL) else "the parent's model"
        yield Overrule(f"{quote(_FORCE)} puts every subagent on {model}.", f"Unset {_FORCE}.")
    elif value(_SUBAGENT_MODEL) not in ("", "inherit"):
        finding = f"{quote(_SUBAGENT_MODEL)} is what an unpinned agent gets when its call names no model."
        yield Overrule(finding, "Unset it on clients up to 2.1.239, where it also beats the call.", is_fault=False)
    if value(_EFFORT) not in ("", "auto"):
        fix = f"Unset {_EFFORT}, and use /effort for the main conversation."
        yield Overrule(f"{quote(_EFFORT)} beats every effort in the policy.", fix)
    remaps = remapped_aliases(settings.environment)
    for alias in remaps:
        finding = f"{quote(f'ANTHROPIC_DEFAULT_{alias.upper()}_MODEL')} is what {alias} means here."
        yield Overrule(finding, "Nothing, if that is meant: it counts as on policy.", (alias,), is_fault=False)
    if value("CLAUDE_CODE_USE_BEDROCK") in ("1", "true") and (bare := tuple(m for m in MODELS if m not in remaps)):
        finding = f"On Bedrock an alias may fail unless it is mapped, and these are not: {', '.join(bare)}."
        yield Overrule(finding, "Set ANTHROPIC_DEFAULT_SONNET_MODEL and its kin.", bare, is_fault=False)


def _permission_rules(settings: ClientSettings) -> Iterator[Overrule]:
    for path, permissions in settings.values("permissions", dict).items():
        for kind, effect in (("deny", "refuses"), ("ask", "stops to ask about")):
            for rule in rules if isinstance(rules := permissions.get(kind), list) else ():
                if match := re.fullmatch(r"(?:Agent|Task)\(\s*(model|effort)\s*:\s*(.*?)\s*\)", str(rule)):
                    finding = f"The {kind} rule {rule} in {path} {effect} such calls, rewritten ones too."
                    models = (family(match[2]),) if family(match[2]) else MODELS
                    yield Overrule(finding, f"Remove the rule, or give the agents another {match[1]}.", models)


def _available_models(settings: ClientSettings) -> Iterator[Overrule]:
    lists = settings.values("availableModels", list)
    available = {family(str(model)) for models in lists.values() for model in models}
    if lists and (missing := tuple(model for model in MODELS if model not in available)):
        finding = f"availableModels in {', '.join(lists)} lacks {', '.join(missing)}, so the client picks another."
        yield Overrule(finding, "Add the model to availableModels, or map the agent to a listed one.", missing)
