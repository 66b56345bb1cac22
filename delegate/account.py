"""Load the user's account for delegation: their config, vault, keys, ledger and prices."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from audit.pricing.own_prices import DEFAULT_VAULT
from audit.pricing.price_list import PriceList, Rates
from audit.pricing.user_file import read_price_file
from common.errors import UserError, system_reason
from common.i18n import localize, tr
from delegate import messages
from delegate.config import read_config
from delegate.environment import refuse_project_variables
from delegate.errors import NotSent
from delegate.money.budget import Spending, this_month
from delegate.money.costs import FREE, Costs
from delegate.money.ledger import Ledger
from delegate.providers import Provider
from delegate.session import has_the_clients_environment
from delegate.vault.keys import Keys
from delegate.vault.layout import Vault
from resolver.config.locations import user_config

if TYPE_CHECKING:
    from claude_code.project import Project
    from delegate.config import ModelRoute


class Account:
    def __init__(self, project: Project) -> None:
        self.project_name = _storable(project.name)
        self.project_path = _storable(project.main)
        self.config = read_config(project)
        refuse_project_variables(project)
        if self.config["errors"]:
            raise NotSent(tr(messages.BAD_CONFIG, errors=self.config["refusal"]))
        self.vault = Vault.of(self.config)
        self.providers = {name: Provider(**fields) for name, fields in self.config["providers"].items()}
        self.ledger = Ledger(self.vault, Decimal(self.config["monthly_limit_krw"]))

    def check_can_send(self) -> None:
        """Raise NotSent unless delegation is on and a call would count against the right budget."""
        if self.config["project_errors"]:
            raise NotSent(tr(messages.BAD_CONFIG, errors=self.config["refusal"]))
        if not self.config["enabled"]:
            raise NotSent(tr(messages.DISABLED))
        if misnamed := _misnamed_config():
            raise NotSent(
                tr(
                    "{found} is not read, so your limit is unknown. Make it a readable file named {path}.",
                    found=misnamed,
                    path=user_config(),
                )
            )
        configured = Vault.at(self.config["vault"])
        if self.vault == configured != Vault.at(DEFAULT_VAULT) and not configured.root.is_dir():
            raise NotSent(
                tr(
                    "The vault {path} does not exist. Check delegate.vault for a typo, or run `delegate init` to "
                    "start a new one.",
                    path=configured.root,
                )
            )
        if has_the_clients_environment() and (owner := self.vault.key_owner(configured)):
            raise NotSent(
                tr(
                    "Refused: the key file of {vault} belongs to the vault {owner}, whose ledger would not record "
                    "this call. Use that vault, or give this one its own key file.",
                    vault=self.vault.root,
                    owner=owner.root,
                )
            )

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.vault.keys, self.providers, from_environment=self.config["keys_from_environment"])

    @cached_property
    def costs(self) -> Costs:
        """Return the prices. Like the config, the user's own are read from their file, never from a cache."""
        try:
            own_prices = read_price_file(str(self.vault.prices)) if self.vault.prices.exists() else {}
        except UserError as error:
            raise NotSent(localize(error)) from None
        except OSError as error:
            raise NotSent(tr(messages.UNREADABLE, path=self.vault.prices, reason=system_reason(error))) from None
        return Costs(PriceList(own_prices), Decimal(self.config["usd_krw"]))

    def rates(self, vendor: str, *models: str, moment: datetime | None = None, service_tier: str = "") -> Rates | None:
        """Return the rates of the first model that has a price at that vendor, by default at the current time."""
        provider = self.providers.get(vendor)  # an old call's may have left the config
        if provider and provider.is_free:
            return FREE
        return self.costs.rates(models, provider.url if provider else "", moment or datetime.now(UTC), service_tier)

    def key_variables(self) -> dict[str, str]:
        """Return the usual variable of each provider that needs a key."""
        return {name: provider.key_variables[0] for name, provider in self.providers.items() if provider.key_variables}

    def known_model(self, vendor: str, model: str) -> ModelRoute | None:
        """Return the routes' entry for a model, unless it belongs to another vendor's model of the same name."""
        known = self.config["routes"]["models"].get(model)
        return known if known and known["vendor"] == vendor else None

    def spending_so_far(self) -> Spending | None:
        """Return this month's spending, or None if the ledger is unreadable, so that a paid answer is still printed."""
        try:
            return self.ledger.spending(this_month())
        except NotSent:
            return None


def _storable(path: str) -> str:
    """Escape a folder's name, which need not be valid UTF-8, so that it can be saved."""
    return path.encode(errors="backslashreplace").decode()


def _misnamed_config() -> str:
    """Return a broken link or a misnamed file in place of the user's missing config, or else ""."""
    path = user_config()
    near_misses = (path, f"{path.removesuffix('.yaml')}.yml", f"{path}.txt")
    return "" if os.path.exists(path) else next(filter(os.path.lexists, near_misses), "")
