"""Record what a running agent has done: each request, and the end of its turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code import refusals
from hooks.runs import record_run
from hooks.server.limits import enforcement
from hooks.server.messages import Answered, Ended, Orders
from hooks.server.untracked import transcript_of
from hooks.spawns.record import changes_made
from hooks.spawns.refused_models import is_served_another, stop_assigning, tell_of_overruling

if TYPE_CHECKING:
    from hooks.server.context import BatchContext
    from hooks.spawns.record import SpawnRecord
    from resolver.verdicts import Changes

_ERROR_SECONDS = 1


def note_request(context: BatchContext, answered: Answered) -> Orders:
    record = context.record_of(answered.agent_id)
    tracker = context.tracker(record)
    if not record or record.facts["agent_id"] not in tracker.spending.tallies:
        return Orders()
    context.adopt(record, answered.agent_id)
    if "made" not in record.facts:
        record.add({"made": _changes_that_arrived(context, record, answered)})
    record.write_row(context)
    with context.billing_here(tracker):
        tracker.count_request(context, record, answered)
    return enforcement.orders_after_a_request(context, tracker, record, answered.tools, len(context.info.running))


def note_end(context: BatchContext, ended: Ended) -> None:
    record = context.record_of(ended.agent_id)
    if not record:
        return
    record.write_row(context)
    tally = context.tracker(record).spending.tallies.get(record.facts["agent_id"])
    transcript = transcript_of(context, ended.agent_id)
    if ended.has_failed and transcript and tally and not tally.requests:
        _stop_assigning_if_unavailable(context, record, tally.agent, transcript)
    record_run(context, ended.agent_id, transcript, tally.agent if tally else "", has_ended=True)


def _changes_that_arrived(context: BatchContext, record: SpawnRecord, answered: Answered) -> Changes:
    model = answered.changes.model or record.facts.get("given_model", "")
    if answered.usage and is_served_another(model, answered.usage.model):
        agent = context.tracker(record).spending.tallies[record.facts["agent_id"]].agent
        tell_of_overruling(context, agent, model, answered.usage.model)
        model = ""
    changes: Changes = {"model": model, "effort": answered.changes.effort}
    return {setting: value for setting, value in changes.items() if value}


def _stop_assigning_if_unavailable(context: BatchContext, record: SpawnRecord, agent: str, transcript: str) -> None:
    """Stop assigning a model that has proved unavailable.

    A model that proves unavailable must not keep an agent from ever starting.
    """
    called = record.facts.get("called")
    is_demanded = called and called["verdict"] == "ok" and context.policy["block"]
    model = changes_made(record.facts).get("model") or (called["resolved_model"] if called and is_demanded else "")
    if model:
        refusals.await_api_error(transcript, _ERROR_SECONDS)
        if refusals.lacked_its_model(transcript):
            stop_assigning(context, agent, model)
