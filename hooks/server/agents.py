"""Taking note of what a running agent has done: each request, and the end of its turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code import refusals
from hooks.runs import record_run
from hooks.server.limits import enforcement
from hooks.server.messages import Answered, Ended, Orders
from hooks.server.strangers import transcript_of
from hooks.spawns.facts import changes_made
from hooks.spawns.standing_down import is_served_another, stand_down, tell_of_overruling

if TYPE_CHECKING:
    from hooks.server.visit import Visit
    from hooks.spawns.record import SpawnRecord
    from resolver.verdicts import Changes

_ERROR_SECONDS = 1


def note_request(visit: Visit, answered: Answered) -> Orders:
    record = visit.record_of(answered.agent_id)
    books = visit.books(record)
    if not record or record.facts["agent_id"] not in books.spending.tallies:
        return Orders()
    visit.adopt(record, answered.agent_id)
    if "made" not in record.facts:
        record.add({"made": _changes_that_arrived(visit, record, answered)})
    record.write_row(visit)
    books.count_request(visit, record, answered)
    return enforcement.orders_after_a_request(visit, books, record, answered.tools, len(visit.scene.running))


def note_end(visit: Visit, ended: Ended) -> None:
    record = visit.record_of(ended.agent_id)
    if not record:
        return
    record.write_row(visit)
    tally = visit.books(record).spending.tallies.get(record.facts["agent_id"])
    transcript = transcript_of(visit, ended.agent_id)
    if ended.has_failed and transcript and tally and not tally.requests:
        _stand_down_if_unavailable(visit, record, tally.agent, transcript)
    record_run(visit, ended.agent_id, transcript, tally.agent if tally else "")


def _changes_that_arrived(visit: Visit, record: SpawnRecord, answered: Answered) -> Changes:
    model = answered.changes.model or record.facts.get("given_model", "")
    if answered.usage and is_served_another(model, answered.usage.model):
        agent = visit.books(record).spending.tallies[record.facts["agent_id"]].agent
        tell_of_overruling(visit, agent, model, answered.usage.model)
        model = ""
    changes: Changes = {"model": model, "effort": answered.changes.effort}
    return {setting: value for setting, value in changes.items() if value}


def _stand_down_if_unavailable(visit: Visit, record: SpawnRecord, agent: str, transcript: str) -> None:
    """A model that proves unavailable must not keep an agent from ever starting."""
    called = record.facts.get("called")
    is_demanded = called and called["verdict"] == "ok" and visit.policy["block"]
    model = changes_made(record.facts).get("model") or (called["resolved_model"] if called and is_demanded else "")
    if model:
        refusals.await_api_error(transcript, _ERROR_SECONDS)
        if refusals.lacked_its_model(transcript):
            stand_down(visit, agent, model)
