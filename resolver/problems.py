"""Describe a config's problems to the user."""

from __future__ import annotations

from typing import TYPE_CHECKING

from common.errors import UserError, located
from common.i18n import N_, Translatable, from_data, to_data, tr

if TYPE_CHECKING:
    from resolver.policy_data import Policy, Problem


LAST_VALID_APPLIES = Translatable("Until this is fixed, the file's last valid rules and limits still apply.")


def new_problem(place: str, message: str) -> Problem:
    return {"place": place, "message": str(message), "translatable": to_data(message)}


def require_valid(policy: Policy) -> Policy:
    """Return the policy, or raise a UserError if it has an error. A command stops where a hook would fail open."""
    if policy["error"]:
        raise UserError(
            Translatable("{problem}\nRun `model-guard check` to list every problem.", problem=describe(policy["error"]))
        )
    return policy


def describe(problem: Problem) -> str:
    """Return the problem with its place, in English until it is passed to `localize` or `tr`."""
    return located(problem["place"], from_data(problem["translatable"]))


def config_notice(policy: Policy) -> str:
    """Return a notice about the config's worst problem and what applies until it is fixed, or ""."""
    if policy["error"]:
        problem, notice = (
            policy["error"],
            N_("{problem} Most rules are off until this is fixed. Run `model-guard check`."),
        )
    elif policy["fallbacks"]:
        problem, notice = policy["fallbacks"][0], N_("{problem} {meanwhile} Run `model-guard check`.")
    elif policy["problems"]:
        problem, notice = policy["problems"][0], N_("{problem} Run `model-guard check`.")
    else:
        return ""
    return tr(notice, problem=describe(problem), meanwhile=LAST_VALID_APPLIES)


def is_in_file(place: str, path: str) -> bool:
    """Return whether a place, which is a file or a file:line, lies in that file."""
    return path in (place, place.rpartition(":")[0])
