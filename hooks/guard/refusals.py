"""Noticing that a rewritten call was refused, so that the same rewrite cannot keep an agent from ever starting.

No event tells us, so each spawn looks up what became of that agent's last rewrite in the transcripts.
"""

from __future__ import annotations

import json
import os
import time

from claude_code.transcript_paths import agent_transcript
from common.files import reading
from hooks.fail_open import record_fault
from hooks.guard.spawns import agent_topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from hooks.guard.context import Context

_TAIL_BYTES = 512 * 1024
_FLUSH_SECONDS = 0.3  # the client writes its transcripts about every 0.1 s
_UNAVAILABLE = ("model_not_found", "http 404", "http 403", "model identifier", "selected model", "access to the model")
_UNRELATED = ("interrupt", "hook error", "doesn't want to proceed", "agent type", "concurrent", "worktree")


def watch_rewrite(context: Context, agent: str, tool_use_id: str, agent_id: str = "") -> None:
    note = {"tool_use_id": tool_use_id, "agent_id": agent_id, "caller": _caller_transcript(context), "at": time.time()}
    context.notes.write(agent_topic("rewrite", agent), note)


def rewrite_accepted(context: Context, agent: str, tool_use_id: str, background_agent_id: str) -> None:
    """An agent in the background may yet find its model unavailable, so it stays watched."""
    topic = agent_topic("rewrite", agent)
    if (note := context.notes.read(topic)).get("tool_use_id") == tool_use_id:
        context.notes.write(topic, {**note, "tool_use_id": "", "agent_id": background_agent_id})


def must_stand_down(context: Context, agent: str) -> bool:
    if context.notes.read(agent_topic("stood down", agent)):
        return True
    if _was_refused(context, context.notes.read(agent_topic("rewrite", agent))):
        context.notes.write(agent_topic("stood down", agent), {"at": time.time()})
        message = f"Claude Code refused the policy's model for {agent}, so it is left alone for this session."
        context.tell_once(agent_topic("refusal", agent), f"{message} `model-guard doctor` looks for the cause.")
        record_fault(context.event, "refused rewrite", "a spawn")
        return True
    return False


def _was_refused(context: Context, rewrite: dict[str, Any]) -> bool:
    if agent_id := rewrite.get("agent_id"):
        path = agent_transcript(context.event.detail("transcript_path"), agent_id)
        return any(_lacks_model(line.decode(errors="replace")) for line in _lines_with(b'"isApiErrorMessage"', path))
    tool_use_id = rewrite.get("tool_use_id")
    if not tool_use_id or tool_use_id == context.event.detail("tool_use_id"):
        return False
    _await_flush(context, rewrite)
    return any(map(_blames_the_rewrite, _errors_for(tool_use_id, rewrite["caller"])))


def _await_flush(context: Context, rewrite: dict[str, Any]) -> None:
    """Once this call is in the transcript, so is the result of any call that ended before it."""
    own_id = context.event.detail("tool_use_id").encode()
    while 0 <= time.time() - rewrite["at"] < _FLUSH_SECONDS and _is_live(rewrite["caller"]):
        if any(_lines_with(own_id, rewrite["caller"])):
            return
        time.sleep(0.02)


def _is_live(transcript: str) -> bool:
    return os.path.exists(transcript) and time.time() - os.path.getmtime(transcript) < 2


def _errors_for(tool_use_id: str, transcript: str) -> Iterator[str]:
    for line in _lines_with(tool_use_id.encode(), transcript):
        try:
            blocks = json.loads(line)["message"]["content"]
            results = [block for block in blocks if block.get("tool_use_id") == tool_use_id]
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        yield from (str(result.get("content")) for result in results if result.get("is_error"))


def _blames_the_rewrite(error: str) -> bool:
    """An error that we do not recognise counts: a drifting agent is better than one that cannot start."""
    if "api error" in error.lower():
        return _lacks_model(error)
    return not any(sign in error.lower() for sign in _UNRELATED)


def _lacks_model(error: str) -> bool:
    return any(sign in error.lower() for sign in _UNAVAILABLE)


def _lines_with(needle: bytes, path: str) -> list[bytes]:
    try:
        with reading(path) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            tail = file.read()
    except (OSError, ValueError):
        return []
    return [line for line in tail.split(b"\n") if needle in line] if needle in tail else []


def _caller_transcript(context: Context) -> str:
    session, caller = context.event.detail("transcript_path"), context.event.detail("agent_id")
    return agent_transcript(session, caller) if caller else session
