"""Route each of the guard's events to its handler. A handler is imported only for its own event."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code.names import AGENT_TOOLS, FILE_TOOLS, SHELL_TOOLS
from hooks.events.context import Context

if TYPE_CHECKING:
    from claude_code.events import Event, Reply


def handle(event: Event) -> Reply:
    match event.text("hook_event_name"), event.text("tool_name") in AGENT_TOOLS:
        case "PreToolUse", True:
            from hooks.events.agent_calls import before_call as handler
        case "PreToolUse", False if event.text("tool_name") in (*SHELL_TOOLS, *FILE_TOOLS):
            from hooks.events.tampering import before_tool as handler
        case "PostToolUse", True:
            from hooks.events.outcomes import after_call as handler
        case "SubagentStop", _:
            from hooks.events.outcomes import agent_stopped as handler
        case "SessionEnd", _:
            from hooks.ending import session_ended as handler
        case "SessionStart", _:
            from hooks.events.briefing import session_started as handler
        case _:
            return {}
    return handler(Context(event))
