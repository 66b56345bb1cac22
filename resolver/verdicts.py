"""The verdict on a spawn, and what the guard does about it."""

from __future__ import annotations

from claude_code.names import FORK, INHERIT, agent_key, family, is_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, Protocol

    from resolver.policy_data import Policy
    from resolver.resolution import Resolution

    Verdict = Literal["ok", "missing", "mismatch", "unmapped"]
    Action = Literal["none", "advised", "injected", "blocked", "limited"]
    Setting = Literal["model", "effort"]
    Changes = dict[Setting, str]

    class Circumstances(Protocol):
        """What a decision may need to know of the session. Each answer can cost a file, so it is asked for late."""

        def model_without_us(self) -> str:
            """The family that the agent gets if we change nothing, or "" if that is unknown."""

        def forbids(self, setting: Setting, value: str) -> bool:
            """Whether Claude Code would refuse or ignore that model or effort."""

        def can_correct(self) -> bool:
            """Whether a change has any way to reach the agent."""

        def is_third_mismatch(self) -> bool:
            """Whether this same mismatch has been denied twice already."""

else:  # so that a module can import the names without the cost of `typing`
    Verdict = Action = str

VERDICTS: tuple[Verdict, ...] = ("ok", "missing", "mismatch", "unmapped")
ACTIONS: tuple[Action, ...] = ("none", "advised", "injected", "blocked", "limited")


class Call:
    """What a spawn declares. What it leaves out is ""."""

    def __init__(self, agent: str, model: str = "", effort: str = "", *, blockable: bool = True) -> None:
        self.agent = agent
        self.model = model
        self.effort = effort
        self.blockable = blockable


class Decision:
    def __init__(self, verdict: Verdict, action: Action, changes: Changes | None = None) -> None:
        self.verdict = verdict
        self.action = action
        self.changes = changes or {}


def judge(declared_model: str, resolved_model: str) -> Verdict:
    if resolved_model == INHERIT:
        return "unmapped"
    if not names_a_model(declared_model):
        return "missing"
    return "ok" if family(declared_model) == resolved_model else "mismatch"


def names_a_model(declared: str) -> bool:
    return declared.strip().lower() not in ("", INHERIT)


def decide(call: Call, resolution: Resolution, policy: Policy, circumstances: Circumstances) -> Decision:
    verdict = judge(call.model, resolution.model)
    if agent_key(call.agent) == FORK:
        return Decision(verdict, "none")
    is_drift = verdict in ("missing", "mismatch")
    if is_drift and circumstances.forbids("model", resolution.model):
        return _correction(verdict, _lowering(policy, circumstances), circumstances, otherwise="none")
    is_overruled = verdict == "mismatch" and policy["block"] and call.blockable
    if is_overruled and not (policy["inject"] and circumstances.is_third_mismatch() and circumstances.can_correct()):
        return Decision(verdict, "blocked")
    if policy["inject"] and (verdict in ("ok", "missing") or is_overruled):
        changes = _filling_in(call, verdict, resolution, circumstances)
        if verdict == "ok":  # the client may not give the call the model that it names
            changes |= _lowering(policy, circumstances)
    else:
        changes = _lowering(policy, circumstances)
    otherwise: Action = "advised" if is_drift and policy["advise"] else "none"
    return _correction(verdict, changes, circumstances, otherwise)


def _correction(verdict: Verdict, changes: Changes, circumstances: Circumstances, otherwise: Action) -> Decision:
    if changes and circumstances.can_correct():
        return Decision(verdict, "injected", changes)
    return Decision(verdict, otherwise)


def _filling_in(call: Call, verdict: Verdict, resolution: Resolution, circumstances: Circumstances) -> Changes:
    changes: Changes = {} if verdict == "ok" else {"model": resolution.model}
    if resolution.effort and not call.effort and not circumstances.forbids("effort", resolution.effort):
        changes["effort"] = resolution.effort
    return changes


def _lowering(policy: Policy, circumstances: Circumstances) -> Changes:
    ceiling = policy["enforced_ceiling"]
    if ceiling and is_above(circumstances.model_without_us(), ceiling) and not circumstances.forbids("model", ceiling):
        return {"model": ceiling}
    return {}
