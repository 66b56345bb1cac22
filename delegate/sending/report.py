"""The parts of the report that `delegate` knows. Claude adds its evaluation and the next actions."""

from collections.abc import Sequence
from decimal import Decimal

from delegate import messages
from delegate.account import Account
from delegate.language import amount
from delegate.money.budget import Spending
from delegate.providers import Addressee
from delegate.vault.answers import Result, quoted, whole_text_file

_MOST_FILES = 20


def render(results: Sequence[Result], alerts: Sequence[str], spending: Spending | None, account: Account) -> str:
    """Where to read a long answer comes first, since a cut output keeps its start."""
    paths = filter(None, (whole_text_file(account.vault, result) for result in results))
    sections = [account.say(messages.WHOLE_TEXT, path=path) for path in paths]
    sections += ["\n".join(_section(result, spending, account)) for result in results]
    if len(results) > 1:
        rows = (_comparison_row(result, account) for result in results)
        sections.append("\n".join((account.say(messages.COMPARISON), "|---|---|--:|--:|--:|", *rows)))
        total = sum((result.cost_krw for result in results), Decimal(0))
        sections.append(account.say(messages.COMPARISON_TOTAL, krw=total))
    return "\n\n".join((*sections, *alerts))


def summary_lines(result: Result, spending: Spending | None, account: Account) -> list[str]:
    """Without the answer and the error, whose text is the vendor's."""
    kind = f" ({account.say.word(result.error_kind)})" if result.error_kind else ""
    return [_heading(result, account) + kind, *_closing_lines(result, spending, account)]


def spending_line(spending: Spending, account: Account) -> str:
    figures = {"spent": spending.spent_krw, "limit": spending.limit_krw, "percent": spending.percent}
    return account.say(messages.SPENDING, month=spending.month, calls=spending.calls, **figures)


def files_line(names: Sequence[str], account: Account, most: int) -> list[str]:
    """One line, or none where no file went along."""
    message = messages.MANY_FILES if len(names) > most else messages.FILES
    shown = [" ".join(name.splitlines()) for name in names]
    return [account.say(message, count=len(names), names=account.say.listing(shown, most))] if names else []


def _section(result: Result, spending: Spending | None, account: Account) -> list[str]:
    heading = _heading(result, account)
    closing = _closing_lines(result, spending, account)
    if result.status != "ok":
        return [heading, *closing, result.error or ""]
    return [
        heading,
        account.say(messages.ORIGINAL),
        quoted(result),
        *closing,
        account.say(messages.SAVED, id=result.id),
    ]


def _heading(result: Result, account: Account) -> str:
    model = Addressee(result.vendor, result.model)
    return account.say(messages.HEADING if result.status == "ok" else messages.FAILED, model=model)


def _closing_lines(result: Result, spending: Spending | None, account: Account) -> list[str]:
    cost = account.say(messages.COST, krw=result.cost_krw, percent=spending.percent if spending else "?")
    alert_krw = Decimal(account.config["alert_krw"])
    if result.cost_krw > alert_krw:
        cost += f" {account.say(messages.COSTLY, krw=alert_krw)}"
    return [*files_line(result.files, account, _MOST_FILES), *(f"⚠ {notice}" for notice in result.notices), cost]


def _comparison_row(result: Result, account: Account) -> str:
    tokens = (f"{result.input_tokens:,}", f"{result.output_tokens:,}")
    model = str(Addressee(result.vendor, result.model))
    return f"| {' | '.join((model, account.say.word(result.status), *tokens, amount(result.cost_krw)))} |"
