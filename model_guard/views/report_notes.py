"""Build the footnotes of a report, which say what its figures leave out."""

from collections import Counter

from audit.analysis.report import CostReport
from audit.history import Gaps, History
from audit.pricing.price_list import PriceList
from common.i18n import tr, tr_n
from model_guard.terminal import one_line
from model_guard.views.columns import money


def gap_notes(gaps: Gaps) -> list[str]:
    """Return what could not be read. These notes stay in English, because they also accompany JSON and CSV."""
    skipped = (
        [f"Skipped lines, incomplete or in an unknown format: {gaps.skipped_lines:,}."] if gaps.skipped_lines else []
    )
    if gaps.unreadable_rows:
        skipped.append(f"Of those, complete rows with an invalid value: {gaps.unreadable_rows:,}.")
    unreadable = [f"Could not read {path}: {reason}" for path, reason in gaps.unreadable.items()]
    return [one_line(note) for note in (*skipped, *unreadable, *gaps.notes)]


def where_to_look(*, all_projects: bool) -> str:
    """Return what to try when no usage was found."""
    if all_projects:
        return tr("If Claude Code's folder has moved, set CLAUDE_CONFIG_DIR.")
    return tr("Run this in a project where you have used Claude Code, or add --all-projects.")


def price_note(prices: PriceList) -> str:
    if prices.client.multiplier != 1 or prices.client.rates:
        return tr("Costs are estimates at your organization's rates (modelPricing).")
    return tr("Costs are estimates at API prices. A subscription is not billed this way.")


def uncounted_replies(history: History) -> int:
    """Return how many replies have no final token count, except in sessions where the client's total is known."""
    made_up = history.billed_sessions.intersection(part.session_id for part in history.main)
    return sum(run.incomplete_requests for run in (*history.runs, *history.main) if run.session_id not in made_up)


def uncounted_notes(history: History) -> list[str]:
    if not (count := uncounted_replies(history)):
        return []
    return [
        tr_n(
            "{count:,} reply has no final token count, so the real cost is higher.",
            "{count:,} replies have no final token count, so the real cost is higher.",
            count,
        )
    ]


def _estimate_notes(history: History) -> list[str]:
    if not (models := one_line(", ".join(sorted(history.prices.estimates)))):
        return []
    return [tr("Not in our price table, so priced as Claude Code billed it, or else as Opus: {models}.", models=models)]


def _journal_notes(history: History) -> list[str]:
    costs: Counter[str] = Counter()
    for part in (part for part in history.main if part.kind == "unsaved" and part.via):
        costs[part.via] += part.cost or 0
    if not costs:
        return []
    listed = one_line(", ".join(f"{source} {money(cost)}" for source, cost in costs.most_common()))
    return [tr("The main conversation includes requests that are in no transcript: {costs}.", costs=listed)]


def figure_notes(report: CostReport, *, is_enforced: bool, with_agents: bool = True) -> list[str]:
    total, history = report.total, report.history
    notes = []
    if total["runs"] and not with_agents:
        notes.append(tr("Agents are a small part of this cost. Add --by agent to see them."))
    if total["runs"] or total["main_cost_usd"] is not None:
        notes.append(price_note(history.prices))
    notes += uncounted_notes(history) + _journal_notes(history) + _estimate_notes(history)
    if total["main_cost_usd"] is not None and (sessions := history.sessions_without_main):
        notes.append(tr("Sessions whose main conversation is not known: {count:,}.", count=sessions))
    if unseen := sum(run.cost or 0 for run in history.unseen):
        notes.append(tr("`audit scan` also counts {cost} that the guard never saw.", cost=money(unseen)))
    if total["injected"]:
        notes.append(tr("Drift counts what Claude asked for, so it stays high while the guard corrects it."))
    elif with_agents and is_enforced and total["missing"] and not report.knows_the_guard:
        notes.append(tr("Drift counts what Claude asked for. `audit report` shows what the guard corrected."))
    if total["unguarded"]:
        notes.append(tr("Agent runs that started without the guard: {count:,}.", count=total["unguarded"]))
    if unpriced := history.unpriced_models:
        notes.append(
            tr(
                "These models have no price, so the costs leave them out: {models}. "
                "Add their prices to _logs/llm_pricing.json in your vault folder (delegate.vault).",
                models=one_line(", ".join(unpriced)),
            )
        )
    return notes
