"""Check the end of a transcript for a call or model that the client refused. Hooks can afford to import this."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator

from common.files import reading

FLUSH_SECONDS = 0.3  # the client writes its transcripts about every 0.1 s

_TAIL_BYTES = 512 * 1024
_ROW_BYTES = 16 * 1024  # a row may have been half written when the size was taken
_API_ERROR = b'"isApiErrorMessage"'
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


def lacked_its_model(agent_transcript: str) -> bool:
    errors = _lines_with(_API_ERROR, agent_transcript)
    return any(_lacks_model(line.decode(errors="replace")) for line in errors)


def call_was_refused(transcript: str, tool_use_id: str, size_before: int) -> bool:
    """Return whether the call was refused. Unknown errors count: the wrong model is better than no agent."""
    return any(map(_may_blame_the_input, _errors_of(transcript, tool_use_id, size_before)))


def await_api_error(agent_transcript: str, seconds: float) -> None:
    _await_text(_API_ERROR, agent_transcript, seconds)


def await_call(transcript: str, tool_use_id: str, seconds: float) -> None:
    """Wait until a call is in the transcript. By then, so is the result of any call that ended before it."""
    if os.path.exists(transcript) and time.time() - os.path.getmtime(transcript) < 2:
        _await_text(tool_use_id.encode(), transcript, seconds)


def _await_text(needle: bytes, transcript: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not _lines_with(needle, transcript):
        time.sleep(0.02)


def _errors_of(transcript: str, tool_use_id: str, size_before: int) -> Iterator[str]:
    for line in _lines_with(tool_use_id.encode(), transcript, size_before - _ROW_BYTES):
        try:
            blocks = json.loads(line)["message"]["content"]
            results = [block for block in blocks if block.get("tool_use_id") == tool_use_id]
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        yield from (str(result.get("content")) for result in results if result.get("is_error"))


def _may_blame_the_input(error: str) -> bool:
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
