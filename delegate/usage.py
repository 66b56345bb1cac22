"""Summing up a month of the ledger, and correcting it by hand."""

from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from delegate import messages
from delegate.account import Account
from delegate.attempt import Attempt
from delegate.budget import as_number, month_bounds
from delegate.errors import NotSent
from delegate.language import rounded
from delegate.ledger import Ledger, total_krw


def usage_of(ledger: Ledger, month: str) -> dict[str, Any]:
    """Unsettled calls are listed from every month, since each waits to be settled."""
    spending = ledger.spending(month)
    by_model: dict[str, list[Attempt]] = {}
    every_attempt, (start, end) = ledger.attempts(), month_bounds(month)
    for attempt in every_attempt:
        if start <= attempt.timestamp < end:
            by_model.setdefault(attempt.model, []).append(attempt)
    models = [
        {
            "model": model,
            "calls": len(attempts),
            "input_tokens": sum(attempt.input_tokens for attempt in attempts),
            "output_tokens": sum(attempt.output_tokens for attempt in attempts),
            "cost_usd": as_number(sum((attempt.cost_usd for attempt in attempts), Decimal(0))),
            "cost_krw": as_number(rounded(total_krw(attempts))),
        }
        for model, attempts in sorted(by_model.items(), key=lambda item: -total_krw(item[1]))
    ]
    unsettled = [
        {name: getattr(attempt, name) for name in ("id", "timestamp", "model", "outcome", "response_id")}
        | {"cost_krw": as_number(rounded(attempt.cost_krw))}
        for attempt in every_attempt
        if attempt.status == "unsettled"
    ]
    figures = {"month": month, "calls": spending.calls, **spending.as_json()}
    return figures | {"models": models, "unsettled": unsettled, "skipped_lines": ledger.skipped_lines}


def settle_by_hand(account: Account, call_id: str, krw: Decimal) -> list[str]:
    """Returns the budget alerts that this sets off."""
    attempt = next((attempt for attempt in account.ledger.attempts() if attempt.id == call_id), None)
    if not attempt or attempt.status != "unsettled":
        raise NotSent(account.say(messages.NOT_UNSETTLED, id=call_id))
    usd = round(krw / (attempt.usd_krw or account.costs.usd_krw), 6)
    settled = replace(attempt, status="settled", outcome="settled_by_hand", cost_krw=krw, cost_usd=usd, deadline="")
    return account.ledger.close(settled)
