"""The user's account for delegation: their config, vault, keys, ledger and prices."""

from __future__ import annotations

from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from audit.prices import load_prices
from common.errors import UserError
from delegate import messages
from delegate.config import load_config
from delegate.costs import Costs
from delegate.errors import NotSent
from delegate.keys import Keys
from delegate.language import Speaker
from delegate.ledger import Ledger
from delegate.vault import Vault

if TYPE_CHECKING:
    from claude_code.project import Project


class Account:
    def __init__(self, project: Project) -> None:
        self.config = load_config(project)
        self.say = Speaker(self.config["language"])
        if self.config["faults"]:
            raise NotSent(self.say(messages.BAD_CONFIG, fault="\n".join(self.config["faults"])))
        self.vault = Vault.of(self.config)
        self.ledger = Ledger(self.vault, Decimal(self.config["monthly_limit_krw"]), self.say)

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.vault.keys, self.say, from_environment=self.config["keys_from_environment"])

    @cached_property
    def costs(self) -> Costs:
        try:
            return Costs(load_prices(str(self.vault.prices)), Decimal(self.config["usd_krw"]))
        except UserError as error:
            raise NotSent(self.say(messages.BAD_PRICES, fault=error)) from None
        except OSError as error:
            raise NotSent(self.say(messages.UNREADABLE, path=self.vault.prices, reason=error.strerror)) from None
