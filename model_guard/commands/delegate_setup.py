"""`delegate init`, `models` and `route`: what can be called, and with which keys."""

import os
import shlex
from decimal import Decimal
from pathlib import Path

import click

from claude_code.project import current_project
from delegate.budget import as_number
from delegate.config import LANGUAGES
from delegate.desk import Desk
from delegate.keys import VARIABLES, create_key_file, save_key
from delegate.routing.router import route as route_prompt
from delegate.vault import Vault, prepare_folder
from model_guard.commands.base import json_option
from model_guard.commands.delegate_books import won
from model_guard.terminal import is_interactive, say, say_json, say_table


@click.command()
@click.option("--vault", type=click.Path(file_okay=False), help="The folder for keys, ledger and answers.")
@click.option("--language", type=click.Choice(LANGUAGES, case_sensitive=False), help="Of answers and messages.")
@click.option("--monthly-limit", type=won, metavar="KRW", help="The budget for a calendar month.")
def init(vault: str | None, language: str | None, monthly_limit: Decimal | None) -> None:
    """Find or make the vault, and ask for the keys that it lacks."""
    from resolver.config.edits import ConfigEdits

    project = current_project()
    edits = ConfigEdits(project, "user")
    for key, value in (("language", language), ("monthly_limit_krw", monthly_limit)):
        if value is not None:
            edits.set(("delegate", key), as_number(value) if isinstance(value, Decimal) else value)
    if vault:
        edits.set(("delegate", "vault"), os.path.abspath(os.path.expanduser(vault)))
    edits.save()
    desk = Desk(project)
    if not vault and (adopted := _offer_nearest_vault(desk)):
        edits.set(("delegate", "vault"), str(adopted.root))
        edits.save()
        desk = Desk(project)
    if vault and os.environ.get("DELEGATE_VAULT"):
        say(desk.say("vault_overruled", path=desk.vault.root), err=True)
    create_key_file(desk.vault.keys)
    prepare_folder(desk.vault.ledger.parent)
    for vendor, (variable, *_) in VARIABLES.items():
        is_wanted = is_interactive() and not desk.keys.find(vendor)
        if is_wanted and (key := click.prompt(desk.say("ask_key", variable=variable), "", True, show_default=False)):
            save_key(desk.vault.keys, vendor, key)
    say(desk.say("vault_ready", path=desk.vault.root, limit=Decimal(desk.config["monthly_limit_krw"])))
    _show_keys(Desk(project))


def _offer_nearest_vault(desk: Desk) -> Vault | None:
    """Only a person may adopt one: it could have come with a cloned repository."""
    nearest = Vault.nearest(Path.cwd())
    if not nearest or nearest == desk.vault or os.environ.get("DELEGATE_VAULT"):
        return None
    if is_interactive():
        is_first = not desk.vault.keys.exists()
        return nearest if click.confirm(desk.say("offer_vault", path=nearest.root), default=is_first) else None
    say(
        desk.say(
            "found_vault", path=nearest.root, command=shlex.join(["delegate", "init", "--vault", str(nearest.root)])
        )
    )
    return None


@click.command()
@json_option
def models(as_json: bool) -> None:
    """List the routes, prices, retirement dates and keys present."""
    desk = Desk(current_project())
    routes, listed, rows = desk.config["routes"], [], []
    for name, model in routes["models"].items():
        rates, vendor = desk.costs.rates(name), model["vendor"]
        prices = [as_number(rate) for rate in rates.tiers[0][:2]] if rates else [None, None]
        phrases = [vendor] * (routes["vendors"][vendor]["default"] == name) + model["names"]
        phrases += [f"{vendor} {variant}" for variant in model["variants"]]
        listed.append({"model": name, **model, "input_usd_mtok": prices[0], "output_usd_mtok": prices[1]})
        rows.append([name, ", ".join(phrases[:2]), *("?" if price is None else str(price) for price in prices)])
    if as_json:
        say_json({"models": listed, "keys": {vendor: bool(desk.keys.find(vendor)) for vendor in VARIABLES}})
        return
    say_table(desk.say("models_columns").split("|"), rows, text_columns=2)
    say()
    ending = [
        [name, model["retires"], model["successor"]] for name, model in routes["models"].items() if model["retires"]
    ]
    say_table(desk.say("retirement_columns").split("|"), ending, text_columns=3)
    say()
    _show_keys(desk)


def _show_keys(desk: Desk) -> None:
    for vendor, (variable, *_) in VARIABLES.items():
        say(
            desk.say("key_present" if desk.keys.find(vendor) else "key_absent", variable=variable, path=desk.vault.keys)
        )


@click.command()
@click.argument("text")
@json_option
def route(text: str, as_json: bool) -> None:
    """Say which model, if any, TEXT asks to delegate to."""
    desk = Desk(current_project())
    routing = route_prompt(text, desk.config["routes"])
    if as_json:
        say_json(routing)
        return
    say("\n".join(f"{found['vendor']} {found['model']}" for found in routing["routes"]) or desk.say("no_route"))
    if routing["role"]:
        say(f"ROLE: {routing['role']}")


COMMANDS = (init, models, route)
