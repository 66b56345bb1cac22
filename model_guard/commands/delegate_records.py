"""`delegate usage`, `show` and `settle`: what was spent and answered."""

from datetime import datetime
from decimal import Decimal, InvalidOperation

import click

from claude_code.project import current_project
from delegate import messages
from delegate.account import Account
from delegate.answers import load_answer
from delegate.budget import this_month
from delegate.dispatch import spending_so_far
from delegate.environment import require_consent
from delegate.errors import NotSent
from delegate.language import amount
from delegate.report import render, spending_line
from delegate.schema import without_thousands_commas
from delegate.usage import settle_by_hand, usage_of
from model_guard.commands.base import json_option
from model_guard.terminal import say, say_json, say_table


@click.command()
@click.option("--month", type=click.DateTime(["%Y-%m"]), metavar="YYYY-MM", help="Default: this one, in local time.")
@json_option
def usage(month: datetime | None, as_json: bool) -> None:
    """Show a month's spending, and any unsettled calls."""
    if month and not 2000 <= month.year < 3000:
        raise click.BadParameter("write the month as 2026-12", param_hint="--month")
    account = Account(current_project())
    name = f"{month:%Y-%m}" if month else this_month()
    summary = usage_of(account.ledger, name)
    if as_json:
        say_json(summary)
        return
    say(spending_line(account.ledger.spending(name), account))
    if summary["models"]:
        counts = ("calls", "input_tokens", "output_tokens")
        rows = [
            [m["model"], *(f"{m[key]:,}" for key in counts), amount(Decimal(str(m["cost_krw"])))]
            for m in summary["models"]
        ]
        say_table(account.say(messages.USAGE_COLUMNS).split("|"), rows)
    for call in summary["unsettled"]:
        time = f"{datetime.fromisoformat(call['timestamp']).astimezone():%Y-%m-%d %H:%M}"
        say(account.say(messages.UNSETTLED_CALL, **call, time=time, krw=Decimal(str(call["cost_krw"]))))
    if summary["skipped_lines"]:
        say(account.say(messages.SKIPPED_LINES, count=summary["skipped_lines"], path=account.ledger.path), err=True)


@click.command()
@click.argument("answer_id", metavar="[ID]", default="")
@json_option
def show(answer_id: str, as_json: bool) -> None:
    """Print a saved answer again, by default the last."""
    account = Account(current_project())
    if not (result := load_answer(account.vault, answer_id)):
        raise NotSent(account.say(messages.NO_ANSWER, id=answer_id or "-", path=account.vault.results))
    if as_json:
        say_json(result.as_json())
    else:
        say(render([result], [], spending_so_far(account), account))


def won(text: str) -> Decimal:
    try:
        if 0 <= (value := Decimal(without_thousands_commas(text))) <= 10**12:
            return value
    except InvalidOperation:
        pass
    raise click.BadParameter(f"{text!r} is not an amount of won, such as 50000 or 22.95.")


@click.command()
@click.argument("call_id", metavar="ID")
@click.option("--krw", type=won, required=True, metavar="N", help="What the vendor really billed, in won.")
def settle(call_id: str, krw: Decimal) -> None:
    """Record the real cost of an unsettled call."""
    account = Account(current_project())
    require_consent("settle", account.say)
    alerts = settle_by_hand(account, call_id, krw)
    say("\n".join([account.say(messages.SETTLED, id=call_id, krw=krw), *alerts]))


COMMANDS = (usage, show, settle)
