"""`delegate init`, `models` and `route`: what can be called, and with which keys."""

import os
import shlex
from decimal import Decimal
from pathlib import Path

import click

from claude_code.project import current_project
from delegate import messages
from delegate.account import Account
from delegate.budget import as_number
from delegate.config import read_config
from delegate.environment import refuse_project_variables, require_consent
from delegate.keys import VARIABLES, create_key_file, save_key
from delegate.language import Speaker
from delegate.routing.router import route as route_prompt
from delegate.schema import LANGUAGES
from delegate.vault import Vault, prepare_folder
from model_guard.commands.base import json_option
from model_guard.commands.delegate_records import won
from model_guard.terminal import is_interactive, say, say_json, say_table


@click.command()
@click.option("--vault", type=click.Path(file_okay=False), help="The folder for keys, ledger and answers.")
@click.option("--language", type=click.Choice(LANGUAGES, case_sensitive=False), help="Of answers and messages.")
@click.option("--monthly-limit", type=won, metavar="KRW", help="The budget for a calendar month.")
def init(vault: str | None, language: str | None, monthly_limit: Decimal | None) -> None:
    """Find or make the vault, and ask for the keys that it lacks."""
    from resolver.config.edits import ConfigEdits

    project = current_project()
    say_in = Speaker(language or read_config(project)["language"])
    refuse_project_variables(project, say_in)
    require_consent("init", say_in)
    edits = ConfigEdits(project, "user")
    for key, value in (("language", language), ("monthly_limit_krw", monthly_limit)):
        if value is not None:
            edits.set(("delegate", key), as_number(value) if isinstance(value, Decimal) else value)
    if vault:
        edits.set(("delegate", "vault"), os.path.abspath(os.path.expanduser(vault)))
    edits.save()
    account = Account(project)
    if not vault and (adopted := _offer_nearest_vault(account)):
        edits.set(("delegate", "vault"), str(adopted.root))
        edits.save()
        account = Account(project)
    if vault and os.environ.get("DELEGATE_VAULT"):
        say(account.say(messages.VAULT_OVERRULED, path=account.vault.root), err=True)
    create_key_file(account.vault.keys)
    prepare_folder(account.vault.ledger.parent)
    for vendor, (variable, *_) in VARIABLES.items():
        is_wanted = is_interactive() and not account.keys.find(vendor)
        if is_wanted and (
            key := click.prompt(account.say(messages.ASK_KEY, variable=variable), "", True, show_default=False)
        ):
            save_key(account.vault.keys, vendor, key)
    say(account.say(messages.VAULT_READY, path=account.vault.root, limit=Decimal(account.config["monthly_limit_krw"])))
    _show_keys(Account(project))


def _offer_nearest_vault(account: Account) -> Vault | None:
    """Only a person may adopt one: it could have come with a cloned repository."""
    nearest = Vault.nearest(Path.cwd())
    if not nearest or nearest == account.vault or os.environ.get("DELEGATE_VAULT"):
        return None
    if is_interactive():
        is_first = not account.vault.keys.exists()
        return (
            nearest if click.confirm(account.say(messages.OFFER_VAULT, path=nearest.root), default=is_first) else None
        )
    say(
        account.say(
            messages.FOUND_VAULT,
            path=nearest.root,
            command=shlex.join(["delegate", "init", "--vault", str(nearest.root)]),
        )
    )
    return None


@click.command()
@json_option
def models(as_json: bool) -> None:
    """List the routes, prices, retirement dates and keys present."""
    account = Account(current_project())
    routes, listed, rows = account.config["routes"], [], []
    for name, model in routes["models"].items():
        rates, vendor = account.costs.rates(name), model["vendor"]
        prices = [as_number(rate) for rate in rates.tiers[0][:2]] if rates else [None, None]
        phrases = [vendor] * (routes["vendors"][vendor]["default"] == name) + model["names"]
        phrases += [f"{vendor} {variant}" for variant in model["variants"]]
        listed.append({"model": name, **model, "input_usd_mtok": prices[0], "output_usd_mtok": prices[1]})
        rows.append([name, ", ".join(phrases[:2]), *("?" if price is None else str(price) for price in prices)])
    if as_json:
        say_json({"models": listed, "keys": {vendor: bool(account.keys.find(vendor)) for vendor in VARIABLES}})
        return
    say_table(account.say(messages.MODELS_COLUMNS).split("|"), rows, text_columns=2)
    say()
    ending = [
        [name, model["retires"], model["successor"]] for name, model in routes["models"].items() if model["retires"]
    ]
    say_table(account.say(messages.RETIREMENT_COLUMNS).split("|"), ending, text_columns=3)
    say()
    _show_keys(account)


def _show_keys(account: Account) -> None:
    for vendor, (variable, *_) in VARIABLES.items():
        say(
            account.say(
                messages.KEY_PRESENT if account.keys.find(vendor) else messages.KEY_ABSENT,
                variable=variable,
                path=account.vault.keys,
            )
        )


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
    say(
        "\n".join(f"{found['vendor']} {found['model']}" for found in routing["routes"])
        or account.say(messages.NO_ROUTE)
    )
    if routing["role"]:
        say(f"ROLE: {routing['role']}")


COMMANDS = (init, models, route)
