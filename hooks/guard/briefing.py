"""SessionStart: tell the model the policy before it spawns anything."""

from __future__ import annotations

from claude_code.events import reply
from claude_code.names import INHERIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Reply
    from hooks.guard.context import Context

_HEADING = "Subagent policy, as agent: model/effort. Pass that `model` and `effort` in each Agent call."


def session_started(context: Context) -> Reply:
    context.tell_of_broken_config()
    lines = []
    if context.policy["advise"] and not context.policy["inject"]:
        resolutions = {agent.name: context.resolve(agent.name) for agent in context.agents.all()}
        lines = [f"- {name}: {resolution}" for name, resolution in resolutions.items() if resolution.model != INHERIT]
    return reply(context.event, to_person=context.to_person, to_model="\n".join([_HEADING, *lines]) if lines else "")
