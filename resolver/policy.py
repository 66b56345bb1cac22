"""Load a project's current policy."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from common.cache import Sources, cached
from common.files import stamp_of
from common.jsonl import today
from resolver.config.locations import config_files, copy_path

if TYPE_CHECKING:
    from claude_code.project import Project
    from resolver.policy_data import Policy

    class _Cached(TypedDict):
        policy: Policy
        copies: list[str]  # their stamps


def load_policy(project: Project, *, profile: str = "") -> Policy:
    """Return the project's policy, under `profile` if one is given."""
    paths = config_files(project)
    entry: _Cached = cached(
        f"policy-{profile}" if profile else "policy",
        paths,
        lambda sources: _build(paths, sources, profile),
        is_current=lambda stored: _is_current(stored, paths),
    )
    return entry["policy"]


class CachedPolicy:
    """A policy cached in a long-running process. It is reloaded only when the day, a file or its copy changes."""

    def __init__(self) -> None:
        self._loaded: tuple[object, Policy] | None = None

    def of(self, project: Project) -> Policy:
        paths = config_files(project)
        basis = (today(), *map(stamp_of, paths), *_stamps_of_copies(paths))
        if not self._loaded or self._loaded[0] != basis:
            self._loaded = (basis, load_policy(project))
        return self._loaded[1]


def _build(paths: list[str], sources: Sources, profile: str) -> _Cached:
    from resolver.config.last_valid import layers_in_effect  # yaml and pydantic load only when the cache misses
    from resolver.config.merge import merge_layers

    policy = merge_layers(layers_in_effect(paths, sources), profile)
    return {"policy": policy, "copies": _stamps_of_copies(paths)}


def _is_current(stored: _Cached, paths: list[str]) -> bool:
    """Return whether a cached policy is up to date. Another project may have saved a newer copy of the user's file."""
    is_todays = stored["policy"]["as_of"] in ("", today())
    return is_todays and stored["copies"] == _stamps_of_copies(paths)


def _stamps_of_copies(paths: list[str]) -> list[str]:
    return [stamp_of(copy_path(path)) for path in paths]
