"""Detect that a rewritten call was refused, so that the same rewrite cannot keep an agent from ever starting.

The hook reads the rules of the settings files. This is for what is left: a rule given as a flag, or a model that is
unavailable. No event tells a hook of those, so it looks in the transcripts.
"""

import time
from typing import TypedDict, cast

from claude_code.names import agent_key
from common.files import size_of
from hooks.events.context import Context


class Rewrite(TypedDict):
    """An agent's last rewritten call, which is stored until the client is known to have accepted it."""

    tool_use_id: str  # "" once the agent has started
    agent_id: str  # set for a background agent, which may still find its model unavailable
    model: str
    transcript: str  # the transcript of the conversation that made the call
    transcript_size: int  # the size at the call, so that the search for its result skips what came before
    at: float


def record_rewrite(context: Context, agent: str, model: str) -> None:
    transcript = _transcript_of(context, context.event.detail("agent_id"))
    rewrite: Rewrite = {
        "tool_use_id": context.event.detail("tool_use_id"),
        "agent_id": "",
        "model": model,
        "transcript": transcript,
        "transcript_size": size_of(transcript),
        "at": time.time(),
    }
    context.journal.append("rewrite", agent_key(agent), rewrite)


def accept_rewrite(context: Context, agent: str, background_agent_id: str) -> None:
    rewrite = _last_rewrite(context, agent)
    if rewrite and rewrite["tool_use_id"] == context.event.text("tool_use_id"):
        accepted: Rewrite = {**rewrite, "tool_use_id": "", "agent_id": background_agent_id}
        context.journal.append("rewrite", agent_key(agent), accepted)


def stop_assigning_if_refused(context: Context, agent: str) -> None:
    rewrite = _last_rewrite(context, agent)
    if rewrite and rewrite["model"] not in context.refused_models(agent) and _was_refused(context, rewrite):
        from hooks.spawns.refused_models import stop_assigning

        stop_assigning(context, agent, rewrite["model"])


def _was_refused(context: Context, rewrite: Rewrite) -> bool:
    if not (rewrite["agent_id"] or rewrite["tool_use_id"]):
        return False
    from claude_code import refusals

    if rewrite["agent_id"]:
        return refusals.lacked_its_model(_transcript_of(context, rewrite["agent_id"]))
    patience = min(rewrite["at"] - time.time(), 0) + refusals.FLUSH_SECONDS
    refusals.await_call(rewrite["transcript"], context.event.detail("tool_use_id"), patience)
    return refusals.call_was_refused(rewrite["transcript"], rewrite["tool_use_id"], rewrite["transcript_size"])


def _last_rewrite(context: Context, agent: str) -> Rewrite | None:
    row = context.journal.last("rewrite", agent_key(agent))
    return cast(Rewrite, {name: row[name] for name in Rewrite.__annotations__}) if "transcript" in row else None


def _transcript_of(context: Context, agent_id: str) -> str:
    """Return an agent's transcript, or the main conversation's if there is no agent."""
    main = context.event.detail("transcript_path")
    if not agent_id:
        return main
    from claude_code.transcript_paths import agent_transcript

    return agent_transcript(main, agent_id)
