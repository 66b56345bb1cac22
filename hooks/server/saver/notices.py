"""Tell the user about the saver during a session."""

from audit import saver_ledger
from audit.pricing.price_list import Picodollars, usd
from audit.saver_ledger import Feature, SaverLedger
from claude_code.names import plain_name
from claude_code.versions import SAVER_FLOOR, dotted, runs_the_saver
from common.i18n import N_, Translatable, tr
from hooks.server.context import BatchContext
from hooks.server.limits.words import dollars, tokens

_LOSSES: dict[Feature, str] = {
    "keep_warm": N_(
        "The saver's keep-alive requests have cost {cost} more than they saved. To stop them: /model-guard saver on "
        "--keep-warm 0"
    ),
    "compaction": N_(
        "The saver's compactions have cost about {cost} more than they saved. To stop them: /model-guard saver on "
        "--no-compact"
    ),
}


def tell_at_start(context: BatchContext) -> None:
    settings = context.policy["saver"]
    if not any(settings.values()) or not context.is_attended:
        return
    if not runs_the_saver(context.info.client):
        context.tell_once(
            "saver floor",
            Translatable("The saver needs Claude Code {version}. Run `claude update`.", version=dotted(SAVER_FLOOR)),
        )
    is_on = {"keep_warm": settings["keep_warm"], "compaction": settings["compact_at"] or settings["compact_idle_at"]}
    for feature, loss in SaverLedger().unreported_losses().items():
        if is_on[feature]:
            saver_ledger.record("warned", feature)
            context.messages.append(tr(_LOSSES[feature], cost=dollars(usd(loss))))


def tell_of_compaction(context: BatchContext, size: int, cost: Picodollars) -> None:
    context.messages.append(
        Translatable(
            "The saver compacted {size} tokens while you were idle, for {cost}. To get the full conversation back, "
            "/rewind to an earlier prompt. To turn this off: /model-guard saver on --no-compact",
            size=tokens(size),
            cost=dollars(usd(cost)),
        )
    )


def tell_of_miss(context: BatchContext, cost: Picodollars) -> None:
    context.tell_once(
        "ping missed",
        Translatable(
            "One of the saver's keep-alive requests missed the cache, and cost {cost}. {outcome}",
            cost=dollars(usd(cost)),
            outcome=_outcome_of_miss(),
        ),
    )


def tell_of_unknown_cost(context: BatchContext) -> None:
    context.tell_once(
        "ping missed",
        Translatable(
            "One of the saver's keep-alive requests gave no result, so its cost is unknown and it may have missed the "
            "cache. {outcome}",
            outcome=_outcome_of_miss(),
        ),
    )


def _outcome_of_miss() -> Translatable:
    if SaverLedger().pings_are_suspended:
        return Translatable("That has happened in two sessions, so they stay off until you run /model-guard saver on.")
    return Translatable("They are off for the rest of this session.")


def tell_of_failed_ping(context: BatchContext, reason: str) -> None:
    context.tell_once(
        "ping failed",
        Translatable(
            "A keep-alive request failed ({reason}), so that cache was left to expire.", reason=plain_name(reason)
        ),
    )


def tell_of_extra_usage(context: BatchContext) -> None:
    context.tell_once("saver paused", Translatable("The saver is paused while your plan appears to be used up."))


def tell_of_doubt(context: BatchContext, path: str, variables: str) -> None:
    if variables:
        notice = Translatable(
            "The saver is off in this project, since {path} sets {names}.", path=path, names=variables
        )
    else:
        notice = Translatable("The saver is off in this project, since {path} cannot be read.", path=path)
    context.tell_once("saver in doubt", notice)
