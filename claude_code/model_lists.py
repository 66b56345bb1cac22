"""Work out what an alias runs on under `availableModels` and `deniedModels`.

Where the lists rule out an alias's usual model, the client steps down to the newest version of the family that they
permit. Where they permit none, the agent silently stays on the model that it would have had.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from claude_code.names import MODELS, bare_model, remapped_aliases

_MAJOR_VERSIONS = {"haiku": ("4", "5"), "sonnet": ("4", "5"), "opus": ("4", "5"), "fable": ("5",)}
_CLOUD_SWITCHES = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


def forbids(alias: str, settings: Mapping[str, object], environment: Mapping[str, str]) -> bool:
    """Return whether an agent that is given `alias` runs on something else. `settings` are merged over all sources."""
    if alias not in MODELS:
        return False
    is_cloud = any(map(environment.get, _CLOUD_SWITCHES))
    available = _entries(settings.get("availableModels"), any_spelling=is_cloud)
    denied = _entries(settings.get("deniedModels"), any_spelling=True) or []
    candidates = _versions(alias, available)
    if remapped := remapped_aliases(environment).get(alias):
        target = _short_name(remapped, any_spelling=is_cloud)
        if available is None or any(_covers(entry, target) for entry in available):
            candidates.append(target)
    return all(any(_covers(entry, candidate) for entry in denied) for candidate in candidates)


def stepped_down(
    alias: str, releases: Sequence[str], settings: Mapping[str, object], environment: Mapping[str, str]
) -> str:
    """Return the older model that the lists turn an alias into, or "" if they allow its newest model, or none.

    `releases` are the IDs of the alias's family, oldest first.
    """
    is_cloud = any(map(environment.get, _CLOUD_SWITCHES))
    offered = _versions(alias, _entries(settings.get("availableModels"), any_spelling=is_cloud))
    denied = _entries(settings.get("deniedModels"), any_spelling=True) or []

    def is_permitted(release: str) -> bool:
        name = _short_name(release, any_spelling=False)
        is_offered = any(_covers(entry, name) or entry.rpartition("-20")[0] == name for entry in offered)
        return is_offered and not any(_covers(entry, name) for entry in denied)

    newest = next(filter(is_permitted, reversed(releases)), "")
    return "" if newest in releases[-1:] else newest


def _versions(alias: str, available: list[str] | None) -> list[str]:
    """Return the family's versions that the list offers. An entry for one version narrows an entry for the family."""
    if listed := [entry for entry in available or () if entry.startswith(f"{alias}-")]:
        return listed
    whole_family = (alias, "claude", "opusplan") if alias in ("sonnet", "opus") else (alias, "claude")
    if available is None or any(entry in whole_family for entry in available):
        return [f"{alias}-{major}" for major in _MAJOR_VERSIONS[alias]]
    return []


def _covers(entry: str, model: str) -> bool:
    return model == entry or model.startswith(f"{entry}-")


def _entries(models: object, *, any_spelling: bool) -> list[str] | None:
    """Return the short names in a list setting, or None if it is absent, which is not the same as an empty list."""
    if not isinstance(models, list):
        return None
    return [_short_name(model, any_spelling=any_spelling) for model in models if isinstance(model, str)]


def _short_name(model: str, *, any_spelling: bool) -> str:
    """Shorten `claude-sonnet-5-6[1m]` to `sonnet-5-6`. With `any_spelling`, shorten Bedrock and Vertex IDs too."""
    name = bare_model(model)
    if any_spelling:
        name = name.rpartition("anthropic.")[2].partition("@")[0].partition("-v1")[0]
    return name.removeprefix("claude-")
