"""The small print of a report: what its figures leave out."""

from audit.analysis.report import Report
from audit.history import Gaps
from model_guard.terminal import one_line


def gap_notes(gaps: Gaps) -> list[str]:
    skipped = [f"Skipped lines, torn or not ours: {gaps.skipped_lines:,}."] if gaps.skipped_lines else []
    if gaps.unreadable_rows:
        skipped.append(f"Of those, whole rows with a value that cannot be read: {gaps.unreadable_rows:,}.")
    unreadable = [f"Could not read {path}: {reason}" for path, reason in gaps.unreadable.items()]
    return [one_line(note) for note in (*skipped, *unreadable, *gaps.notes)]


def figure_notes(report: Report, *, is_enforced: bool) -> list[str]:
    total = report.total
    notes = []
    if total["runs"] or total["main_cost_usd"] is not None:
        notes.append(
            "Costs are estimates at API prices, whatever plan you pay by. An excess prices the same tokens on "
            "another model, which may take more or fewer requests."
        )
    if incomplete := total["incomplete_requests"] + report.incomplete_main_requests:
        notes.append(f"Replies saved without their final token count, which cost more than is shown: {incomplete:,}.")
    if report.sessions_without_main and total["main_cost_usd"] is not None:
        notes.append(f"Sessions whose main conversation is no longer on disk: {report.sessions_without_main:,}.")
    if total["injected"]:
        notes.append("Drift counts the calls as Claude wrote them, so it stays high while the guard corrects them.")
    elif is_enforced and total["missing"] and not report.knows_the_guard:
        notes.append("Drift counts the calls as Claude wrote them. `audit report` shows those that the guard corrected.")
    if total["unguarded"]:
        notes.append(f"Unguarded runs, whose spawn the guard never saw: {total['unguarded']:,}.")
    if report.unpriced_models:
        models = one_line(", ".join(report.unpriced_models))
        notes.append(
            f"Left out of the costs, having no price: {models}. Add prices to the vault's _logs/llm_pricing.json."
        )
    return notes
