"""Telling of a config's problems."""

from __future__ import annotations

from typing import TYPE_CHECKING

from common.errors import UserError

if TYPE_CHECKING:
    from resolver.policy_data import Policy, Problem


LAST_SOUND_HOLDS = "Until this is fixed, the file's last sound rules and limits hold."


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
