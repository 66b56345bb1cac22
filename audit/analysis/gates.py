"""Check a report's figures against limits, for CI.

A gate with nothing to measure fails, so that a guard that never ran cannot pass.
"""

from collections.abc import Iterator
from dataclasses import replace

from audit.analysis.report import CostReport
from audit.pricing.price_list import usd

_ADVICE = "Check the paths and filters."


def gate_failures(
    report: CostReport,
    max_drift: float | None = None,
    max_off_policy: float | None = None,
    max_cost: float | None = None,
    max_stopped: int | None = None,
) -> list[str]:
    """Return a message for each gate that fails. `max_drift` and `max_off_policy` are percentages."""
    if (max_drift, max_off_policy, max_cost, max_stopped) == (None, None, None, None):
        return []
    drift, off_policy = report.total["uncorrected_rate"], report.total["off_policy_rate"]
    failures = list(_gaps(report))
    if max_drift is not None:
        failures += _rate("--max-drift", max_drift, "uncorrected_rate", drift, "start of an agent in the policy")
    if max_off_policy is not None:
        failures += _rate("--max-off-policy", max_off_policy, "off_policy_rate", off_policy, "run")
    if max_cost is not None:
        failures += _cost(report, max_cost)
    if max_stopped is not None:
        failures += _stopped(report, max_stopped)
    return failures


def _gaps(report: CostReport) -> Iterator[str]:
    if report.gaps.unreadable:
        yield f"A gate cannot pass without {', '.join(report.gaps.unreadable)}. Fix it or leave it out."
    if count := report.gaps.unreadable_rows:
        yield f"A gate cannot pass while rows cannot be read: {count:,}. Fix them, or export them again."


def _rate(flag: str, limit: float, name: str, rate: float | None, subject: str) -> Iterator[str]:
    if rate is None:
        yield f"{flag} found no {subject} to measure. {_ADVICE}"
    elif round(100 * rate, 9) > limit:
        yield f"{name} is {rate:.2%}, above {flag} {limit:g}%."


def _cost(report: CostReport, limit: float) -> Iterator[str]:
    history = report.history
    runs = [*history.runs, *history.main, *history.unseen]
    bill = usd(sum(run.cost or 0 for run in runs))
    if bill > limit:
        yield f"The total cost is ${bill:,.2f}, above --max-cost {limit:g}."
    elif unpriced := replace(history, runs=runs).unpriced_models:
        yield f"--max-cost cannot pass while a model has no price: {', '.join(unpriced)}. Add its price."
    elif count := history.sessions_without_main:
        yield (
            f"--max-cost cannot pass while sessions lack their main conversation: {count:,}. Give it an export "
            "from where they ran, or leave them out with --since."
        )
    elif not runs:
        yield f"--max-cost found nothing to measure. {_ADVICE}"


def _stopped(report: CostReport, limit: int) -> Iterator[str]:
    total = report.total
    spawns, runs, turns = total["limited"] or 0, total["stopped"], total["turns_ended"] or 0
    if not report.knows_the_guard:
        yield "--max-stopped needs the guard's logs, which a scan does not read. Use `audit report`."
    elif spawns + runs + turns > limit:
        stops = f"starts refused: {spawns:,}, runs stopped: {runs:,}, turns ended: {turns:,}"
        yield f"Limits stopped {spawns + runs + turns:,}, above --max-stopped {limit} ({stops})."
    elif report.is_empty:
        yield f"--max-stopped found nothing to measure. {_ADVICE}"
