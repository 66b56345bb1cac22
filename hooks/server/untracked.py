"""Find the spawn of an agent that the mod did not see starting: a forked skill, a retry, or one from an outage."""

import os

from claude_code.definitions import skill_models
from claude_code.names import running_family
from claude_code.sidecars import named_model, read_origin, read_sidecar
from claude_code.transcript_paths import find_agent_transcripts
from claude_code.workflows import first_attempt, workflow_run
from hooks.server.context import BatchContext
from hooks.server.messages import Spawning, Stepping
from hooks.spawns.record import SpawnRecord


def identify(context: BatchContext, agent_id: str, transcript: str) -> SpawnRecord:
    """Return the agent's record, which is a new one if nothing ties it to an earlier."""
    record = context.record_of(agent_id)
    if not record and transcript:
        first_id = first_attempt(transcript)
        record = context.record_of(first_id) if first_id else None
    record = record or context.record((transcript and read_origin(transcript).tool_use_id) or agent_id)
    context.adopt(record, agent_id)
    return record


def transcript_of(context: BatchContext, agent_id: str) -> str:
    """Return the agent's transcript, which is empty if transcripts are switched off."""
    return next(iter(find_agent_transcripts(context.session_id, agent_id)), "")


def as_spawning(context: BatchContext, step: Stepping, transcript: str) -> Spawning | None:
    """Return what the mod would have said of the spawn.

    None for one of the client's own helpers, which have no type.
    """
    origin = read_origin(transcript)
    agent = origin.agent or (step.listing.agent_type if step.listing else "")
    if not agent:
        return None
    sidecar = read_sidecar(transcript)
    parent_model = step.parent_model or step.model
    is_a_skill = not (origin.tool_use_id or workflow_run(transcript))
    named = named_model(sidecar)
    is_told = "model" in sidecar and not (is_a_skill and _is_only_inherited(context, step, agent, named))
    return Spawning(
        key=origin.tool_use_id or step.agent_id,
        agent_type=agent,
        parent_model=parent_model,
        tool_use_id=origin.tool_use_id,
        workflow_run=workflow_run(transcript),
        source=step.source,
        declared_model=named if is_told else _unexpected_model(context, step, agent),
        is_teammate="teamName" in sidecar,
        restrictions=step.restrictions,
    )


def _is_only_inherited(context: BatchContext, step: Stepping, agent: str, model: str) -> bool:
    """Return whether the sidecar's model is only the inherited one.

    Some clients, such as 2.1.330, write a forked skill's model into its sidecar though the skill names none.
    """
    if model != step.model:
        return False
    chosen = {running_family(each, os.environ) for each in skill_models(context.project, agent)}
    return running_family(model, os.environ) not in chosen


def _unexpected_model(context: BatchContext, step: Stepping, agent: str) -> str:
    """Return the step's model if only the skill can have chosen it.

    With no word from the sidecar, all that shows a skill's own model is a step on one that nothing else explains.
    """
    expected = context.agents.unaided_model(agent, step.parent_model or step.model)
    return "" if running_family(step.model, os.environ) == expected else step.model
