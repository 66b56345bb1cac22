"""The two questions that version 1 of the plugin asks, a process for each, about workflow agents and forked skills."""

from __future__ import annotations

from claude_code.agents import WORKFLOW_AGENT
from claude_code.definitions import skill_efforts
from claude_code.events import Event
from hooks.events.context import Context
from hooks.server.choices import Choices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Reply


def before_spawn(context: Context) -> Reply:
    return dict(Choices().at_spawn(_translated(context)).items())


def before_first_step(context: Context) -> Reply:
    """That mod does not say what it did, so the changes count as made."""
    event = context.event
    if not event.text("agent_type"):  # one of the client's own helpers
        return {}
    if event.text("via") == "workflow":
        given_model = before_spawn(context).get("model", "")
        context = _translated(context, given_model=given_model, spawn_key=event.text("agent_id"))
    else:
        efforts = skill_efforts(context.project, event.text("agent_type"))
        context = _translated(context, own_effort=event.detail("effort") if event.detail("effort") in efforts else "")
    choices = Choices()
    changes = choices.at_turn(context)
    choices.settle(context, is_obeyed=True, served_model="")
    return dict(changes.items())


def _translated(context: Context, **facts: str) -> Context:
    fields = context.event.fields
    if fields.get("via") == "workflow":
        facts["agent_type"] = context.event.text("agent_type") or WORKFLOW_AGENT.name
    return Context(Event(fields | facts))
