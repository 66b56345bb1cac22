"""`delegate`: send a mission."""

from __future__ import annotations

import sys
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from claude_code.project import current_project
from common import files
from common.errors import UserError
from delegate import messages
from delegate.account import Account
from delegate.answers import Result
from delegate.budget import as_number
from delegate.delegation import CONSENTS, Delegation, choose_models, vendors_named
from delegate.dispatch import Delivery, dispatch, spending_so_far
from delegate.errors import NeedsConsent, NotSent
from delegate.language import rounded
from delegate.report import render
from delegate.schema import VENDORS
from model_guard.commands import delegate_records, delegate_setup
from model_guard.commands.base import Commands, json_option
from model_guard.commands.delegate_options import DEFAULT_TIMEOUT_SECONDS, delegation_from
from model_guard.terminal import harmless, say, say_json

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


class _DelegateCommands(Commands):
    system_error_code = NotSent.exit_code

    def tidy(self, message: str) -> str:
        """An error quotes its argument, which may be a mission with a key in it."""
        with suppress(UserError):
            return Account(current_project()).keys.redact(message)
        return message


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 86_400:
        raise ValueError("give a number of seconds, up to a day.")
    return float(text)


@click.group(
    cls=_DelegateCommands,
    invoke_without_command=True,
    no_args_is_help=True,
    commands=[*delegate_setup.COMMANDS, *delegate_records.COMMANDS],
    epilog="Exit codes: 0 answered; 1 the call failed; 2 wrong usage or config; 3 needs a --confirm, nothing sent.",
)
@click.option(
    "--vendor", type=click.Choice((*VENDORS, "both"), case_sensitive=False), help="Default: the model's, else gpt."
)
@click.option("--model", multiple=True, metavar="ID", help="With --vendor both, once for each vendor.")
@click.option("--mission", metavar="TEXT", help="The task in the user's own words, or - for stdin.")
@click.option("--mission-file", type=click.Path(readable=False), help="A file that holds the task.")
@click.option("--role", default="", help="Who the model should answer as.")
@click.option("--context", default="", help="What it needs to know.")
@click.option("--file", multiple=True, type=click.Path(readable=False), help="A text file to send along. Repeatable.")
@click.option("--format", default="", metavar="SHAPE", help="The shape of the answer.")
@click.option(
    "--max-output-tokens", type=click.IntRange(1, 10**7), metavar="N", help="The cap on answer plus reasoning."
)
@click.option(
    "--timeout", type=_seconds, metavar="SECONDS", help=f"For the whole call. Default: {DEFAULT_TIMEOUT_SECONDS}."
)
@click.option("--confirm", multiple=True, type=click.Choice(CONSENTS), help="The person's consent. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and its worst-case cost.")
@click.option("--output", type=click.Path(dir_okay=False), metavar="FILE.md", help="Also save the report.")
@json_option
@click.pass_context
def delegate(ctx: click.Context, /, **options: Any) -> None:
    """Send a mission to GPT or Gemini, with every won logged and the monthly budget held."""
    if ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"as_json": options["as_json"]}}  # `delegate --json usage`
        return
    account, models = None, dict.fromkeys(vendors_named(options["vendor"]) or ["gpt"], "")
    try:
        account = Account(current_project())
        models = choose_models(account, options["vendor"], options["model"])
        delegation = delegation_from(options, models, account)
        if options["dry_run"]:
            _preview(delegation, as_json=options["as_json"])
            return
        with _waiting(delegation) as on_wait:
            delivery = dispatch(delegation, on_wait)
    except NotSent as refusal:
        if options["as_json"]:
            kind = "needs_consent" if isinstance(refusal, NeedsConsent) else "not_sent"
            error = delegate.tidy(str(refusal))
            results = [Result(vendor=v, model=model, error=error, error_kind=kind) for v, model in models.items()]
            say_json(_as_json(Delivery(results, [], spending_so_far(account) if account else None)))
        raise
    _deliver(delivery, account, options["output"], as_json=options["as_json"])
    ctx.exit(int(any(result.status != "ok" for result in delivery.results)))


def _preview(delegation: Delegation, *, as_json: bool) -> None:
    delegation.check_packets()
    account, previews = delegation.account, []
    for vendor, model in delegation.models.items():
        usd, url = delegation.worst_case_usd(model), account.config["endpoints"][vendor]
        krw, packet, notices = usd * account.costs.usd_krw, delegation.packet(model), delegation.warnings(model)
        worst_case = {"worst_case_usd": as_number(usd), "worst_case_krw": as_number(rounded(krw))}
        previews.append(
            {"vendor": vendor, "model": model, "url": url, "packet": packet, "notices": notices, **worst_case}
        )
        if not as_json:
            say("\n".join([account.say(messages.DRY_RUN, url=url, model=model, krw=krw), *notices, "", packet, ""]))
    if as_json:
        say_json({"dry_run": True, "requests": previews})


@contextmanager
def _waiting(delegation: Delegation) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.text import Text

    def text(seconds: float) -> Text:
        return Text(
            delegation.account.say(
                messages.WAITING, models=", ".join(delegation.models.values()), seconds=round(seconds)
            )
        )

    with Console(stderr=True, quiet=not sys.stderr.isatty()).status(text(0)) as status:
        yield lambda seconds: status.update(text(seconds))


def _deliver(delivery: Delivery, account: Account, output: str | None, *, as_json: bool) -> None:
    report = render(delivery.results, delivery.alerts, delivery.spending, account)
    has_answer = any(result.status == "ok" for result in delivery.results)
    if as_json:
        say_json(_as_json(delivery))
    else:
        say(report, err=not has_answer)
    if output and has_answer:
        try:
            files.replace(output, f"{harmless(report)}\n".encode())
        except OSError as error:
            say(account.say(messages.UNSAVED, path=output, reason=error.strerror), err=True)


def _as_json(delivery: Delivery) -> dict[str, object]:
    month = delivery.spending.as_json() if delivery.spending else None
    return {"results": [result.as_json() for result in delivery.results], "alerts": delivery.alerts, "month": month}
