"""Handle SessionStart: tell the model the policy before it spawns anything."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from claude_code.events import Reply, reply
from claude_code.names import INHERIT, is_foreign_session, plain_name
from common.files import size_of
from common.state_files import digest
from hooks.events.storing import tell_of_store_problem
from hooks.events.trials import tell_of_verdicts
from resolver.resolution import without_matrix

if TYPE_CHECKING:
    from hooks.events.context import Context


_HEADING = "Subagent policy, as agent: model/effort. Pass that `model` and `effort` in each Agent call."


def session_started(context: Context) -> Reply:
    context.tell_of_broken_config()
    tell_of_store_problem(context)
    tell_of_verdicts(context)
    if context.policy["export"]["to"]:
        from hooks.events.exporting import tell_of_export

        tell_of_export(context)
    if context.policy["globs"] or context.policy["ceiling"]:
        context.agents.all()  # brings the index of agents up to date, so that no spawn waits for that
    if is_foreign_session(context.event.detail("model"), os.environ):
        context.policy = without_matrix(context.policy)
    briefing = _briefing(context) if context.policy["advise"] and not context.policy["inject"] else ""
    if briefing and not context.first_time(f"brief {_moment(context)} {digest(briefing)}"):  # the hook is wired twice
        briefing = ""
    return reply(context.event, to_user=context.to_user, to_model=briefing)


def _briefing(context: Context) -> str:
    resolutions = {agent.name: context.resolve(agent.name) for agent in context.agents.all()}
    lines = [f"- {plain_name(name)}: {found}" for name, found in resolutions.items() if found.model != INHERIT]
    return "\n".join([_HEADING, *lines]) if lines else ""


def _moment(context: Context) -> str:
    """Return what tells this start from the session's later ones, after a resume or a compaction."""
    transcript = context.event.detail("transcript_path")
    size = size_of(transcript)
    return f"{context.event.detail('source')} {size}"
