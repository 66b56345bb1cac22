"""Read a run's task and tool calls. These contain the user's text, so they are shown but never stored."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from claude_code.transcript_paths import agent_id_of, sidecar_path
from common.files import read_object, reading
from common.lines import lines

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}  # the one that wins first
_WORDS = (b'"tool_use"', *(f'"{kind}"'.encode() for kind in _TITLES))
_SUBJECTS = ("command", "pattern", "file_path", "path", "url", "query", "skill", "description")


class ToolCall(NamedTuple):
    request_id: str
    tool: str
    arguments: str  # the same text for calls that do the same
    subject: str  # the command, path or the like


class Work(NamedTuple):
    task: str
    calls: list[ToolCall]


def read_work(transcript: str) -> Work | None:
    """Return the run's task and calls, or None if the transcript is gone or unreadable."""
    titles: dict[str, object] = {}
    calls: dict[str, ToolCall] = {}
    try:
        with reading(transcript) as file:
            for line in lines(file):
                if any(word in line for word in _WORDS):
                    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                        row = json.loads(line)
                        if row["type"] in _TITLES:
                            titles[row["type"]] = row[_TITLES[row["type"]]]
                        elif row["type"] == "assistant":
                            calls.update(_calls(row["message"]))
    except OSError:
        return None
    names = [titles.get(kind) for kind in _TITLES]
    if agent_id_of(transcript):
        names = [read_object(sidecar_path(transcript)).get("description")]
    return Work(next((name for name in names if name and isinstance(name, str)), ""), list(calls.values()))


def _calls(message: dict[str, Any]) -> Iterator[tuple[str, ToolCall]]:
    """Yield each tool call with its tool_use_id. The description is left out, since the model rewords it each time."""
    for block in message["content"]:
        if block["type"] == "tool_use":
            given = block["input"]
            essential = {key: value for key, value in given.items() if key != "description"}
            arguments = json.dumps(essential, sort_keys=True, ensure_ascii=False)
            subject = next((str(given[key]) for key in _SUBJECTS if key in given), arguments)
            yield str(block["id"]), ToolCall(str(message["id"]), str(block["name"]), arguments, subject)
