"""Summing up a month of the ledger, and correcting it by hand."""

from decimal import Decimal
from typing import Any

from delegate.budget import as_number
from delegate.desk import Desk
from delegate.ledger import Ledger, Row
from delegate.messages import NotSent, rounded


def usage_of(ledger: Ledger, month: str) -> dict[str, Any]:
    """Unsettled calls are listed from every month, since each waits to be settled."""
    spending = ledger.spending(month)
    by_model: dict[str, list[Row]] = {}
    for row in ledger.attempts(month):
        by_model.setdefault(str(row.get("model")), []).append(row)
    models = [
        {
            "model": model,
            "calls": len(rows),
            **{name: sum(row.get(name, 0) for row in rows) for name in ("input_tokens", "output_tokens")},
            "cost_usd": as_number(_total(rows, "cost_usd")),
            "cost_krw": as_number(rounded(_total(rows, "cost_krw"))),
        }
        for model, rows in sorted(by_model.items(), key=lambda item: -_total(item[1], "cost_krw"))
    ]
    unsettled = [
        {name: row.get(name) for name in ("id", "timestamp", "model", "outcome", "response_id")}
        | {"cost_krw": as_number(rounded(_total([row], "cost_krw")))}
        for row in ledger.unsettled().values()
    ]
    figures = {"month": month, "calls": spending.calls, **spending.as_json()}
    return figures | {"models": models, "unsettled": unsettled, "skipped_lines": ledger.skipped_lines}


def settle_by_hand(desk: Desk, call_id: str, krw: Decimal) -> list[str]:
    """Returns the budget alerts that this sets off."""
    if not (row := desk.ledger.unsettled().get(call_id)):
        raise NotSent(desk.say("not_unsettled", id=call_id))
    costs = {"cost_krw": f"{krw:f}", "cost_usd": f"{krw / Decimal(row['usd_krw']):.6f}"}
    return desk.ledger.close(row | costs | {"status": "settled", "outcome": "settled_by_hand"})


def _total(rows: list[Row], name: str) -> Decimal:
    return sum((Decimal(str(row.get(name, 0))) for row in rows), Decimal(0))
