"""The questions that the plugin's mod asks about workflow agents and forked skills, which skip the Agent tool.

A workflow agent is asked about twice: the client takes a model at the spawn, but an effort only at a step.
"""

from __future__ import annotations

from claude_code.agents import WORKFLOW_AGENT
from claude_code.definitions import definition_files, frontmatter
from claude_code.names import DEFAULT_AGENT, agent_key, bare_model, family
from claude_code.settings import ClientSettings
from claude_code.transcript_paths import agent_transcript
from claude_code.transcripts import named_model, read_sidecar
from hooks.guard.spawns import judge_spawn, record_spawn
from resolver.verdicts import Call, Decision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_code.events import Reply
    from hooks.guard.context import Context

_USUAL_EFFORT = "medium"


def before_spawn(context: Context) -> Reply:
    event = context.event
    call = Call(event.text("agent_type") or WORKFLOW_AGENT.name, event.text("declared_model"), blockable=False)
    _, decision = judge_spawn(context, call, event.text("parent_model"))
    return decision.changes


def before_first_step(context: Context) -> Reply:
    event = context.event
    agent, agent_id, via = event.text("agent_type"), event.text("agent_id"), event.text("via")
    sidecar = read_sidecar(agent_transcript(event.text("transcript_path"), agent_id))
    was_judged_before = via == "skill" and ("toolUseId" in sidecar or "inWorkflowRun" in sidecar)  # it is resuming
    if not agent or was_judged_before:
        return {}
    declared_model = event.text("declared_model") if via == "workflow" else _skill_model(context, agent, sidecar)
    call = Call(agent, declared_model, _chosen_effort(context, agent), blockable=False)
    parent_model = event.text("parent_model") or event.text("model")
    resolution, decision = judge_spawn(context, call, parent_model)
    if decision.action == "advised":  # a mod has nobody to advise
        decision = Decision(decision.verdict, "none")
    record_spawn(context, call, resolution, decision, agent_id=agent_id, via=via, parent_model=parent_model)
    return decision.changes


def _skill_model(context: Context, agent: str, sidecar: dict[str, Any]) -> str:
    if sidecar:
        return named_model(sidecar)
    model = context.event.text("model")  # with transcripts off, all we have is a step on an unexpected model
    return "" if family(model) == context.agents.unaided_model(agent, context.event.text("parent_model")) else model


def _chosen_effort(context: Context, agent: str) -> str:
    """The client does not say who chose a step's effort, so one that the agent would get anyway counts as unchosen."""
    effort = context.event.detail("effort")
    is_from_skill = context.event.text("via") == "skill" and _a_skill_sets(context, agent, effort)
    return effort if is_from_skill or effort != _unaided_effort(context, agent) else ""


def _a_skill_sets(context: Context, agent: str, effort: str) -> bool:
    """Which skill is running is not known, so any that forks this agent at this effort counts."""
    skills = (frontmatter(path) for _, path in definition_files(context.project, "skills") if path.endswith("SKILL.md"))
    wanted = ("fork", agent_key(agent), effort)
    return any((s.get("context"), agent_key(s.get("agent", DEFAULT_AGENT)), s.get("effort")) == wanted for s in skills)


def _unaided_effort(context: Context, agent: str) -> str:
    """The parent's effort carries over only to the parent's own model."""
    event, definition = context.event, context.agents.find(agent)
    if definition and definition.effort:
        return definition.effort.lower()
    if event.detail("parent_effort") and bare_model(event.text("model")) == bare_model(event.text("parent_model")):
        return event.detail("parent_effort")
    return str(next(iter(ClientSettings(context.project).values("effortLevel", str).values()), _USUAL_EFFORT))
