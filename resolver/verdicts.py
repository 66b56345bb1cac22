"""The verdict on a spawn, and what the guard does about it."""

from __future__ import annotations

from claude_code.names import FORK, INHERIT, agent_key, family, is_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    from resolver.policy import Policy
    from resolver.resolution import Resolution

    Verdict = Literal["ok", "missing", "mismatch", "unmapped"]
    Action = Literal["none", "advised", "injected", "blocked", "limited"]

VERDICTS: tuple[Verdict, ...] = ("ok", "missing", "mismatch", "unmapped")


class Call:
    """What a spawn declares. What it leaves out is ""."""

    def __init__(self, agent: str, model: str = "", effort: str = "", *, blockable: bool = True) -> None:
        self.agent = agent
        self.model = model
        self.effort = effort
        self.blockable = blockable


class Decision:
    def __init__(self, verdict: Verdict, action: Action, changes: dict[str, str] | None = None) -> None:
        self.verdict = verdict
        self.action = action
        self.changes = changes or {}  # the `model` and `effort` to write into the call


def judge(declared_model: str, resolved_model: str) -> Verdict:
    if resolved_model == INHERIT:
        return "unmapped"
    if not _names_a_model(declared_model):
        return "missing"
    return "ok" if family(declared_model) == resolved_model else "mismatch"


def decide(call: Call, resolution: Resolution, policy: Policy, unaided_model: Callable[[], str]) -> Decision:
    """`unaided_model` is the family that the agent gets when its call names none, or "" if that is unknown."""
    verdict = judge(call.model, resolution.model)
    if resolution.fault or agent_key(call.agent) == FORK:
        return Decision(verdict, "none")
    if verdict == "mismatch" and policy["block"] and call.blockable:
        return Decision(verdict, "blocked")
    if policy["inject"] and (changes := _changes(call, verdict, resolution, policy["ceiling"], unaided_model)):
        return Decision(verdict, "injected", changes)
    return Decision(verdict, "advised" if policy["advise"] and verdict in ("missing", "mismatch") else "none")


def _changes(
    call: Call, verdict: Verdict, resolution: Resolution, ceiling: str, unaided_model: Callable[[], str]
) -> dict[str, str]:
    changes = {}
    if verdict == "missing":
        changes["model"] = resolution.model
    elif ceiling and is_above(family(call.model) if _names_a_model(call.model) else unaided_model(), ceiling):
        changes["model"] = ceiling
    if verdict in ("ok", "missing") and resolution.effort and not call.effort:
        changes["effort"] = resolution.effort
    return changes


def _names_a_model(declared: str) -> bool:
    return declared.strip().lower() not in ("", INHERIT)
