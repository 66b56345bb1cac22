"""Answering the mod, one line of JSON for each, in one process that ends with the session."""

from __future__ import annotations

import json
import sys

from claude_code.events import Event
from hooks.events.context import Context
from hooks.fail_open import record_exception
from hooks.server.answers import Answers


def serve() -> None:
    """Where a question fails, the mod leaves its agent alone."""
    sessions: dict[str, Answers] = {}  # `/clear` and `/resume` start another in the same process
    for line in sys.stdin.buffer:
        event = Event({})
        try:
            event = Event(dict(json.loads(line)))
            context = Context(event)
            if context.session_id not in sessions:
                sessions[context.session_id] = Answers(context.session_id)
            answer = sessions[context.session_id].answer(context)
        except Exception as fault:
            record_exception(event, fault)
            answer = {"has_failed": True}
        sys.stdout.buffer.write(json.dumps({"id": event.fields.get("id"), **answer}).encode() + b"\n")
        sys.stdout.buffer.flush()
