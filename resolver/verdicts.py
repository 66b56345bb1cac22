"""Decide the verdict on a spawn, and what the guard does about it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Protocol

from claude_code.names import FORK, INHERIT, MODELS, agent_key, family, is_above

if TYPE_CHECKING:
    from resolver.policy_data import Policy
    from resolver.resolution import Resolution


Verdict = Literal["ok", "missing", "mismatch", "unmapped"]
Action = Literal["none", "advised", "injected", "blocked", "limited"]
Response = Literal["none", "advised", "blocked", "overruled"]
SpawnSetting = Literal["model", "effort"]
Changes = dict[SpawnSetting, str]


class Circumstances(Protocol):
    """The facts about the session that a decision may need. Each can cost a file read, so it is fetched late."""

    def model_without_us(self) -> str:
        """Return the family that the agent gets if we change nothing, or "" if that is unknown."""

    def runs_on(self, alias: str) -> str:
        """Return the family that an alias means here, which Claude Code's settings may have changed."""

    def forbids(self, setting: SpawnSetting, value: str) -> bool:
        """Return whether Claude Code would refuse or ignore that model or effort."""

    def can_correct(self) -> bool:
        """Return whether a change has any way to reach the agent."""

    def is_third_mismatch(self) -> bool:
        """Return whether this same mismatch has been denied twice already."""


VERDICTS: tuple[Verdict, ...] = ("ok", "missing", "mismatch", "unmapped")
ACTIONS: tuple[Action, ...] = ("none", "advised", "injected", "blocked", "limited")


class Call:
    """The agent, model and effort that a spawn requests. Omitted values are ""."""

    def __init__(self, agent: str, model: str = "", effort: str = "", *, blockable: bool = True) -> None:
        self.agent = agent
        self.model = model
        self.effort = effort
        self.blockable = blockable


def judge(declared_model: str, resolved_model: str) -> Verdict:
    if resolved_model == INHERIT:
        return "unmapped"
    if not names_a_model(declared_model):
        return "missing"
    return "ok" if family(declared_model) == resolved_model else "mismatch"


def names_a_model(declared: str) -> bool:
    return declared.strip().lower() not in ("", INHERIT)


def respond(call: Call, resolution: Resolution, policy: Policy, circumstances: Circumstances) -> Response:
    """Return what the caller is told. An overruled call goes ahead, on the policy's model."""
    verdict = judge(call.model, resolution.model)
    if verdict in ("ok", "unmapped") or circumstances.forbids("model", resolution.model):
        return "none"
    if verdict == "mismatch" and policy["block"] and call.blockable:
        may_overrule = policy["inject"] and circumstances.is_third_mismatch() and circumstances.can_correct()
        return "overruled" if may_overrule else "blocked"
    if verdict == "missing" and policy["inject"] and circumstances.can_correct():
        return "none"
    return "advised" if policy["advise"] else "none"


def decide(
    call: Call, resolution: Resolution, policy: Policy, circumstances: Circumstances, *, is_overruled: bool = False
) -> Changes:
    """Return the model and the effort that the guard gives a spawn which goes ahead."""
    if agent_key(call.agent) == FORK:
        return {}
    verdict = judge(call.model, resolution.model)
    follows_policy = policy["inject"] and (verdict != "mismatch" or is_overruled)
    changes: Changes = {}
    if follows_policy and verdict in ("missing", "mismatch"):
        follows_policy = not circumstances.forbids("model", resolution.model)
        changes = {"model": resolution.model} if follows_policy else {}
    if follows_policy and _lacks_effort(call, resolution) and not circumstances.forbids("effort", resolution.effort):
        changes["effort"] = resolution.effort
    if policy["enforced_ceiling"]:
        if _exceeds_ceiling(changes.get("model", ""), policy, circumstances):  # the policy's alias is remapped
            changes |= lowering(changes.pop("model"), policy, circumstances)
        elif "model" not in changes:
            changes |= lowering(circumstances.model_without_us(), policy, circumstances)
    return changes if changes and circumstances.can_correct() else {}


def lowering(family_headed_for: str, policy: Policy, circumstances: Circumstances) -> Changes:
    """Return the change that brings an agent down to the ceiling, if it is above."""
    if not _exceeds_ceiling(family_headed_for, policy, circumstances):
        return {}
    alias = best_alias_within_ceiling(policy, circumstances)
    return {"model": alias} if alias and not circumstances.forbids("model", alias) else {}


def evades_ceiling(call: Call, policy: Policy, circumstances: Circumstances) -> bool:
    """Return whether the agent is headed above the ceiling, and every alias that could lower it is remapped above."""
    if not policy["enforced_ceiling"] or agent_key(call.agent) == FORK:
        return False
    if best_alias_within_ceiling(policy, circumstances):
        return False
    return _exceeds_ceiling(circumstances.model_without_us(), policy, circumstances)


def _exceeds_ceiling(alias: str, policy: Policy, circumstances: Circumstances) -> bool:
    ceiling = policy["enforced_ceiling"]
    return bool(ceiling) and (is_above(alias, ceiling) or is_above(circumstances.runs_on(alias), ceiling))


def best_alias_within_ceiling(policy: Policy, circumstances: Circumstances) -> str:
    """Return the ceiling's own alias, or a cheaper one if that is remapped above it, or "" if all are."""
    return next((alias for alias in reversed(MODELS) if not _exceeds_ceiling(alias, policy, circumstances)), "")


def _lacks_effort(call: Call, resolution: Resolution) -> bool:
    return bool(resolution.effort) and not call.effort
