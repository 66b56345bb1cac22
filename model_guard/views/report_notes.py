"""The small print of a report: what its figures leave out."""

from collections import Counter

from audit.analysis.report import Report
from audit.history import Gaps, History
from audit.pricing.price_list import PriceList, usd
from model_guard.terminal import one_line
from model_guard.views.columns import dollars


def gap_notes(gaps: Gaps) -> list[str]:
    skipped = [f"Skipped lines, torn or not ours: {gaps.skipped_lines:,}."] if gaps.skipped_lines else []
    if gaps.unreadable_rows:
        skipped.append(f"Of those, whole rows with a value that cannot be read: {gaps.unreadable_rows:,}.")
    unreadable = [f"Could not read {path}: {reason}" for path, reason in gaps.unreadable.items()]
    return [one_line(note) for note in (*skipped, *unreadable, *gaps.notes)]


def price_note(prices: PriceList) -> str:
    is_negotiated = prices.client.multiplier != 1 or prices.client.rates
    rates = "your organisation's rates (modelPricing)" if is_negotiated else "list price"
    return f"Costs are estimates at {rates}, whatever plan you pay by."


def uncounted_replies(history: History) -> int:
    """Those saved without their final token count, where the client's own total has not made up for it."""
    made_up = history.billed_sessions.intersection(part.session_id for part in history.main)
    return sum(run.incomplete_requests for run in (*history.runs, *history.main) if run.session_id not in made_up)


def uncounted_notes(history: History) -> list[str]:
    count = uncounted_replies(history)
    return (
        [f"Replies saved without their final token count, which cost more than is shown: {count:,}."] if count else []
    )


def estimate_notes(history: History) -> list[str]:
    models = one_line(", ".join(sorted(history.prices.estimates)))
    return [f"Not in our price table, so priced as Claude Code billed it, or else as Opus: {models}."] if models else []


def _journal_notes(history: History) -> list[str]:
    costs: Counter[str] = Counter()
    for part in (part for part in history.main if part.kind == "unsaved" and part.via):
        costs[part.via] += part.cost or 0
    listed = one_line(", ".join(f"{source} {dollars(usd(cost))}" for source, cost in costs.most_common()))
    return [f"The main conversation includes requests that are in no transcript: {listed}."] if costs else []


def figure_notes(report: Report, *, is_enforced: bool) -> list[str]:
    total, history = report.total, report.history
    notes = []
    if total["runs"] or total["main_cost_usd"] is not None:
        notes.append(price_note(history.prices))
    if total["runs"]:
        notes.append("An excess prices the same tokens on another model, which may take more or fewer requests.")
    notes += uncounted_notes(history) + _journal_notes(history) + estimate_notes(history)
    if total["main_cost_usd"] is not None and (sessions := history.sessions_without_main):
        notes.append(f"Sessions whose main conversation is not known: {sessions:,}.")
    if unseen := sum(run.cost or 0 for run in history.unseen):
        notes.append(f"Left out, since the guard never saw it: {dollars(usd(unseen))}. `audit scan` counts it.")
    if total["injected"]:
        notes.append("Drift counts the calls as Claude wrote them, so it stays high while the guard corrects them.")
    elif is_enforced and total["missing"] and not report.knows_the_guard:
        notes.append(
            "Drift counts the calls as Claude wrote them. `audit report` shows those that the guard corrected."
        )
    if total["unguarded"]:
        notes.append(f"Unguarded runs, whose spawn the guard never saw: {total['unguarded']:,}.")
    if unpriced := history.unpriced_models:
        models = one_line(", ".join(unpriced))
        notes.append(
            f"Left out of the costs, having no price: {models}. Add prices to the vault's _logs/llm_pricing.json."
        )
    return notes
