"""Handle PostToolUse and SubagentStop: record a spawn's outcome. An active server has already seen all of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code.events import Reply, reply
from hooks.events.rewrites import accept_rewrite
from hooks.spawns.record import SpawnRecord, changes_made
from hooks.spawns.refused_models import is_served_another, tell_of_overruling

if TYPE_CHECKING:
    from hooks.events.context import Context


def after_call(context: Context) -> Reply:
    event = context.event
    agent_id = event.detail("tool_response", "agentId")
    has_finished = event.detail("tool_response", "status") == "completed"
    record = SpawnRecord(context, event.text("tool_use_id"))
    if called := record.facts.get("called"):
        accept_rewrite(context, called["agent"], "" if has_finished else agent_id)
        asked_model = changes_made(record.facts).get("model") or called["declared_model"]
        served_model = event.detail("tool_response", "resolvedModel")
        if not context.has_mod and is_served_another(asked_model, served_model):
            tell_of_overruling(context, called["agent"], asked_model, served_model)
    if agent_id and not context.has_mod:
        record.adopt(agent_id)
        record.write_row(context)
        if has_finished:
            _name_the_call(context, agent_id)
    return reply(event, to_user=context.to_user)


def agent_stopped(context: Context) -> Reply:
    if context.has_mod:
        return {}
    from hooks.runs import record_run

    event = context.event
    agent_id, agent = event.text("agent_id"), event.text("agent_type")
    is_unguarded = record_run(context, agent_id, event.text("agent_transcript_path"), agent, has_ended=True)
    if is_unguarded:
        context.notice_missing_mod(can_rewrite=False)
    return reply(event, to_user=context.to_user)


def _name_the_call(context: Context, agent_id: str) -> None:
    """Link a finished run to the call that started it.

    SubagentStop has come first, or never will. On a client with no sidecars it could not name the call.
    """
    from claude_code.transcript_paths import agent_transcript
    from hooks.runs import is_recorded_with_its_call, record_run

    if not is_recorded_with_its_call(context, agent_id):
        transcript = agent_transcript(context.event.text("transcript_path"), agent_id)
        record_run(context, agent_id, transcript, has_ended=True)
