"""Counting what the main conversation costs, and ending its turn at a `total_…` limit. Nothing else touches it."""

from audit import guard_logs
from claude_code.names import INHERIT
from hooks.server.limits import enforcement, words
from hooks.server.messages import MainAnswered, MainStepping, Orders, Ruling
from hooks.server.visit import Visit
from resolver.limits import barring, totals
from resolver.policy_data import Limit


def rule_on_step(visit: Visit, step: MainStepping) -> Ruling:
    books = visit.books()
    used = books.used(visit)
    reached = barring(totals(books.limits(visit)), "", used)
    if not reached:
        return Ruling(orders=_orders(visit))
    if visit.scene.can_ask and enforcement.is_open_to_question(books, reached):
        return Ruling(question=enforcement.question(words.question_to_go_on(reached, used), reached))
    _log_ended_turn(visit, step.turn_id, reached[0])
    return Ruling(denial=words.turn_ending(reached, used))


def note_request(visit: Visit, answered: MainAnswered) -> Orders:
    entered_at = min(visit.scene.entered_at, answered.began_at)
    visit.books_of(answered.session_id).count_main_request(visit, answered, entered_at)
    return _orders(visit)


def _orders(visit: Visit) -> Orders:
    """Agents and other sessions can reach a total at any moment, so under one there is nothing to spare."""
    return Orders(requests_to_spare=0) if totals(visit.books().limits(visit)) else Orders()


def _log_ended_turn(visit: Visit, turn_id: str, limit: Limit) -> None:
    if visit.notes.first_time(f"ended {turn_id}"):
        unjudged = {
            "agent": guard_logs.MAIN_AGENT,
            "declared_model": "",
            "resolved_model": INHERIT,
            "verdict": "unmapped",
        }
        ending = {"action": "limited", "limit": limit["key"], "via": "main", "agent_id": turn_id}
        visit.log(guard_logs.SPAWNS, unjudged | ending)
