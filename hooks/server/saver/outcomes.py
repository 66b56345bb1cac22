"""Follow each conversation's cache from request to request, and record what the saver cost and saved."""

from msgspec.structs import replace

from audit import saver_ledger
from audit.pricing.price_list import PER_USD, Picodollars
from claude_code import cost_settings as client
from claude_code.billing import Tokens
from hooks.server.context import BatchContext
from hooks.server.limits.meter import as_request
from hooks.server.messages import Answered, Compacted, MainAnswered, OrderFailed, Sent, SideRequest, Usage
from hooks.server.pauses import Pause, estimate_after
from hooks.server.saver import notices
from hooks.server.saver.conversations import LiveConversation, conversation_of
from hooks.spawns.refused_models import is_served_another
from resolver.saver import is_worth_pinging_in_a_turn

_NEARLY_ALL = 0.9
_MAY_BE_BILLED = ("aborted", "no usage")  # reasons for which a ping that the API took has no cost
_WORTH_AN_ENTRY = PER_USD // 4  # a smaller estimate waits in the journal, so that the ledger stays short


def note_request(context: BatchContext, report: Answered | MainAnswered) -> None:
    """End the conversation's pause, and begin the next. The status line needs the main conversation's."""
    if isinstance(report, MainAnswered):
        conversation = conversation_of(context, "", report.session_id)
    else:
        conversation = conversation_of(context, report.agent_id) if context.policy["saver"]["keep_warm"] else None
    sent, usage = report.sent, report.usage
    if not conversation or not sent or not usage or sent.at == conversation.pause.sent_at:
        return
    last, tokens = conversation.pause, as_request(usage).tokens
    pause = Pause(
        sent_at=sent.at,
        model=usage.model if is_served_another(sent.model, usage.model) else sent.model,
        served_model=usage.model,
        effort=sent.effort,
        lifetime=_lifetime(context, conversation, usage),
        cached=tokens.prompt - tokens.input,
        read=tokens.cache_read,
        context=tokens.prompt + tokens.output,
        renewed_at=sent.at,
        active_at=context.info.now,
    )
    conversation.set_pause(pause)
    if last.is_compacted_by_saver or (last.estimate and not last.is_compacted):
        _estimate_compaction(context, conversation, last, tokens)
    if last.renewed_at > last.sent_at and not last.is_compacted:
        _count_avoided_rewrite(context, conversation, last, sent, tokens)


def note_side_request(context: BatchContext, side: SideRequest) -> None:
    conversation = conversation_of(context, side.agent_id, side.session_id)
    conversation = conversation or LiveConversation(context.tracker(), context.session_id, "", "")
    if conversation.pause.lifetime == "1h":  # the client does not split these requests' writes by lifetime
        side = replace(
            side, usage=replace(side.usage, ephemeral_1h_input_tokens=side.usage.cache_creation_input_tokens)
        )
    with context.billing_here(conversation.tracker):
        cost = conversation.tracker.count_side_request(context, conversation.tally_id, side)
    if conversation.pause.sent_at == side.follows:  # otherwise the conversation has moved on
        if side.source == "ping":
            _note_ping(context, conversation, side, cost)
        else:
            _note_own_compaction(context, conversation, cost)
    saver_ledger.record(side.source, side.id, cost=cost)


def _note_own_compaction(context: BatchContext, conversation: LiveConversation, cost: Picodollars) -> None:
    if not conversation.pause.is_compacted_by_saver:
        conversation.update_pause(is_compacted=True, is_compacted_by_saver=True)
        notices.tell_of_compaction(context, conversation.pause.context, cost)


def _note_ping(context: BatchContext, conversation: LiveConversation, ping: SideRequest, cost: Picodollars) -> None:
    pause, read = conversation.pause, ping.usage.cache_read_input_tokens
    cached = read + ping.usage.cache_creation_input_tokens  # it can add the last reply
    if read >= _NEARLY_ALL * pause.cached:
        conversation.update_pause(renewed_at=ping.sent_at, cached=cached)
    elif read >= _NEARLY_ALL * pause.read and is_worth_pinging_in_a_turn(pause.cached, pause.read):
        # The client merged it into the last message, and would do the same with the next.
        conversation.update_pause(renewed_at=ping.sent_at, cached=cached, pings=context.policy["saver"]["keep_warm"])
    else:
        _stop_pings(context)
        notices.tell_of_miss(context, cost)


def _stop_pings(context: BatchContext) -> None:
    context.journal.append("ping_missed")
    saver_ledger.record_miss(context.session_id)


def note_failure(context: BatchContext, failed: OrderFailed) -> None:
    """Record an order that failed.

    A compaction fails whenever the user interrupts it, and the cache is then still worth keeping.
    """
    if failed.source == "ping" and failed.reason in _MAY_BE_BILLED:
        _stop_pings(context)  # a large conversation that misses the cache is just what times out
        notices.tell_of_unknown_cost(context)
    elif failed.source == "ping":
        notices.tell_of_failed_ping(context, failed.reason)
    elif (main := conversation_of(context, "")) and main.pause.sent_at == failed.follows:
        main.update_pause(is_ordered_to_compact=False, cannot_compact=True)


def note_compaction(context: BatchContext, compacted: Compacted) -> None:
    """Record a compaction. Whoever asked for it, nothing is left to keep warm."""
    conversation = conversation_of(context, compacted.agent_id)
    if conversation:
        conversation.update_pause(is_compacted=True)


def _lifetime(context: BatchContext, conversation: LiveConversation, usage: Usage) -> str:
    if not usage.cache_creation_input_tokens:
        return conversation.pause.lifetime if usage.cache_read_input_tokens else ""
    if usage.ephemeral_5m_input_tokens or usage.ephemeral_1h_input_tokens:
        return "5m" if usage.ephemeral_5m_input_tokens else "1h"
    if conversation.is_main:  # a gateway, or an older client, does not split the writes
        return context.info.cache_lifetime
    chosen = client.current_value(client.AGENT_CACHE, context.settings)
    return chosen.value if chosen else "5m"


def _count_avoided_rewrite(
    context: BatchContext, conversation: LiveConversation, last: Pause, sent: Sent, tokens: Tokens
) -> None:
    """Count what a request read from a cache that only pings had kept alive.

    What the conversation's first request could read is shared with others, and might have been there anyway.
    """
    if last.sent_at + last.lifetime_ms <= sent.at < last.expires_at:
        first = conversation.first_request()
        kept = min(tokens.cache_read, last.cached) - (first.cache_read if first else 0)
        if kept > 0:
            read, write = conversation.tracker.cache_rates(context, conversation.tally)
            saver_ledger.record("rewrite_avoided", f"{sent.at}{conversation.agent_id}", saving=kept * (write - read))


def _estimate_compaction(context: BatchContext, conversation: LiveConversation, last: Pause, tokens: Tokens) -> None:
    """Add what this request would have cost more if the saver had never compacted."""
    pause, window = conversation.pause, client.compaction_window(context.settings)
    rates = conversation.tracker.cache_rates(context, conversation.tally)
    estimate = estimate_after(last, pause.sent_at, tokens, rates, window)
    if abs(estimate.saving) >= _WORTH_AN_ENTRY or last.is_compacted_by_saver:
        saver_ledger.record("compaction_estimate", str(pause.sent_at), saving=estimate.saving)
        estimate = replace(estimate, saving=0)
    conversation.set_pause(replace(pause, estimate=estimate))
