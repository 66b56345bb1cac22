"""What the witnesses of a spawn have seen, and the row that follows from it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

if TYPE_CHECKING:
    from resolver.policy_data import LimitKey
    from resolver.trials import Arm
    from resolver.verdicts import Action, Changes, Verdict


Via = Literal["workflow", "skill"]


class SpawnRow(TypedDict):
    """A row of the spawn log. docs/reference/files.md describes each field."""

    timestamp: str
    session_id: str
    agent: str
    declared_model: str
    resolved_model: str
    verdict: Verdict
    action: Action
    declared_effort: str
    resolved_effort: str
    profile: str
    source: str
    parent_model: str
    tool_use_id: NotRequired[str]
    agent_id: NotRequired[str]
    via: NotRequired[Via]
    ceiling: NotRequired[str]
    injected_model: NotRequired[str]
    injected_effort: NotRequired[str]
    unaided_model: NotRequired[str]
    unaided_effort: NotRequired[str]
    trial: NotRequired[str]
    arm: NotRequired[Arm]
    turn_id: NotRequired[str]
    control_model: NotRequired[str]
    limit: NotRequired[LimitKey]
    reason: NotRequired[Literal["economy"]]
    error: NotRequired[str]


class Facts(TypedDict, total=False):
    """Each witness adds what it has seen, so any of these may be missing."""

    key: str  # the call's `tool_use_id`, or else one that the mod or the agent's ID supplies
    called: SpawnRow  # as the hook judged an Agent call, and with what it told the caller
    is_overruled: bool  # a mismatch that the hook let through, to be started on the policy's model
    announced: dict[str, object]  # the mod's message about the spawn
    decided: SpawnRow  # the judgement under which `proposed` was chosen
    proposed: Changes
    refused_at: LimitKey
    agent_id: str
    is_teammate: bool
    attempts: list[list[str]]  # the session and the agent ID of each transcript that it has
    given_model: str  # which the client took at the spawn
    chosen_effort: str  # by a script or a skill, as its first step showed
    unaided_model: str
    unaided_effort: str
    made: Changes  # that reached the agent
    turn_model: str  # that the client began its latest turn with
    stopped_at: LimitKey
    has_ended: bool  # kept only for a drawn spawn


def spawn_row(facts: Facts) -> SpawnRow | None:
    """None for a spawn that nobody has judged. The row claims only the changes that were seen to reach the agent."""
    called = facts.get("called")
    judged = facts.get("decided") or called
    if not judged:
        return None
    row = judged.copy()
    if called:  # only the hook knows the call as the model typed it, and only the hook can advise
        row["timestamp"] = called["timestamp"]
        row["agent"] = called["agent"]
        row["action"] = called["action"]
    elif "chosen_effort" in facts:
        row["declared_effort"] = facts["chosen_effort"]
    if "tool_use_id" not in row:
        row["agent_id"] = facts.get("agent_id") or facts.get("key", "")
    if "refused_at" in facts:
        row["action"] = "limited"
        row["limit"] = facts["refused_at"]
        return row
    return _with_changes(row, facts)


def changes_made(facts: Facts) -> Changes:
    """A teammate in a pane of its own makes no step here, so the model that it was given is all that we see."""
    if "made" in facts:
        return facts["made"]
    return {"model": facts["given_model"]} if facts.get("given_model") else {}


def changes_wanted(facts: Facts) -> Changes:
    """What an agent's steps should carry. Once it has run, it keeps what it was given."""
    if "made" in facts:
        return facts["made"]
    proposed = facts.get("proposed", {})
    is_effort_taken = bool(facts.get("chosen_effort"))
    return {setting: value for setting, value in proposed.items() if setting == "model" or not is_effort_taken}


def _with_changes(row: SpawnRow, facts: Facts) -> SpawnRow:
    changes = changes_made(facts)
    if changes:
        row["action"] = "injected"
    if "model" in changes:
        row["injected_model"] = changes["model"]
        if facts.get("unaided_model"):
            row["unaided_model"] = facts["unaided_model"]
    if "effort" in changes:
        row["injected_effort"] = changes["effort"]
        if facts.get("unaided_effort", "") not in ("", changes["effort"]):
            row["unaided_effort"] = facts["unaided_effort"]
    return row
