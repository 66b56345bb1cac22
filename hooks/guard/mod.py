"""The questions that the plugin's mod asks about workflow agents and forked skills, which skip the Agent tool.

A workflow agent is asked about twice: the client takes a model at the spawn, but an effort only at a step.
"""

from __future__ import annotations

from audit.agent_files import agent_transcripts
from audit.transcripts import read_sidecar, text
from hooks.guard.spawns import judge_spawn, record_spawn
from resolver.agents import WORKFLOW_AGENT
from resolver.names import family
from resolver.verdicts import Call, Decision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hooks.guard.context import Context
    from hooks.protocol import Event, Reply

_USUAL_EFFORT = "medium"


def before_spawn(context: Context) -> Reply:
    event = context.event
    call = Call(event.text("agent_type") or WORKFLOW_AGENT.name, event.text("declared_model"), blockable=False)
    _, decision = judge_spawn(context, call, event.text("parent_model"))
    return decision.changes


def before_first_step(context: Context) -> Reply:
    event = context.event
    agent, agent_id, via = event.text("agent_type"), event.text("agent_id"), event.text("via")
    sidecar = read_sidecar(agent_transcripts(event.text("transcript_path")).get(agent_id, ""))
    was_judged_before = via == "skill" and ("toolUseId" in sidecar or "inWorkflowRun" in sidecar)  # it is resuming
    if not agent or was_judged_before:
        return {}
    declared_model = event.text("declared_model") if via == "workflow" else _skill_model(context, sidecar)
    call = Call(agent, declared_model, _chosen_effort(context, agent), blockable=False)
    parent_model = event.text("parent_model") or event.text("model")
    resolution, decision = judge_spawn(context, call, parent_model)
    if decision.action == "advised":  # a mod has nobody to advise
        decision = Decision(decision.verdict, "none")
    record_spawn(context, call, resolution, decision, agent_id=agent_id, via=via, parent_model=parent_model)
    return decision.changes


def _skill_model(context: Context, sidecar: dict[str, Any]) -> str:
    if sidecar.get("modelNotNamed"):
        return ""
    return text(sidecar, "model") or _unexpected_model(context.event)


def _unexpected_model(event: Event) -> str:
    return event.text("model") if family(event.text("model")) != family(event.text("parent_model")) else ""


def _chosen_effort(context: Context, agent: str) -> str:
    """The client does not say who chose a step's effort. One that the agent would get anyway counts as not chosen."""
    definition = context.agents.find(agent)
    unaided = (definition and definition.effort.lower()) or context.event.detail("parent_effort") or _USUAL_EFFORT
    effort = context.event.detail("effort")
    return "" if effort == unaided else effort
