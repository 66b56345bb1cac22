"""Interpret the names of models, efforts and agents as Claude Code does."""

from __future__ import annotations

from collections.abc import Mapping

MODELS = ("haiku", "sonnet", "opus", "fable")  # cheapest first
INHERIT = "inherit"
EFFORTS = ("low", "medium", "high", "xhigh", "max")
AGENT_TOOLS = ("Agent", "Task")  # older clients call it Task
SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
FILE_TOOLS = ("Write", "Edit", "MultiEdit")
DEFAULT_AGENT = "general-purpose"
FORK = "fork"
MAX_NAME_LENGTH = 100  # in logs: a name is whatever the model typed

# What the client sends in place of an effort that a model lacks. Models before these take no effort at all.
_LESSER_EFFORTS = {
    "opus-4-5": {"xhigh": "high", "max": "high"},
    "opus-4-6": {"xhigh": "high"},
    "sonnet-4-6": {"xhigh": "high"},
}
_FAMILIES = {**{alias: alias for alias in MODELS}, "mythos": "fable"}  # Mythos has no alias, and is of Fable's tier
_MOVING_ALIASES = {"best": "opus", "opusplan": "sonnet"}  # the cheapest family that each can mean


def agent_key(name: str) -> str:
    """Normalize an agent's name.

    `Manager_Git` and `manager-git` are one agent; `kit:reviewer` and `reviewer` are two.
    """
    if not name.isascii():
        from unicodedata import normalize

        name = normalize("NFKC", name)
    return "".join(name.lower().replace("-", " ").replace("_", " ").split())


def plain_name(name: str) -> str:
    """Return a name as one short line without control characters, safe for a screen or a prompt."""
    line = " ".join(name.split())
    if len(line) > MAX_NAME_LENGTH:
        line = line[: MAX_NAME_LENGTH - 1] + "…"
    return "".join(letter if letter.isprintable() else "?" for letter in line)


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def bare_model(model: str) -> str:
    return model.strip().lower().removesuffix("[1m]")


def family(model: str) -> str:
    """Return the alias behind an alias or a full ID (dated, Bedrock, Vertex), or "" for any other model."""
    name = bare_model(model)
    if name in MODELS:
        return name
    return next((alias for word, alias in _FAMILIES.items() if word in name), "") if "claude" in name else ""


def remapped_aliases(environment: Mapping[str, str]) -> dict[str, str]:
    remaps = {alias: environment.get(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL") for alias in MODELS}
    return {alias: model for alias, model in remaps.items() if model}


def overridden_model(model: str, settings: Mapping[str, object]) -> str:
    """Return the Claude ID behind a deployment name or ARN in `modelOverrides`, or any other model unchanged.

    The client reports the deployment's name everywhere, so ask this first of each model that it names.
    """
    ids = [claude_id for claude_id, name in _overrides(settings) if bare_model(name) == bare_model(model)]
    ids = [claude_id for claude_id in ids if family(model) in ("", family(claude_id))]  # Opus is Opus under any key
    # If there are two, use the cheaper.
    return min(ids, key=lambda claude_id: MODELS.index(family(claude_id)), default=model)


def alias_family(alias: str, environment: Mapping[str, str], settings: Mapping[str, object]) -> str:
    """Return the family that an alias runs on once the variables and `modelOverrides` have remapped it.

    Where it may be one of several, return the most expensive. Where it is unknown, return the alias.
    """
    target = remapped_aliases(environment).get(alias, "")
    renamed = [
        name
        for claude_id, name in _overrides(settings)
        if (bare_model(claude_id) == bare_model(target) if target else family(claude_id) == alias)
    ]
    families = (family(overridden_model(model, settings)) for model in (target, *renamed))
    return max(filter(None, families), key=MODELS.index, default=alias)


def _overrides(settings: Mapping[str, object]) -> list[tuple[str, str]]:
    """Return each Claude ID in `modelOverrides`, with the name that the client sends in its place."""
    overrides = settings.get("modelOverrides")
    pairs = overrides.items() if isinstance(overrides, dict) else ()
    return [(claude_id, str(name)) for claude_id, name in pairs if family(claude_id)]


def is_foreign_session(session_model: str, environment: Mapping[str, str]) -> bool:
    """Return whether nothing shows that the session's endpoint serves Claude, so that an alias may well get a 404."""
    models = (session_model, environment.get("CLAUDE_CODE_SUBAGENT_MODEL", ""))
    has_claude = any(running_family(model, environment) for model in models)
    return bool(session_model) and not has_claude and not remapped_aliases(environment)


def effort_on(model: str, effort: str) -> str:
    """Return the effort that a model runs at when it is asked for this one."""
    name = bare_model(model).replace(".", "-")
    lesser = next((efforts for version, efforts in _LESSER_EFFORTS.items() if version in name), {})
    return lesser.get(effort, effort)


def running_family(model: str, environment: Mapping[str, str]) -> str:
    """Return the family as `family` does, but also for `best`, `opusplan` and a remapped alias's target."""
    name = bare_model(model)
    remapped = (alias for alias, target in remapped_aliases(environment).items() if bare_model(target) == name)
    return family(name) or _MOVING_ALIASES.get(name) or next(remapped, "")


def serves(model: str, alias: str, remaps: Mapping[str, str]) -> bool | None:
    """Return whether asking for `alias` gets `model`, or None if the model's family is unknown."""
    families = {name for name, target in remaps.items() if bare_model(target) == bare_model(model)}
    families.add(family(model))
    return alias in families if any(families) else None


def is_above(model: str, ceiling: str) -> bool:
    return model in MODELS and ceiling in MODELS and MODELS.index(model) > MODELS.index(ceiling)
