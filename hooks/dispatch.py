"""Which handler answers which of the guard's events. Each is imported only for its own event."""

from __future__ import annotations

from claude_code.names import AGENT_TOOLS
from hooks.events.context import Context
from hooks.fail_open import record_fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event, Reply


def handle(event: Event) -> Reply:
    match event.text("hook_event_name"), event.text("tool_name") in AGENT_TOOLS:
        case "PreToolUse", True:
            from hooks.events.agent_calls import before_call as handler
        case "PreToolUse", False:
            from hooks.events.tampering import before_tool as handler
        case "PostToolUse", True:
            from hooks.events.outcomes import after_call as handler
        case "SubagentStop", _:
            from hooks.events.runs import agent_stopped as handler
        case "SessionEnd", _:
            from hooks.events.outcomes import session_ended as handler
        case "SessionStart", _:
            from hooks.events.briefing import session_started as handler
        case "ModSpawn", _:
            from hooks.server.version_1 import before_spawn as handler
        case "ModStep", _:
            from hooks.server.version_1 import before_first_step as handler
        case _:
            return {}
    context = Context(event)
    if context.has_mod_lapsed and context.state.claim("record the lapse"):
        record_fault(event, "no answer in time", "the mod")
    return handler(context)
