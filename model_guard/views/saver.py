"""Show the saver's settings, proposal and results, in words and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from audit.pricing.price_list import Picodollars, usd
from claude_code.project import Project
from claude_code.versions import SAVER_FLOOR, dotted, runs_the_saver
from common.i18n import N_, tr, tr_n
from hooks.evidence import last_observations
from model_guard.views.columns import money
from resolver.policy_data import SaverSettings

if TYPE_CHECKING:  # a report uses a few texts from here, and should not import the rest
    from audit.analysis.causes.proposal import Plan, Proposal
    from audit.saver_ledger import Totals

WHAT_COMPACTION_CHANGES = N_(
    "Compacting replaces the earlier conversation with a summary, so Claude can forget details and read files again."
)
NOTHING_TO_GAIN = N_("The saver would cut this cost by less than 3%, so it is not worth turning on.")
PINGS_ARE_SUSPENDED = N_("Keep-alive requests are paused, because they missed the cache in two sessions. To try again:")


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
        yield tr(
            "{period}, keep-alive requests have {outcome}. Requests sent: {pings:,}, for {cost}. "
            "Cache rebuilds avoided: {avoided:,}.",
            period=period,
            outcome=_outcome(done.ping_saving),
            pings=done.pings,
            cost=money(done.ping_cost),
            avoided=done.rewrites_avoided,
        )
        yield ""
    if done.compactions:
        yield tr_n(
            "{period}, compaction has {outcome} (an estimate), after paying {cost} for {count:,} compaction.",
            "{period}, compaction has {outcome} (an estimate), after paying {cost} for {count:,} compactions.",
            done.compactions,
            period=period,
            outcome=_outcome(done.compaction_saving),
            cost=money(done.compaction_cost),
        )
        yield ""


def _outcome(saving: Picodollars) -> str:
    amount = money(abs(saving))
    return tr("saved {amount}", amount=amount) if saving >= 0 else tr("lost {amount}", amount=amount)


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


def worth(plan: Plan, proposal: Proposal) -> str:
    return tr(
        "{saving} ({share:.0%} of {cost})", saving=money(plan.saving), share=plan.share, cost=money(proposal.bill)
    )


def comparison(proposal: Proposal) -> str:
    """Return what the sessions cost, the cost that the saving is measured from, and what is left of that."""
    then, now, after = map(money, (proposal.cost_at_the_time, proposal.bill, proposal.bill - proposal.best.saving))
    if then == now:
        return tr(
            "These sessions cost {then}, and would cost about {after} with the saver's proposal.",
            then=then,
            after=after,
        )
    return tr(
        "These sessions cost {then} at the time. With today's Claude Code and your current settings they would cost "
        "about {now}, and with the saver's proposal {after}.",
        then=then,
        now=now,
        after=after,
    )


def estimate(proposal: Proposal) -> str:
    saving = tr("That saves about {saving}, estimated from your history.", saving=worth(proposal.best, proposal))
    return f"{comparison(proposal)} {saving}"


def actions(settings: SaverSettings) -> Iterator[str]:
    """Yield a phrase for each key that is on."""
    if pings := settings["keep_warm"]:
        yield tr_n(
            "Send up to {count} keep-alive request each time you are away",
            "Send up to {count} keep-alive requests each time you are away",
            pings,
        )
    if size := settings["compact_at"]:
        yield tr("Compact at {tokens:,} tokens or more, after 2 minutes without a message", tokens=size)
    if size := settings["compact_idle_at"]:
        yield tr("Compact at {tokens:,} tokens or more, just before the cache expires", tokens=size)


def describe_settings(settings: SaverSettings) -> list[str]:
    if not any(settings.values()):
        return [tr("The saver is off.")]
    return [tr("The saver is on:"), *(f"  {action}" for action in actions(settings))]


def update_needed(project: Project) -> list[str]:
    """Return a line if the project's last session ran on a Claude Code that is too old for the saver."""
    clients = [each.client for each in last_observations(project) if each.client]
    if not clients or runs_the_saver(clients[-1]):
        return []
    return [tr("The saver needs Claude Code {version}. Run `claude update`.", version=dotted(SAVER_FLOOR))]


def describe_proposal(proposal: Proposal, period: str, command: str, *, is_on: bool) -> Iterator[str]:
    """Yield the lines of a proposal. Those that are indented must not be wrapped."""
    best, alone = proposal.best, proposal.pings_alone
    yield tr("This covers your sessions {period}, in all projects.", period=period)
    yield comparison(proposal)
    if is_on:
        yield tr("Other settings would have saved about {saving} more:", saving=worth(best, proposal))
    else:
        yield tr("The saver would have saved about {saving} with these settings:", saving=worth(best, proposal))
    yield from (f"  {action}" for action in actions(best.settings))
    yield ""
    if best.settings["keep_warm"]:
        yield tr(
            "When the prompt cache expires, you pay to cache the whole conversation again. "
            "A keep-alive request prevents that for much less. Claude never sees it."
        )
    if best.compacts:
        how_often = tr("That would have happened {times} between tasks.", times=_times(best.compactions))
        yield f"{tr(WHAT_COMPACTION_CHANGES)} {how_often}"
        if best.mid_task_compactions or proposal.mid_task_compactions_now:
            yield tr(
                "Claude Code itself also compacts, in the middle of a task, when the context is full: {now} with your "
                "current settings, and {within} with these.",
                now=_times(proposal.mid_task_compactions_now),
                within=_times(best.mid_task_compactions),
            )
    yield tr("The saving is estimated from your past requests at API prices, after the saver's own cost.")
    if proposal.is_subscription:
        yield tr("A subscription's price stays the same: you would use less of its usage limit instead.")
    yield from ("", tr("To use these settings from now on:"), f"  {command}")
    if alone and best.compacts:
        yield tr("To save about {saving} with keep-alive requests only:", saving=worth(alone, proposal))
        yield f"  {command} --no-compact"
    if proposal.one_hour_saving:
        yield tr("Or save {saving} with Claude Code's one-hour cache instead:", saving=money(proposal.one_hour_saving))
        yield "  audit why --all-projects --apply"


def _times(number: int) -> str:
    return tr_n("{count:,} time", "{count:,} times", number)
