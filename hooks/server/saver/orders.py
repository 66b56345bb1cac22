"""Decide when the mod pings a conversation or compacts it. docs/reference/saver.md lists the safety rules."""

import os
from collections.abc import Iterator
from typing import Literal

from audit.saver_ledger import SaverLedger
from claude_code import cost_settings as client
from claude_code.names import bare_model
from claude_code.project_variables import doubt_about_the_user
from claude_code.versions import runs_the_saver
from hooks.server.context import BatchContext
from hooks.server.limits.plan import fullest_percent
from hooks.server.messages import Check, SaverOrder, SaverOrders
from hooks.server.pauses import compaction_time, ping_time
from hooks.server.saver import notices
from hooks.server.saver.conversations import LiveConversation, conversation_of
from resolver.limits import MAIN_KEYS, blocking
from resolver.policy_data import SaverSettings
from resolver.saver import frees_half, is_worth_pinging_in_a_turn

_RETRY_MS = 5000  # while something that is due has to wait
_PLAN_WINDOWS = ("five_hour", "seven_day")


def next_check_in(context: BatchContext) -> int | None:
    """Return in how many milliseconds the mod should send a `Check`, or None if nothing will fall due."""
    now = context.info.now
    moments = [moment if moment > now else now + _RETRY_MS for moment in _due_times(context)]
    expires_at = context.tracker().spending.main.pause.expires_at
    if expires_at > now and context.policy["status_line"] and context.is_attended:
        moments.append(expires_at)
    return min(moments) - now if moments else None


def answer_check(context: BatchContext, check: Check) -> SaverOrders:
    """Return what is due. An order is on disk before the mod gets it, so a killed server cannot give it twice."""
    conversations = list(_warm_conversations(context))
    orders = [order for conversation in conversations if (order := _order(context, conversation, check))]
    context.save_spending()
    return SaverOrders([] if any(each.tracker.spending.error for each in conversations) else orders)


def _due_times(context: BatchContext) -> Iterator[int]:
    for conversation in _warm_conversations(context):
        pause, settings = conversation.pause, _settings(context, conversation)
        yield from filter(None, (ping_time(pause, settings), compaction_time(pause, settings)))


def _warm_conversations(context: BatchContext) -> Iterator[LiveConversation]:
    info, settings = context.info, context.policy["saver"]
    if not any(settings.values()) or not runs_the_saver(info.client):
        return
    for agent_id in ("", *info.running):
        conversation = conversation_of(context, agent_id)
        if conversation and conversation.pause.is_warm(info.now):
            is_from_before_a_resume = conversation.is_main and conversation.pause.sent_at < info.entered_at
            if not is_from_before_a_resume:
                yield conversation


def _settings(context: BatchContext, conversation: LiveConversation) -> SaverSettings:
    """Return the keys that apply. Outside a terminal the client lets no mod compact, and shows none a draft."""
    settings = context.policy["saver"]
    if conversation.is_main and context.info.is_interactive:
        return settings
    return SaverSettings(keep_warm=settings["keep_warm"], compact_at=0, compact_idle_at=0)


def _order(context: BatchContext, conversation: LiveConversation, check: Check) -> SaverOrder | None:
    now, settings = context.info.now, _settings(context, conversation)
    is_busy = context.info.is_in_a_turn or check.has_draft or check.status != "idle" or bool(context.info.running)
    if conversation.is_main:
        conversation.update_pause(active_at=now if is_busy else max(conversation.pause.active_at, check.active_at))
    if not _may_send(context, conversation, check):
        return None
    if _is_due(ping_time(conversation.pause, settings), now) and not _can_ping_pay(context, conversation):
        conversation.update_pause(pings=settings["keep_warm"])
    pause = conversation.pause
    if _is_due(compaction_time(pause, settings), now) and not is_busy:
        if _may_compact(context, conversation, check):
            conversation.update_pause(is_ordered_to_compact=True)
            return _as_order("compaction", conversation)
        conversation.update_pause(cannot_compact=True)
    if _is_due(ping_time(pause, settings), now):
        conversation.update_pause(pings=pause.pings + 1, pinged_at=now)
        return _as_order("ping", conversation)
    return None


def _is_due(moment: int | None, now: int) -> bool:
    return moment is not None and moment <= now


def _may_send(context: BatchContext, conversation: LiveConversation, check: Check) -> bool:
    if conversation.agent_id in check.requesting or _is_at_a_limit(context, conversation):
        return False
    if conversation.is_main and not context.info.is_in_a_turn:
        has_switched_model = bare_model(check.model) != bare_model(conversation.pause.model)
        is_finished = not context.is_attended and not context.info.running
        if has_switched_model or is_finished:
            return False
    if _is_on_extra_usage(context):
        notices.tell_of_extra_usage(context)
        return False
    if doubt := doubt_about_the_user(context.project.start, context.project.main):
        notices.tell_of_doubt(context, *doubt)
        return False
    return True


def _is_at_a_limit(context: BatchContext, conversation: LiveConversation) -> bool:
    tracker = conversation.tracker
    reached = blocking(tracker.limits(context), conversation.tally.agent, tracker.used(conversation.tally_id))
    keys = {limit["key"] for limit in reached} - {"session_agents"}
    return bool(keys & {*MAIN_KEYS, "wind_down_at"} if conversation.is_main else keys)


def _is_on_extra_usage(context: BatchContext) -> bool:
    """Return whether the user appears to be paying for extra usage.

    The client does not say. But a window is then full, or a subscriber has lost the one-hour cache unasked.
    """
    plan = context.info.plan
    if (fullest_percent(plan) or 0) >= 100:
        return True
    is_subscription = any(window.window in _PLAN_WINDOWS for window in plan)
    if not is_subscription or context.tracker().spending.main.pause.lifetime != "5m":
        return False
    chosen = client.current_value(client.MAIN_CACHE, context.settings)
    return not chosen or chosen.value != "5m"


def _can_ping_pay(context: BatchContext, conversation: LiveConversation) -> bool:
    pause, is_in_a_turn = conversation.pause, context.info.is_in_a_turn or not conversation.is_main
    if is_in_a_turn and not is_worth_pinging_in_a_turn(pause.cached, pause.read):
        return False
    return not context.journal.last("ping_missed") and not SaverLedger().pings_are_suspended


def _may_compact(context: BatchContext, conversation: LiveConversation, check: Check) -> bool:
    if check.is_compaction_off or not client.compacts_when_idle(context.settings):
        return False
    first = conversation.first_request()
    return first is not None and frees_half(conversation.pause.context, first.prompt)


def _as_order(source: Literal["compaction", "ping"], conversation: LiveConversation) -> SaverOrder:
    pause = conversation.pause
    return SaverOrder(
        id=os.urandom(8).hex(),
        source=source,
        session_id=conversation.session_id,
        agent_id=conversation.agent_id,
        model=pause.model,
        served_model=pause.served_model,
        effort=pause.effort,
        follows=pause.sent_at,
        deadline=pause.deadline,
    )
