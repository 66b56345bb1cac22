"""Noticing that a rewritten call was refused, so that the same rewrite cannot keep an agent from ever starting.

The mod sees a refusal coming, and the hook reads the rules of the settings files. This is for what is left: a rule
given as a flag, or a model that is unavailable. No event tells the hook of those, so it looks in the transcripts.
"""

from __future__ import annotations

import json
import os
import time

from claude_code.names import agent_key, plain_name
from common.files import reading
from hooks.fail_open import record_fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hooks.events.context import Context
    from hooks.session import Rewrite

_TAIL_BYTES = 512 * 1024
_ROW_BYTES = 16 * 1024  # a row may have been half written when the size was taken
_FLUSH_SECONDS = 0.3  # the client writes its transcripts about every 0.1 s
_UNAVAILABLE = ("model_not_found", "http 404", "http 403", "model identifier", "selected model", "access to the model")
_UNRELATED = (
    "interrupt",
    "hook error",
    "denied by a plugin",
    "doesn't want to proceed",
    "agent type",
    "concurrent",
    "worktree",
)


def stand_down_if_refused(context: Context, agent: str) -> None:
    rewrite = context.state.rewrite(agent)
    if rewrite and rewrite["model"] not in context.state.refused_models(agent) and _was_refused(context, rewrite):
        stand_down(context, agent, rewrite["model"])


def stand_down(context: Context, agent: str, model: str) -> None:
    context.state.keep_refused_model(agent, model)
    finding = f"Claude Code refused the policy's model for {plain_name(agent)}, so it is left alone for this session."
    if context.tell_once(f"refusal {agent_key(agent)}", f"{finding} `model-guard doctor` looks for the cause."):
        record_fault(context.event, "refused rewrite", "a spawn")


def _was_refused(context: Context, rewrite: Rewrite) -> bool:
    if rewrite["agent_id"]:
        from claude_code.transcript_paths import agent_transcript

        transcript = agent_transcript(context.event.detail("transcript_path"), rewrite["agent_id"])
        errors = _lines_with(b'"isApiErrorMessage"', transcript)
        return any(_lacks_model(line.decode(errors="replace")) for line in errors)
    if not rewrite["tool_use_id"]:
        return False
    _await_flush(rewrite["transcript"], context.event.detail("tool_use_id"), rewrite["at"])
    return any(map(_blames_the_rewrite, _errors_for(rewrite)))


def _await_flush(transcript: str, own_id: str, rewritten_at: float) -> None:
    """Once this call is in the transcript, so is the result of any call that ended before it."""
    while 0 <= time.time() - rewritten_at < _FLUSH_SECONDS and _is_live(transcript):
        if _lines_with(own_id.encode(), transcript):
            return
        time.sleep(0.02)


def _is_live(transcript: str) -> bool:
    return os.path.exists(transcript) and time.time() - os.path.getmtime(transcript) < 2


def _errors_for(rewrite: Rewrite) -> Iterator[str]:
    tool_use_id = rewrite["tool_use_id"]
    for line in _lines_with(tool_use_id.encode(), rewrite["transcript"], rewrite["transcript_size"] - _ROW_BYTES):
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


def _lines_with(needle: bytes, path: str, start: int = 0) -> list[bytes]:
    try:
        with reading(path) as file:
            file.seek(max(0, start, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            tail = file.read()
    except (OSError, ValueError):
        return []
    return [line for line in tail.split(b"\n") if needle in line] if needle in tail else []
