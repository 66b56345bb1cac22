"""Refuse a spawn that would pass a limit, and wind down an agent that has reached one."""

from typing import NamedTuple

from msgspec.structs import replace

from claude_code.events import HAND_BACK_TOOLS, TEAMMATE_HAND_BACK_TOOL
from common.i18n import tr
from hooks.server.limits import words
from hooks.server.limits.tracker import SpendTracker
from hooks.server.messages import Chosen, Orders, Question
from hooks.session import Session
from hooks.spawns.record import SpawnRecord
from resolver.limits import (
    REQUESTS_TO_REPORT,
    Used,
    blocking,
    can_be_lifted,
    exhausted,
    identity,
    nearly_spent,
    requests_to_spare,
)
from resolver.policy_data import Limit, LimitKey


class Barrier(NamedTuple):
    """The reason that a spawn cannot start: a denial, or a question that the user must answer first."""

    limit: LimitKey
    denial: str = ""
    question: Question | None = None


def barrier(session: Session, tracker: SpendTracker, agent: str, used: Used, *, can_ask: bool) -> Barrier | None:
    limits = blocking(tracker.limits(session), agent, used)
    if not limits:
        return None
    if can_ask and is_open_to_question(tracker, limits):
        return Barrier(limits[0]["key"], question=question(words.question_to_spawn(limits, used), limits))
    session.tell_once(f"refused {identity(limits[0])}", words.refusal_notice(limits, used))
    return Barrier(limits[0]["key"], denial=words.spawn_refusal(limits, used))


def is_open_to_question(tracker: SpendTracker, limits: list[Limit]) -> bool:
    """Return whether the user could lift them all, and has not been asked."""
    return all(can_be_lifted(limit) and not tracker.spending.answer(limit) for limit in limits)


def question(text: str, limits: list[Limit]) -> Question:
    return Question(text, [tr(words.KEEP), tr(words.LIFT)], list(map(identity, limits)))


def take_answer(tracker: SpendTracker, chosen: Chosen) -> None:
    """Record the user's answer. Anything but a clear yes keeps the limits."""
    for limit in chosen.limits:
        tracker.spending.record_answer(limit, "lifted" if chosen.choice == tr(words.LIFT) else "kept")


def lift_all(session: Session, tracker: SpendTracker) -> str:
    limits = [limit for limit in session.policy["limits"] if limit["key"] != "economy_at"]
    for limit in filter(can_be_lifted, limits):
        tracker.spending.record_answer(identity(limit), "lifted")
    return words.lifted(limits)


def orders_before_a_request(session: Session, tracker: SpendTracker, record: SpawnRecord, running: int) -> Orders:
    tally = tracker.tally(record)
    limits, used = tracker.limits(session), tracker.used(tally.agent_id)
    limit = exhausted(limits, tally.agent, used)
    if not limit:
        return Orders(requests_to_spare=requests_to_spare(limits, tally.agent, used, running))
    orders = _wind_down(tracker, record, limit, used)
    orders.is_over = tally.was_stopped and tally.requests - tally.requests_at_limit >= REQUESTS_TO_REPORT
    return orders


def orders_after_a_request(
    session: Session, tracker: SpendTracker, record: SpawnRecord, tools: list[str], running: int
) -> Orders:
    """Return an agent's orders once its request is counted.

    An agent hears of a limit through a refused tool. One that only reports, or waits, is not stopped.
    """
    tally = tracker.tally(record)
    limits, used = tracker.limits(session), tracker.used(tally.agent_id)
    if limit := exhausted(limits, tally.agent, used):
        wants_to_work = any(tool not in _hand_back_tools(record) for tool in tools)
        if wants_to_work and not tally.was_stopped:
            _stop(session, tracker, record, limit, used)
        return _wind_down(tracker, record, limit, used)
    near_limit = None if tally.was_warned else nearly_spent(limits, tally.agent, used)
    was_warned = tally.was_warned or bool(near_limit)
    tracker.spending.update(replace(tally, was_warned=was_warned, requests_at_limit=-1, was_stopped=False))
    warning = words.warning(near_limit, used) if near_limit else ""
    return Orders(requests_to_spare=requests_to_spare(limits, tally.agent, used, running), warning=warning)


def _stop(session: Session, tracker: SpendTracker, record: SpawnRecord, limit: Limit, used: Used) -> None:
    tally = tracker.tally(record)
    tracker.spending.update(replace(tally, requests_at_limit=tally.requests, was_stopped=True))
    record.add({"stopped_at": limit["key"]})
    subject = tally.agent_id if limit["key"] == "run_usd" else identity(limit)
    session.tell_once(f"stop {subject}", words.stop_notice(tally, limit, used))
    if run := record.facts.get("announced", {}).get("workflow_run"):  # an answer in a schema cannot carry the note
        session.tell_once(f"partial {run}", words.PARTIAL_WORKFLOW)


def _wind_down(tracker: SpendTracker, record: SpawnRecord, limit: Limit, used: Used) -> Orders:
    return Orders(
        requests_to_spare=0,
        refusal=words.tool_refusal(limit, used),
        hand_back=_hand_back_tools(record),
        partial=words.partial_report(limit) if tracker.tally(record).was_stopped else "",
    )


def _hand_back_tools(record: SpawnRecord) -> list[str]:
    return [*HAND_BACK_TOOLS, *([TEAMMATE_HAND_BACK_TOOL] if record.facts.get("is_teammate") else [])]
