"""The parts of the report that `delegate` knows. Claude adds its evaluation and the next actions."""

from collections.abc import Sequence
from decimal import Decimal

from delegate import messages
from delegate.account import Account
from delegate.answers import Result
from delegate.budget import Spending
from delegate.language import amount

_VENDOR_NAMES = {"gpt": "GPT", "gemini": "Gemini"}


def render(results: Sequence[Result], alerts: Sequence[str], spending: Spending | None, account: Account) -> str:
    sections = ["\n".join(_section(result, spending, account)) for result in results]
    if len(results) > 1:
        rows = (
            f"| {r.model} | {r.status} | {r.input_tokens:,} | {r.output_tokens:,} | {amount(r.cost_krw)} |"
            for r in results
        )
        sections.append("\n".join((account.say(messages.COMPARISON), "|---|---|--:|--:|--:|", *rows)))
    return "\n\n".join((*sections, *alerts))


def summary_lines(result: Result, spending: Spending | None, account: Account) -> list[str]:
    """Without the answer and the error, whose text is the vendor's."""
    kind = f" ({result.error_kind})" if result.error_kind else ""
    return [_heading(result, account) + kind, *_closing_lines(result, spending, account)]


def spending_line(spending: Spending, account: Account) -> str:
    figures = {"spent": spending.spent_krw, "limit": spending.limit_krw, "percent": spending.percent}
    return account.say(messages.SPENDING, month=spending.month, calls=spending.calls, **figures)


def _section(result: Result, spending: Spending | None, account: Account) -> list[str]:
    heading, closing = _heading(result, account), _closing_lines(result, spending, account)
    if result.status != "ok":
        return [heading, *closing, result.error or ""]
    # The answer's author cannot know the ID, so it cannot end the quotation early.
    quoted = [f'<outside-text id="{result.id}">', result.text, f'</outside-text id="{result.id}">']
    return [heading, account.say(messages.ORIGINAL), *quoted, *closing, account.say(messages.SAVED, id=result.id)]


def _heading(result: Result, account: Account) -> str:
    vendor = _VENDOR_NAMES.get(result.vendor, result.vendor)
    return account.say(
        messages.HEADING if result.status == "ok" else messages.FAILED, vendor=vendor, model=result.model
    )


def _closing_lines(result: Result, spending: Spending | None, account: Account) -> list[str]:
    cost = account.say(messages.COST, krw=result.cost_krw, percent=spending.percent if spending else "?")
    if result.cost_krw > (alert_krw := Decimal(account.config["alert_krw"])):
        cost += f" {account.say(messages.COSTLY, krw=alert_krw)}"
    return [*(f"⚠ {notice}" for notice in result.notices), cost]
