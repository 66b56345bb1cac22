"""What the user is told about the saver in a session."""

from audit import saver_ledger
from audit.pricing.price_list import Picodollars, usd
from audit.saver_ledger import Feature, Ledger
from claude_code.names import plain_name
from claude_code.versions import SAVER_FLOOR, dotted, runs_the_saver
from hooks.server.context import BatchContext
from hooks.server.limits.words import dollars, tokens

_NO_COMPACTION = "/model-guard saver on --no-compact"
_NO_PINGS = "/model-guard saver on --keep-warm 0"
_LOSSES: dict[Feature, str] = {
    "keep_warm": "The saver's pings have cost {} more than they saved. To stop them: " + _NO_PINGS,
    "compaction": "The saver's compactions have cost about {} more than they saved. To stop them: " + _NO_COMPACTION,
}


def tell_at_start(context: BatchContext) -> None:
    settings = context.policy["saver"]
    if not any(settings.values()) or not context.is_attended:
        return
    if not runs_the_saver(context.info.client):
        context.tell_once("saver floor", f"The saver needs Claude Code {dotted(SAVER_FLOOR)}. Run `claude update`.")
    is_on = {"keep_warm": settings["keep_warm"], "compaction": settings["compact_at"] or settings["compact_idle_at"]}
    for feature, loss in Ledger().unreported_losses().items():
        if is_on[feature]:
            saver_ledger.record("warned", feature)
            context.messages.append(_LOSSES[feature].format(dollars(usd(loss))))


def tell_of_compaction(context: BatchContext, size: int, cost: Picodollars) -> None:
    context.messages.append(
        f"The saver compacted {tokens(size)} tokens while you were idle, for {dollars(usd(cost))}. "
        f"/rewind to an earlier prompt goes back, and {_NO_COMPACTION} stops this."
    )


def tell_of_miss(context: BatchContext, cost: Picodollars) -> None:
    if Ledger().pings_are_suspended:
        outcome = "That has happened in two sessions, so pings stay off until you run /model-guard saver on."
    else:
        outcome = "Pings are off for the rest of this session."
    context.tell_once("ping missed", f"A ping missed the cache, and cost {dollars(usd(cost))}. {outcome}")


def tell_of_failed_ping(context: BatchContext, reason: str) -> None:
    context.tell_once("ping failed", f"A ping failed ({plain_name(reason)}), so that cache was left to expire.")


def tell_of_extra_usage(context: BatchContext) -> None:
    context.tell_once("saver paused", "The saver is paused while your plan appears to be used up.")
