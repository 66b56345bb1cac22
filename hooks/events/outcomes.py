"""PostToolUse and SessionEnd: what became of the calls that were judged."""

from __future__ import annotations

import os

from audit import guard_logs
from claude_code.events import reply
from claude_code.names import agent_key, family, plain_name, remapped_aliases, serves
from hooks import runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Reply
    from hooks.events.context import Context


def after_call(context: Context) -> Reply:
    event, state = context.event, context.state
    tool_use_id = event.text("tool_use_id")
    agent_id = event.detail("tool_response", "agentId")
    has_finished = event.detail("tool_response", "status") == "completed"
    if agent_id:
        state.keep_call(agent_id, tool_use_id)
    if has_finished or context.has_mod_lapsed:
        log_if_awaited(context, tool_use_id)
    if spawn := state.spawn(tool_use_id):
        state.accept_rewrite(spawn["agent"], tool_use_id, "" if has_finished else agent_id)
        asked_model = spawn.get("injected_model") or spawn["declared_model"]
        warn_if_overruled(context, spawn["agent"], asked_model, event.detail("tool_response", "resolvedModel"))
    runs.after_call(context)
    return reply(event, to_person=context.to_person)


def session_ended(context: Context) -> Reply:
    """A call that was refused or interrupted reached neither the mod nor PostToolUse."""
    for tool_use_id in context.state.spawns_awaiting_mod():
        log_if_awaited(context, tool_use_id)
    return runs.session_ended(context)


def log_if_awaited(context: Context, tool_use_id: str) -> None:
    """Logs a row that was held back for the mod, with the changes that are known to have been made."""
    if context.state.stop_awaiting_mod(tool_use_id) and (row := context.state.spawn(tool_use_id)):
        context.log(guard_logs.SPAWNS, row)


def warn_if_overruled(context: Context, agent: str, asked_model: str, served_model: str) -> bool:
    """Returns whether the client started the agent on another model than the one that it was given."""
    asked = family(asked_model)
    if not asked or serves(served_model, asked, remapped_aliases(os.environ)) is not False:
        return False
    finding = f"{plain_name(agent)} was to run on {asked}, but Claude Code started it on {plain_name(served_model)}."
    context.tell_once(f"overruled {agent_key(agent)}", f"{finding} `model-guard doctor` finds the cause.")
    return True
