"""Implement `delegate`, which sends a mission."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args

import click

from claude_code.project import current_project
from common import files
from common.errors import system_reason
from common.i18n import tr, use_language
from delegate import messages
from delegate.account import Account
from delegate.amounts import amount, as_number, rounded
from delegate.errors import NotSent
from delegate.mission.delegation import Delegation
from delegate.mission.model_choice import built_ins_named, vendors_named
from delegate.providers import Recipient
from delegate.sending.dispatch import Delivery, dispatch
from delegate.sending.report import files_line, render
from delegate.session import CONFIRMABLE
from delegate.turns import Effort
from model_guard.commands.base import Commands, json_option
from model_guard.commands.delegate import records, setup
from model_guard.commands.delegate.errors import MODELS, WANTS_JSON, configured_language, errors_explained
from model_guard.commands.delegate.options import DEFAULT_TIMEOUT_SECONDS, Options, delegation_from, recipients
from model_guard.commands.delegate.usage_errors import InvalidValue
from model_guard.install.bootstrap import add_delegation_libraries
from model_guard.terminal import harmless, say, say_json


class _HomePath(click.Path):
    """A path with `~` expanded. A shell does not expand it in a quoted glob, and PowerShell never does."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)


_ANY_PATH = _HomePath(readable=False)


class _DelegateCommands(Commands):
    def main(self, *args: Any, **options: Any) -> Any:
        """Turn off click's Windows expansion, which would put variables into the mission and glob ignored files too."""
        return super().main(*args, windows_expand_args=False, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[WANTS_JSON] = "--json" in args
        with use_language(configured_language()), errors_explained(ctx):
            return super().parse_args(ctx, _with_each_file_named(args))

    def invoke(self, ctx: click.Context) -> Any:
        with use_language(configured_language()), errors_explained(ctx):
            return click.Group.invoke(self, ctx)  # skips the English error messages of `Commands`


def _with_each_file_named(args: list[str]) -> list[str]:
    """Rewrite `--file a b`, as a shell expands a glob, to `--file a --file b`. Click has no such option."""
    spelt_out: list[str] = []
    for word in args:
        follows_file = spelt_out[-2:-1] == ["--file"]
        spelt_out += ["--file", word] if follows_file and not word.startswith("-") else [word]
    return spelt_out


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 86_400:
            return float(text)
    raise InvalidValue(
        tr("{typed} is not a valid number of seconds. The maximum is 86400 (one day).", typed=repr(text))
    )


@click.group(
    cls=_DelegateCommands,
    invoke_without_command=True,
    no_args_is_help=True,
    commands=[*setup.COMMANDS, *records.COMMANDS],
    epilog="Exit codes: 0 answered; 1 the call failed; 2 wrong usage or config; 3 needs a --confirm, nothing sent.",
)
@click.option(
    "--vendor", metavar="NAME", help="gpt, gemini, both, or a provider of yours. Default: the model's, else gpt."
)
@click.option(
    "--model", multiple=True, metavar="ID", help="An ID, PROVIDER:ID or a name. Repeat it to compare up to three."
)
@click.option("--mission", metavar="TEXT", help="The task in the user's own words, or - for stdin.")
@click.option("--mission-file", type=_ANY_PATH, help="A file that contains the task.")
@click.option("--role", default="", help="Who the model should answer as.")
@click.option("--context", default="", help="What it needs to know.")
@click.option("--file", multiple=True, type=_ANY_PATH, help="Text files, folders, globs, images or PDFs to send along.")
@click.option(
    "--diff",
    is_flag=False,
    flag_value="",
    metavar="[REF]",
    help="Send git diff and the new files. Default: the uncommitted changes.",
)
@click.option(
    "--continue",
    "follows",
    is_flag=False,
    flag_value="",
    metavar="[ID]",
    help="Follow up a saved answer. Default: this project's last answer or comparison.",
)
@click.option("--format", default="", metavar="SHAPE", help="The shape of the answer.")
@click.option("--effort", type=click.Choice(get_args(Effort), case_sensitive=False), help="How hard the model reasons.")
@click.option(
    "--max-output-tokens", type=click.IntRange(1, 10**7), metavar="N", help="The cap on answer plus reasoning."
)
@click.option(
    "--timeout", type=_seconds, metavar="SECONDS", help=f"For the whole call. Default: {DEFAULT_TIMEOUT_SECONDS}."
)
@click.option("--confirm", multiple=True, type=click.Choice(CONFIRMABLE), help="The user's consent. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and its worst-case cost.")
@click.option("--output", type=_HomePath(dir_okay=False), metavar="FILE.md", help="Also save the report.")
@json_option
@click.pass_context
def delegate(ctx: click.Context, /, **given: Any) -> None:
    """Send a mission to GPT, Gemini or another provider. Every cost is logged, and the monthly limit is enforced."""
    options = Options(**given)
    if ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"as_json": options.as_json}}  # `delegate --json usage`
        return
    # Each step knows better whom an error is about. An invalid config hides all names but the built-in ones.
    ctx.meta[MODELS] = [Recipient(name, "") for name in built_ins_named(options.vendor)]
    account = Account(current_project())
    vendors = vendors_named(options.vendor, account.config["routes"])
    ctx.meta[MODELS] = [Recipient(name, "") for name in vendors]
    threads = recipients(options, account)
    ctx.meta[MODELS] = list(threads)
    if failure := add_delegation_libraries(wait=True):
        raise NotSent(failure)
    delegation = delegation_from(options, threads, account)
    if options.dry_run:
        _preview(delegation, as_json=options.as_json)
        return
    with _waiting(delegation) as on_wait:
        delivery = dispatch(delegation, on_wait)
    _deliver(delivery, account, options)
    ctx.exit(int(any(result.status != "ok" for result in delivery.results)))


def _preview(delegation: Delegation, *, as_json: bool) -> None:
    delegation.check_content()
    account = delegation.account
    previews = []
    for recipient, thread in delegation.threads.items():
        vendor, model = recipient
        url = account.providers[vendor].url
        usd = delegation.worst_case_usd(thread, recipient)
        krw = usd * account.costs.usd_krw
        packet = delegation.turns(thread, model)[-1].text
        names, notices = delegation.file_names(thread), delegation.warnings(thread, recipient)
        if not account.rates(vendor, model):
            notices.append(tr(messages.UNPRICED, model=model, path=account.vault.prices))
        if thread.turns:
            notices.append(tr("Earlier exchanges included: {count}", count=len(thread.turns) // 2))
        preview = {"vendor": vendor, "model": model, "url": url, "packet": packet, "files": names, "notices": notices}
        previews.append(preview | {"worst_case_usd": as_number(usd), "worst_case_krw": as_number(rounded(krw))})
        if not as_json:
            heading = tr(
                "Nothing was sent. This would go to {url}, and {model} would cost at most {krw} won.",
                url=url,
                model=model,
                krw=amount(krw),
            )
            say("\n".join([heading, *files_line(names, len(names)), *notices, "", packet, ""]))
    if as_json:
        say_json({"dry_run": True, "requests": previews})


@contextmanager
def _waiting(delegation: Delegation) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.text import Text

    def text(seconds: float) -> Text:
        models = ", ".join(recipient.model for recipient in delegation.threads)
        return Text(tr("Waiting for {models}… {seconds} s", models=models, seconds=round(seconds)))

    with Console(stderr=True, quiet=not sys.stderr.isatty()).status(text(0)) as status:
        yield lambda seconds: status.update(text(seconds))


def _deliver(delivery: Delivery, account: Account, options: Options) -> None:
    report = render(delivery.results, delivery.alerts, delivery.spending, account)
    has_answer = any(result.status == "ok" for result in delivery.results)
    if options.as_json:
        say_json(delivery.as_json())
    else:
        say(report, err=not has_answer)
    if options.output and has_answer:
        try:
            files.replace(options.output, f"{harmless(report)}\n".encode())
        except OSError as error:
            say(tr(messages.UNSAVED, path=options.output, reason=system_reason(error)), err=True)
