"""The saver's settings, proposal and results, in words and as JSON."""

from collections.abc import Iterator
from typing import Any

from audit.analysis.causes.proposal import LEAST_SHARE, Plan, Proposal
from audit.pricing.price_list import usd
from audit.saver_ledger import Totals
from model_guard.views.columns import counted, dollars
from resolver.policy_data import SaverSettings

WHAT_COMPACTION_CHANGES = (
    "Compacting replaces the earlier conversation with a summary, so Claude can forget details and read files again."
)
NOTHING_TO_GAIN = f"The saver would take less than {LEAST_SHARE:.0%} off this bill, so it is not worth turning on."
PINGS_ARE_SUSPENDED = (
    "Pings are suspended, because they missed the cache in two sessions. To try again:",
    "  model-guard saver on",
)


def results_as_json(done: Totals, *, is_suspended: bool) -> dict[str, Any]:
    return {
        "keep_warm": {
            "pings": done.pings,
            "cost_usd": usd(done.ping_cost),
            "rewrites_avoided": done.rewrites_avoided,
            "saved_usd": usd(done.ping_saving),
            "suspended": is_suspended,
        },
        "compaction": {
            "count": done.compactions,
            "cost_usd": usd(done.compaction_cost),
            "estimated_saving_usd": usd(done.compaction_saving),
        },
    }


def describe_results(done: Totals, period: str) -> Iterator[str]:
    """Yield a paragraph for each feature that has done something. A count and an estimate are never added up."""
    if done.pings:
        outcome = "saved" if done.ping_saving >= 0 else "lost"
        yield (
            f"{period}, pings have {outcome} {dollars(usd(abs(done.ping_saving)))}, counted pause by pause: "
            f"{counted(done.pings, 'ping')} cost {dollars(usd(done.ping_cost))} "
            f"and avoided {counted(done.rewrites_avoided, 'rewrite')} of the cache."
        )
        yield ""
    if done.compactions:
        outcome = "saved" if done.compaction_saving >= 0 else "lost"
        yield (
            f"{period}, compaction has {outcome} an estimated {dollars(usd(abs(done.compaction_saving)))}, "
            f"after paying {dollars(usd(done.compaction_cost))} for {counted(done.compactions, 'compaction')}."
        )
        yield ""


def proposal_as_json(proposal: Proposal | None) -> dict[str, Any] | None:
    if proposal is None:
        return None
    best, alone = proposal.best, proposal.pings_alone
    return {
        **best.settings,
        "saving_usd": usd(best.saving),
        "saving_share": round(best.share, 4),
        "saving_without_compaction_usd": usd(alone.saving) if alone else 0.0,
        "compactions": best.compactions,
        "mid_task_compactions": best.mid_task_compactions,
        "mid_task_compactions_now": proposal.mid_task_compactions_now,
        "keep_warm_without_compaction": alone.settings["keep_warm"] if alone else 0,
        "one_hour_cache_saving_usd": usd(proposal.one_hour_saving) or None,
        "baseline_usd": usd(proposal.bill),
        "subscription": proposal.is_subscription,
    }


def worth(plan: Plan) -> str:
    return f"{dollars(usd(plan.saving))} ({plan.share:.0%})"


def actions(settings: SaverSettings) -> Iterator[str]:
    """Yield a phrase for each key that is on."""
    if pings := settings["keep_warm"]:
        yield f"Keep the cache warm with up to {counted(pings, 'ping')} in each pause"
    if size := settings["compact_at"]:
        yield f"From {size:,} tokens, compact once you have been idle for 2 minutes"
    if size := settings["compact_idle_at"]:
        yield f"From {size:,} tokens, compact just before the cache expires"


def describe_settings(settings: SaverSettings) -> list[str]:
    if not any(settings.values()):
        return ["The saver is off."]
    return ["The saver is on:", *(f"  {action}" for action in actions(settings))]


def describe_proposal(proposal: Proposal, period: str, command: str, *, is_on: bool) -> Iterator[str]:
    """Yield lines. Those that are indented must stay whole."""
    best, alone = proposal.best, proposal.pings_alone
    yield (
        f"Under your present settings, your sessions {period} come to {dollars(usd(proposal.bill))}. "
        f"{'Other settings' if is_on else 'The saver'} would have saved about {worth(best)}{' more' * is_on}:"
    )
    yield from (f"  {action}" for action in actions(best.settings))
    yield ""
    if best.settings["keep_warm"]:
        yield "A ping is a tiny request that stops the cache from expiring. Claude never sees it."
    if best.compacts:
        between, within = counted(best.compactions, "time"), counted(best.mid_task_compactions, "time")
        yield (
            f"{WHAT_COMPACTION_CHANGES} It would have happened {between} between tasks, and {within} in the middle "
            f"of one ({proposal.mid_task_compactions_now:,} under your present settings)."
        )
    if proposal.is_subscription:
        yield "Dollars are at API prices. It also saves if your plan counts cache reads as free."
    yield from ("", "To use these settings:", f"  {command}")
    if alone and best.compacts:
        yield f"Pings alone change nothing that Claude sees, and would have saved about {worth(alone)}:"
        yield f"  {command} --no-compact"
    if proposal.one_hour_saving:
        yield f"The one-hour cache would do as well as pings, saving {dollars(usd(proposal.one_hour_saving))}:"
        yield "  audit why --all-projects --apply"
