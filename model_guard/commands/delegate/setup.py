"""Implement `delegate init`, `models` and `route`."""

import os
import shlex
from decimal import Decimal
from pathlib import Path

import click

from claude_code.project import current_project
from common.i18n import N_, tr, use_language
from delegate.account import Account
from delegate.amounts import amount, as_number
from delegate.environment import refuse_project_variables, require_consent
from delegate.money.costs import usd_per_million
from delegate.plugin_options import mark_options, options_are, typed_language
from delegate.routing.router import route as route_prompt
from delegate.schema import LANGUAGES
from delegate.vault.layout import Vault
from model_guard.commands.base import json_option
from model_guard.commands.delegate.records import won
from model_guard.commands.delegate.setting_up import open_vault, save_settings, wake_plugin
from model_guard.install.bootstrap import add_delegation_libraries
from model_guard.terminal import is_interactive, say, say_json, say_table

_LANGUAGE_NAMES = {"ko": "ko", "korean": "ko", "한국어": "ko", "en": "en", "english": "en", "영어": "en"}


@click.command()
@click.option("--vault", type=click.Path(file_okay=False), help="The folder for keys, ledger and answers.")
@click.option(
    "--language", type=click.Choice(LANGUAGES, case_sensitive=False), help="The language of answers and messages."
)
@click.option("--monthly-limit", type=won, metavar="KRW", help="The budget for a calendar month: 50,000 or 5만원.")
@click.option(
    "--keep-missions/--no-keep-missions",
    default=None,
    help="Save missions, so that --continue carries the whole thread.",
)
@click.option("--from-plugin", is_flag=True, hidden=True)  # the hook's: take what was typed in /plugin configure
def init(
    vault: str | None,
    language: str | None,
    monthly_limit: Decimal | None,
    keep_missions: bool | None,
    from_plugin: bool,
) -> None:
    """Find or make the vault, and ask for the keys that it lacks."""
    project = current_project()
    if from_plugin and not options_are("taken"):
        language = _LANGUAGE_NAMES.get(typed_language())
    if language:
        click.get_current_context().with_resource(use_language(language))
    refuse_project_variables(project)
    require_consent("init")
    account = save_settings(
        project,
        language=language,
        monthly_limit_krw=None if monthly_limit is None else as_number(monthly_limit),
        vault=os.path.abspath(os.path.expanduser(vault)) if vault else None,
        keep_missions=keep_missions,
    )
    if not (vault or from_plugin) and (adopted := _offer_nearest_vault(account)):
        account = save_settings(project, vault=str(adopted.root))
    if vault and os.environ.get("DELEGATE_VAULT"):
        say(
            tr(
                "While DELEGATE_VAULT is set, the vault is {path}. Unset it to use the new one.",
                path=account.vault.root,
            ),
            err=True,
        )
    if scope := wake_plugin(project):  # first, since it brings the rule that keeps Claude from the keys
        say(
            tr(
                "Delegation is on. To change the monthly limit, tell Claude.\nBefore you uninstall the plugin, "
                "`/model-guard uninstall --scope {scope}` removes delegation's skill and settings.",
                scope=scope,
            )
        )
    add_delegation_libraries(wait=False)
    open_vault(account)
    if from_plugin:
        mark_options("taken")
    if is_interactive():
        _ask_for_keys(account)
        is_undecided = keep_missions is None and not account.config["keep_missions"]
        if is_undecided and click.confirm(
            tr("Save missions and their files in the vault, so that --continue includes the whole thread?")
        ):
            save_settings(project, keep_missions=True)
    say(
        tr(
            "Vault: {path}. Monthly limit: {limit} won.",
            path=account.vault.root,
            limit=amount(Decimal(account.config["monthly_limit_krw"])),
        )
    )
    _show_keys(Account(project))


def _offer_nearest_vault(account: Account) -> Vault | None:
    """Offer a nearby vault. Only the user may accept it, since it could have come with a cloned repository."""
    nearest = Vault.nearest(Path.cwd())
    if not nearest or nearest == account.vault or os.environ.get("DELEGATE_VAULT"):
        return None
    if is_interactive():
        is_first = not account.vault.keys.exists()
        is_wanted = click.confirm(
            tr("{path} has _secrets/.env. Use that folder as the vault?", path=nearest.root), default=is_first
        )
        return nearest if is_wanted else None
    command = shlex.join(["delegate", "init", "--vault", str(nearest.root)])
    say(tr("{path} has _secrets/.env too. To use that folder: {command}", path=nearest.root, command=command))
    return None


def _ask_for_keys(account: Account) -> None:
    for vendor, variable in account.key_variables().items():
        if not account.keys.find(vendor):
            question = tr("{variable} (hidden; Enter to skip)", variable=variable)
            if key := click.prompt(question, default="", hide_input=True, show_default=False):
                account.keys.save(variable, key)


@click.command()
@json_option
def models(as_json: bool) -> None:
    """List the routes, prices, retirement dates and keys present."""
    account = Account(current_project())
    routes = account.config["routes"]
    listed, rows = [], []
    for name, model in routes["models"].items():
        vendor = model["vendor"]
        rates = account.rates(vendor, name)
        prices = [as_number(price) for price in usd_per_million(rates)] if rates else [None, None]
        phrases = [vendor] if routes["vendors"][vendor]["default"] == name else []
        phrases += [*model["names"], *(f"{vendor} {variant}" for variant in model["variants"])]
        listed.append({"model": name, **model, "input_usd_mtok": prices[0], "output_usd_mtok": prices[1]})
        rows.append([name, ", ".join(phrases[:2]), *("?" if price is None else str(price) for price in prices)])
    if as_json:
        keys = {vendor: bool(account.keys.find(vendor)) for vendor in account.key_variables()}
        say_json({"models": listed, "keys": keys})
        return
    say_table(tr("Model|Names|In $/M|Out $/M").split("|"), rows, text_columns=2)
    say()
    retiring = [
        [name, day, model["successor"]] for name, model in routes["models"].items() if (day := model["retires"])
    ]
    say_table(tr("Model|Retires|Successor").split("|"), retiring, text_columns=3)
    say()
    _show_keys(account)


def _show_keys(account: Account) -> None:
    for vendor, variable in account.key_variables().items():
        message = N_("{variable}: present") if account.keys.find(vendor) else N_("{variable}: missing ({path})")
        say(tr(message, variable=variable, path=account.vault.keys))


@click.command()
@click.argument("text")
@json_option
def route(text: str, as_json: bool) -> None:
    """Say which model, if any, TEXT asks to delegate to."""
    account = Account(current_project())
    routing = route_prompt(text, account.config["routes"])
    if as_json:
        say_json(routing)
        return
    lines = [f"{found['vendor']} {found['model']}" for found in routing["routes"]]
    say("\n".join(lines) or tr("That is not a request to delegate."))
    if routing["role"]:
        say(f"ROLE: {routing['role']}")


COMMANDS = (init, models, route)
