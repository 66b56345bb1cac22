"""Count what the main conversation costs, and end its turn at a `total_…` limit or `plan.ask_at`."""

from audit import guard_logs
from claude_code.names import INHERIT
from common.i18n import localize
from hooks.server.context import BatchContext
from hooks.server.limits import enforcement, words
from hooks.server.messages import MainAnswered, MainStepping, Orders, Ruling
from resolver.limits import MAIN_KEYS, blocking
from resolver.policy_data import Limit


def rule_on_step(context: BatchContext, step: MainStepping) -> Ruling:
    tracker = context.tracker()
    tracker.note_main_step(context)
    used = tracker.used()
    reached = blocking(_limits(context), "", used)
    if not reached:
        return Ruling(orders=_orders(context))
    if context.info.can_ask and enforcement.is_open_to_question(tracker, reached):
        return Ruling(question=enforcement.question(words.question_to_go_on(reached, used), reached))
    _log_ended_turn(context, step.turn_id, reached[0])
    ending = words.turn_ending(reached, used)
    if localize(ending) != ending:  # the reply stays English for the model
        context.messages.append(ending)
    return Ruling(denial=str(ending))


def note_request(context: BatchContext, answered: MainAnswered) -> Orders:
    context.tracker_of(answered.session_id).count_main_request(context, answered)
    return _orders(context)


def _orders(context: BatchContext) -> Orders:
    """Return the main conversation's orders.

    Agents and other sessions can reach a limit at any moment, so under one there is nothing to spare.
    """
    return Orders(requests_to_spare=0) if _limits(context) else Orders()


def _limits(context: BatchContext) -> list[Limit]:
    return [limit for limit in context.tracker().limits(context) if limit["key"] in MAIN_KEYS]


def _log_ended_turn(context: BatchContext, turn_id: str, limit: Limit) -> None:
    if context.first_time(f"ended {turn_id}"):
        unjudged = {
            "agent": guard_logs.MAIN_AGENT,
            "declared_model": "",
            "resolved_model": INHERIT,
            "verdict": "unmapped",
        }
        ending = {"action": "limited", "limit": limit["key"], "via": "main", "agent_id": turn_id}
        context.log(guard_logs.SPAWNS, unjudged | ending)
