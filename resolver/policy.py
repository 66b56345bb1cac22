"""Loading the policy in force for a project."""

from __future__ import annotations

import os
import time

from common.cache import cached, read_sources
from common.errors import UserError
from common.files import stamp_of
from resolver.config.locations import LAYER_CODE, config_files, copy_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from claude_code.project import Project
    from common.cache import Sources
    from resolver.policy_data import Limit as Limit
    from resolver.policy_data import Policy as Policy
    from resolver.policy_data import Problem as Problem
    from resolver.policy_data import Rule as Rule

    class _Cached(TypedDict):
        policy: Policy
        copies: list[str]  # their stamps


LAST_SOUND_HOLDS = "Until this is fixed, the file's last sound rules and limits hold."

# Our files that decide what a config means. A change to one of them outdates the cache.
POLICY_CODE = (
    *LAYER_CODE,
    "resolver/config/last_sound.py",
    "resolver/config/merge.py",
    "resolver/config/rules.py",
    "resolver/matrix.yaml",
    "resolver/policy.py",
    "resolver/resolution.py",
    "claude_code/names.py",
)


def load_policy(project: Project, *, profile: str = "") -> Policy:
    """The project's policy, under `profile` if one is given."""
    paths = config_files(project)
    entry: _Cached = cached(
        f"policy-{profile}" if profile else "policy",
        paths,
        lambda sources: _build(paths, sources, profile),
        code=POLICY_CODE,
        is_current=lambda stored: _is_current(stored, paths),
    )
    return entry["policy"]


def what_if_policy(project: Project, profile: str = "", file: str = "") -> Policy:
    """The policy as it would be under `profile`, and with `file` as a layer above the project's.

    Any problem in that file is an error, since the figures for half of it would mislead.
    """
    from resolver.config.merge import build_policy

    if not file:
        return load_policy(project, profile=profile)
    path = os.path.abspath(file)
    sources = read_sources(config_files(project, path))
    if path not in sources:
        raise UserError(f"{path} does not exist. Name a policy file, written like model-guard.yaml.")
    policy = build_policy(sources, profile)
    if problems := [problem for problem in policy["problems"] if is_in_file(problem["place"], path)]:
        raise UserError("\n".join(map(describe, problems)))
    return policy


def sound(policy: Policy) -> Policy:
    """The policy, or a UserError: a command stops at a fault where a hook would fail open."""
    if policy["fault"]:
        raise UserError(f"{describe(policy['fault'])}\n`model-guard check` lists every problem.")
    return policy


def describe(problem: Problem) -> str:
    return f"{problem['place']}: {problem['message']}"


def config_notice(policy: Policy) -> str:
    """What to tell the person of the config's worst problem, and of what holds meanwhile. "" if it has none."""
    if policy["fault"]:
        problem, meanwhile = policy["fault"], "Most rules are off until this is fixed. "
    elif policy["slips"]:
        problem, meanwhile = policy["slips"][0], f"{LAST_SOUND_HOLDS} "
    elif policy["problems"]:
        problem, meanwhile = policy["problems"][0], ""
    else:
        return ""
    return f"{describe(problem)} {meanwhile}Run `model-guard check`."


def is_in_file(place: str, path: str) -> bool:
    """Whether a place, which is a file or a file:line, lies in that file."""
    return path in (place, place.rpartition(":")[0])


def _build(paths: list[str], sources: Sources, profile: str) -> _Cached:
    from resolver.config.last_sound import layers_in_force  # yaml and pydantic load only when the cache misses
    from resolver.config.merge import merge_layers

    policy = merge_layers(layers_in_force(paths, sources), profile)
    return {"policy": policy, "copies": _stamps_of_copies(paths)}


def _is_current(stored: _Cached, paths: list[str]) -> bool:
    """Another project may have seen another version of the user's file since, and kept a copy of that."""
    is_todays = stored["policy"]["as_of"] in ("", time.strftime("%Y-%m-%d"))
    return is_todays and stored["copies"] == _stamps_of_copies(paths)


def _stamps_of_copies(paths: list[str]) -> list[str]:
    return [stamp_of(copy_path(path)) for path in paths]
