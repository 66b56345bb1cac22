"""The parts of the report that `delegate` knows. Claude adds its evaluation and the next actions."""

from collections.abc import Sequence
from decimal import Decimal

from delegate.budget import Spending
from delegate.desk import Desk
from delegate.messages import amount
from delegate.results import Result

_VENDOR_NAMES = {"gpt": "GPT", "gemini": "Gemini"}


def render(results: Sequence[Result], alerts: Sequence[str], spending: Spending | None, desk: Desk) -> str:
    sections = ["\n".join(_section(result, spending, desk)) for result in results]
    if len(results) > 1:
        rows = (
            f"| {r.model} | {r.status} | {r.input_tokens:,} | {r.output_tokens:,} | {amount(r.cost_krw)} |"
            for r in results
        )
        sections.append("\n".join((desk.say("comparison"), "|---|---|--:|--:|--:|", *rows)))
    return "\n\n".join((*sections, *alerts))


def summary_lines(result: Result, spending: Spending | None, desk: Desk) -> list[str]:
    """Without the answer and the error, whose text is the vendor's."""
    kind = f" ({result.error_kind})" if result.error_kind else ""
    return [_heading(result, desk) + kind, *_closing_lines(result, spending, desk)]


def spending_line(spending: Spending, desk: Desk) -> str:
    figures = {"spent": spending.spent_krw, "limit": spending.limit_krw, "percent": spending.percent}
    return desk.say("spending", month=spending.month, calls=spending.calls, **figures)


def _section(result: Result, spending: Spending | None, desk: Desk) -> list[str]:
    heading, closing = _heading(result, desk), _closing_lines(result, spending, desk)
    if result.status != "ok":
        return [heading, *closing, result.error or ""]
    # The answer's author cannot know the ID, so it cannot end the quotation early.
    quoted = [f'<outside-text id="{result.id}">', result.text, f'</outside-text id="{result.id}">']
    return [heading, desk.say("original"), *quoted, *closing, desk.say("saved", id=result.id)]


def _heading(result: Result, desk: Desk) -> str:
    vendor = _VENDOR_NAMES.get(result.vendor, result.vendor)
    return desk.say("heading" if result.status == "ok" else "failed", vendor=vendor, model=result.model)


def _closing_lines(result: Result, spending: Spending | None, desk: Desk) -> list[str]:
    cost = desk.say("cost", krw=result.cost_krw, percent=spending.percent if spending else "?")
    if result.cost_krw > (alert_krw := Decimal(desk.config["alert_krw"])):
        cost += f" {desk.say('costly', krw=alert_krw)}"
    return [*(f"⚠ {notice}" for notice in result.notices), cost]
