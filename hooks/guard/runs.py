"""PostToolUse, SubagentStop and SessionEnd: put on record what each agent was really served."""

from __future__ import annotations

import os
from zlib import crc32

from audit import guard_logs, rows
from claude_code.events import reply
from claude_code.names import MAX_NAME_LENGTH, family, remapped_aliases, serves
from claude_code.transcript_paths import agent_transcript, agent_transcripts
from claude_code.transcripts import Conversation, read_sidecar, read_transcript, text
from hooks.guard.refusals import rewrite_accepted
from hooks.guard.spawns import agent_topic, spawn_note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_code.events import Reply
    from hooks.guard.context import Context


def after_call(context: Context) -> Reply:
    event = context.event
    tool_use_id, agent_id = event.text("tool_use_id"), event.detail("tool_response", "agentId")
    spawn = context.notes.read(spawn_note(tool_use_id))
    has_finished = event.detail("tool_response", "status") == "completed"
    if agent_id:
        context.notes.write(f"call of {agent_id}", {"tool_use_id": tool_use_id})
    if spawn:
        rewrite_accepted(context, spawn["agent"], tool_use_id, "" if has_finished else agent_id)
        _warn_if_overruled(context, spawn, event.detail("tool_response", "resolvedModel"))
    # SubagentStop has come first, or never will. On a client with no sidecars it could not name the call.
    if has_finished and not context.notes.read(_run_note(agent_id)).get("tool_use_id"):
        _record_run(context, agent_id, agent_transcript(event.text("transcript_path"), agent_id))
    return reply(event, to_person=context.to_person)


def agent_stopped(context: Context) -> Reply:
    event = context.event
    _record_run(context, event.text("agent_id"), event.text("agent_transcript_path"), event.text("agent_type"))
    return {}


def session_ended(context: Context) -> Reply:
    """SubagentStop never comes for an agent that failed, hit its turn limit or was stopped."""
    paths = agent_transcripts(context.event.text("transcript_path"))
    sizes = {agent_id: context.notes.read(_run_note(agent_id)).get("size", -1) for agent_id in paths}
    for agent_id in sorted(paths, key=sizes.__getitem__):  # the unrecorded first, in case time runs out
        if os.path.getsize(paths[agent_id]) != sizes[agent_id]:
            _record_run(context, agent_id, paths[agent_id])
    context.notes.forget_old_sessions()
    return {}


def _run_note(agent_id: str) -> str:
    return f"run {agent_id}"


def _warn_if_overruled(context: Context, spawn: dict[str, Any], served_model: str) -> None:
    asked = family(spawn["asked_model"])
    if asked and serves(served_model, asked, remapped_aliases(os.environ)) is False:
        message = f"{spawn['agent']} was to run on {asked}, but Claude Code started it on {served_model}."
        context.tell_once(agent_topic("overruled", spawn["agent"]), f"{message} `model-guard doctor` finds the cause.")


def _record_run(context: Context, agent_id: str, path: str, agent_type: str = "") -> None:
    is_readable = os.path.isfile(path)  # transcripts can be switched off
    size = os.path.getsize(path) if is_readable else 0
    conversation = read_transcript(path).conversations.get(agent_id) if is_readable else None
    recorded = context.notes.read(_run_note(agent_id))
    row = _run_row(
        context, agent_id, path, agent_type or recorded.get("agent", ""), conversation or Conversation("", "", {})
    )
    if not agent_id or not (row["agent"] or row["served"]):  # one of the client's internal helpers
        return
    digest = crc32(ascii((row["tool_use_id"], row["failed"], row["served"])).encode())
    if digest == recorded.get("digest") or context.log(guard_logs.RUNS, row):
        note = {"agent": row["agent"], "tool_use_id": row["tool_use_id"], "size": size, "digest": digest}
        context.notes.write(_run_note(agent_id), note)


def _run_row(context: Context, agent_id: str, path: str, agent_type: str, conversation: Conversation) -> dict[str, Any]:
    sidecar = read_sidecar(path)
    tool_use_id = text(sidecar, "toolUseId") or text(context.notes.read(f"call of {agent_id}"), "tool_use_id")
    spawn = context.notes.read(spawn_note(agent_id)) or context.notes.read(spawn_note(tool_use_id))
    agent = (text(sidecar, "agentType") or agent_type or text(spawn, "agent"))[:MAX_NAME_LENGTH]
    today = rows.expectation(context.policy, context.resolve(agent))
    return {
        "agent_id": agent_id,
        "tool_use_id": tool_use_id,
        "agent": agent,
        "via": text(spawn, "via"),
        "started": conversation.started,
        **{key: spawn.get(key, value) for key, value in today.items()},
        "aliases": remapped_aliases(os.environ),
        "failed": conversation.failed,
        "served": rows.served(conversation.requests.values()),
    }
