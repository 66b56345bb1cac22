"""The policy in force for a project, as plain data."""

from __future__ import annotations

from common.cache import cached
from common.errors import UserError
from resolver.config.locations import config_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from claude_code.project import Project
    from common.cache import Sources

    class Problem(TypedDict):
        place: str
        message: str

    class Rule(TypedDict):
        name: str
        model: str
        effort: str
        place: str  # file:line, or "" in the default matrix
        fault: Problem | None

    class Policy(TypedDict):
        """Rules are those of the active profile, keyed by `agent_key`."""

        profile: str
        backend: str
        ceiling: str
        block: bool
        inject: bool
        advise: bool
        places: dict[str, str]  # where each setting in force is written
        overrides: dict[str, Rule]
        cells: dict[str, Rule]
        group_cells: dict[str, Rule]
        globs: list[Rule]  # most specific first
        matrix: dict[str, Rule]
        groups: dict[str, str]
        named_agents: list[str]  # in any profile
        problems: list[Problem]
        fault: Problem | None  # the problem, if any, that leaves the whole policy unknown


def load_policy(project: Project) -> Policy:
    policy: Policy = cached("policy", config_files(project), _build)
    return policy


def sound(policy: Policy) -> Policy:
    """For commands, which stop at a fault where a hook would fail open."""
    if policy["fault"]:
        raise UserError(f"{describe(policy['fault'])}\n`model-guard check` lists every problem.")
    return policy


def describe(problem: Problem) -> str:
    return f"{problem['place']}: {problem['message']}"


def _build(sources: Sources) -> Policy:
    from resolver.config.layers import build_policy

    return build_policy(sources)
