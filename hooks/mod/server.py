"""Answering the mod, one line of JSON for each, in one process that ends with the session."""

from __future__ import annotations

import json
import sys

from claude_code.events import Event
from hooks.fail_open import record_exception
from hooks.guard.context import Context
from hooks.mod.choices import Choices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Reply


def serve() -> None:
    """A question that fails gets an empty answer, on which the mod leaves its agent alone."""
    choices = Choices()
    for line in sys.stdin.buffer:
        event = Event({})
        try:
            event = Event(dict(json.loads(line)))
            answer = _answer(Context(event), choices)
        except Exception as fault:
            record_exception(event, fault)
            answer = {}
        sys.stdout.buffer.write(json.dumps({"id": event.fields.get("id"), **answer}).encode() + b"\n")
        sys.stdout.buffer.flush()


def _answer(context: Context, choices: Choices) -> Reply:
    event = context.event
    answer: Reply = {}
    match event.text("hook_event_name"):
        case "AgentSpawn":
            answer["changes"] = choices.at_spawn(context)
        case "AgentStarted":
            choices.started(context)
        case "AgentTurn":
            answer["changes"] = choices.at_turn(context)
        case "AgentAnswered":
            is_obeyed = event.fields.get("is_obeyed") is True
            choices.settle(context, is_obeyed=is_obeyed, served_model=event.detail("usage", "model"))
        case "AgentFailed":
            choices.failed(context)
    return answer | {"tell": context.to_person}
