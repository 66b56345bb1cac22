"""Summarize a month of the ledger."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from delegate.amounts import as_number, rounded
from delegate.money.attempt import Attempt
from delegate.money.budget import month_bounds
from delegate.money.ledger import Ledger, total_krw

Grouping = Literal["model", "project"]


def usage_of(ledger: Ledger, month: str, by: Grouping) -> dict[str, Any]:
    """Return a month's usage by model, and by project on request. Unsettled calls are listed from every month."""
    spending = ledger.spending(month)
    start, end = month_bounds(month)
    every_attempt = ledger.attempts()
    attempts = [attempt for attempt in every_attempt if start <= attempt.timestamp < end]
    usage = {"month": month, "calls": spending.calls, **spending.as_json(), "models": _totals(attempts, "model")}
    usage["remaining_krw"] = as_number(rounded(spending.remaining_krw))
    usage["forecast_krw"] = as_number(rounded(spending.forecast_krw(datetime.now().astimezone().date())))
    if by == "project":
        usage["projects"] = _totals(attempts, "project")
    usage["unsettled"] = [_unsettled(attempt) for attempt in every_attempt if attempt.status == "unsettled"]
    usage["skipped_lines"] = ledger.skipped_lines
    return usage


def _totals(attempts: Iterable[Attempt], by: Grouping) -> list[dict[str, Any]]:
    """Return each group's totals, most expensive first."""
    groups = defaultdict(list)
    for attempt in attempts:
        groups[getattr(attempt, by)].append(attempt)
    return [
        {
            by: name,
            "calls": len(group),
            "input_tokens": sum(attempt.input_tokens for attempt in group),
            "output_tokens": sum(attempt.output_tokens for attempt in group),
            "cost_usd": as_number(sum((attempt.cost_usd for attempt in group), Decimal(0))),
            "cost_krw": as_number(rounded(total_krw(group))),
        }
        for name, group in sorted(groups.items(), key=lambda item: -total_krw(item[1]))
    ]


def _unsettled(attempt: Attempt) -> dict[str, Any]:
    fields = {name: getattr(attempt, name) for name in ("id", "timestamp", "model", "outcome", "response_id")}
    return fields | {"cost_krw": as_number(rounded(attempt.cost_krw))}
