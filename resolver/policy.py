"""Loading the policy in force for a project."""

from __future__ import annotations

import os
import time

from common.cache import cached, read_sources
from common.errors import UserError
from resolver.config.locations import LAYER_CODE, config_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.project import Project
    from common.cache import Sources
    from resolver.policy_data import Limit as Limit
    from resolver.policy_data import Policy as Policy
    from resolver.policy_data import Problem as Problem
    from resolver.policy_data import Rule as Rule

# Our files that decide what a config means. A change to one of them outdates the cache.
POLICY_CODE = (
    *LAYER_CODE,
    "resolver/config/merge.py",
    "resolver/config/rules.py",
    "resolver/matrix.yaml",
    "resolver/resolution.py",
    "claude_code/names.py",
)


def load_policy(project: Project, *, profile: str = "", trial_file: str = "") -> Policy:
    """The project's policy: under `profile` if one is given, and with `trial_file` as a layer above the project's."""
    if trial_file:
        return what_if_policy(project, profile, trial_file)
    policy: Policy = cached(
        f"policy-{profile}" if profile else "policy",
        config_files(project),
        lambda sources: _build(sources, profile),
        code=POLICY_CODE,
        is_current=lambda stored: stored["as_of"] in ("", time.strftime("%Y-%m-%d")),
    )
    return policy


def what_if_policy(project: Project, profile: str = "", file: str = "") -> Policy:
    """The policy as it would be under `profile`, and with `file` as a layer above the project's.

    Any problem in that file is an error, since the figures for half of it would mislead.
    """
    if not file:
        return load_policy(project, profile=profile)
    path = os.path.abspath(file)
    sources = read_sources(config_files(project, path))
    if path not in sources:
        raise UserError(f"{path} does not exist. Name a policy file, written like model-guard.yaml.")
    policy = _build(sources, profile)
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


def is_in_file(place: str, path: str) -> bool:
    """Whether a place, which is a file or a file:line, lies in that file."""
    return path in (place, place.rpartition(":")[0])


def _build(sources: Sources, profile: str) -> Policy:
    from resolver.config.merge import build_policy  # yaml and pydantic load only when the cache misses

    return build_policy(sources, profile)
