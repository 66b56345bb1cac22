"""Define the fields of a spawn's record and of its row. Only the type checker imports this, so no hook waits for it."""

from typing import Literal, NotRequired, TypedDict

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
    """The facts about a spawn. The hooks and the server each add what they observe, so any field may be missing."""

    key: str  # the call's `tool_use_id`, or else one that the mod or the agent's ID supplies
    called: SpawnRow  # the hook's decision on an Agent call, and what it told the caller
    is_overruled: bool  # a mismatch that the hook let through, to be started on the policy's model
    announced: dict[str, object]  # the mod's message about the spawn
    decided: SpawnRow  # the judgement under which `proposed` was chosen
    proposed: Changes
    refused_at: LimitKey
    agent_id: str
    is_teammate: bool
    attempts: list[list[str]]  # the session and the agent ID of each transcript that it has
    given_model: str  # the model that the client accepted at the spawn
    chosen_effort: str  # the effort that a script or skill chose, as the first step showed
    unaided_model: str
    unaided_effort: str
    made: Changes  # the changes that reached the agent
    turn_model: str  # the model that the client began the agent's latest turn with
    stopped_at: LimitKey
    has_ended: bool  # stored only for a spawn in a trial
