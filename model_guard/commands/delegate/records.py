"""Implement `delegate usage`, `history`, `show` and `settle`."""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any, get_args

import click

from claude_code.project import current_project
from common.i18n import tr
from delegate import messages, settling
from delegate.account import Account
from delegate.amounts import amount, plain_amount
from delegate.environment import require_consent
from delegate.errors import NotSent
from delegate.money.budget import this_month
from delegate.money.usage import Grouping, usage_of
from delegate.sending.report import render, spending_line
from delegate.vault.answers import load_answer, saved_answers
from model_guard.commands.base import json_option
from model_guard.commands.delegate.usage_errors import InvalidValue
from model_guard.terminal import say, say_json, say_table

_HISTORY_LENGTH = 20


def _month(text: str) -> str:
    if not (match := re.fullmatch(r"(2[0-9]{3})-(0?[1-9]|1[0-2])", text)):
        raise InvalidValue(tr("{typed} is not a month. Write it like 2026-12.", typed=repr(text)))
    return f"{match[1]}-{match[2]:0>2}"


def won(text: str) -> Decimal:
    with suppress(InvalidOperation):
        if 0 <= (value := Decimal(plain_amount(text))) <= 10**12:
            return value
    raise InvalidValue(tr("{typed} is not an amount of won. Write it like 50,000 or 5만원.", typed=repr(text)))


@click.command()
@click.option("--month", type=_month, metavar="YYYY-MM", help="Default: this one, in local time.")
@click.option("--by", type=click.Choice(get_args(Grouping), case_sensitive=False), default="model", show_default=True)
@json_option
def usage(month: str | None, by: Grouping, as_json: bool) -> None:
    """Show a month's spending, and any unsettled calls."""
    account = Account(current_project())
    month = month or this_month()
    summary = usage_of(account.ledger, month, by)
    if as_json:
        say_json(summary)
        return
    say(spending_line(account.ledger.spending(month)))
    if month == this_month():
        outlook = {name: amount(Decimal(str(summary[f"{name}_krw"]))) for name in ("remaining", "forecast")}
        say(tr("Remaining: {remaining} won. At this rate you will spend about {forecast} won this month.", **outlook))
    if groups := summary[f"{by}s"]:
        headers = (
            tr("Model|Calls|Tokens in|Tokens out|Cost (won)")
            if by == "model"
            else tr("Project|Calls|Tokens in|Tokens out|Cost (won)")
        )
        say_table(headers.split("|"), [_usage_row(group, by) for group in groups])
    for call in summary["unsettled"]:
        time = f"{datetime.fromisoformat(call['timestamp']).astimezone():%Y-%m-%d %H:%M}"
        say(
            tr(
                "Unsettled: {time} {model} {krw} won. To settle: delegate settle {id} --krw N",
                **call,
                time=time,
                krw=amount(Decimal(str(call["cost_krw"]))),
            )
        )
    if summary["skipped_lines"]:
        say(tr(messages.SKIPPED_LINES, count=summary["skipped_lines"], path=account.ledger.path), err=True)


def _usage_row(group: dict[str, Any], by: Grouping) -> list[str]:
    counts = (f"{group[name]:,}" for name in ("calls", "input_tokens", "output_tokens"))
    return [group[by] or "-", *counts, amount(Decimal(str(group["cost_krw"])))]


@click.command()
@click.argument("text", default="")
@click.option("--limit", type=click.IntRange(1), metavar="N", help=f"Default: {_HISTORY_LENGTH}, or all with --json.")
@json_option
def history(text: str, limit: int | None, as_json: bool) -> None:
    """List the saved answers, newest first, or those that mention TEXT."""
    account = Account(current_project())
    answers = [answer for answer in saved_answers(account.vault) if answer.mentions(text)]
    if as_json:
        say_json({"answers": [answer.summary() for answer in answers[:limit]]})
        return
    shown = answers[: limit or _HISTORY_LENGTH]
    for answer in shown:
        say(tr("{id}  {model}  {krw} won  {project}\n    {preview}", **answer.summary(), krw=amount(answer.cost_krw)))
    if not answers:
        say(tr("No saved answer matches."))
    elif len(answers) > len(shown):
        say(tr("Older answers: {count}. Raise --limit to see them.", count=len(answers) - len(shown)))


@click.command()
@click.argument("answer_id", metavar="[ID]", default="")
@json_option
def show(answer_id: str, as_json: bool) -> None:
    """Print a saved answer again, by default the last."""
    account = Account(current_project())
    answer = load_answer(account.vault, answer_id) if answer_id else next(saved_answers(account.vault), None)
    if not answer:
        raise NotSent(tr(messages.NO_ANSWER, id=answer_id or "-"))
    if as_json:
        say_json(answer.as_json())
    else:
        say(render([answer], [], account.spending_so_far(), account))


@click.command()
@click.argument("call_id", metavar="ID")
@click.option(
    "--krw", type=won, metavar="N", help="What the vendor billed, in won. Default: its tokens at the price known now."
)
def settle(call_id: str, krw: Decimal | None) -> None:
    """Correct a call that is unsettled, or was charged the default price."""
    account = Account(current_project())
    require_consent("settle")
    say("\n".join(settling.settle(account, call_id, krw)))


COMMANDS = (usage, history, show, settle)
