"""Everything that the config stands for, opened on first use."""

from __future__ import annotations

from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from audit.prices import load_prices
from common.errors import UserError
from delegate.config import load_config
from delegate.costs import Costs
from delegate.keys import Keys
from delegate.ledger import Ledger
from delegate.messages import Messages, NotSent
from delegate.vault import Vault

if TYPE_CHECKING:
    from claude_code.project import Project


class Desk:
    def __init__(self, project: Project) -> None:
        self.config = load_config(project)
        self.say = Messages(self.config["language"])
        if self.config["faults"]:
            raise NotSent(self.say("bad_config", fault="\n".join(self.config["faults"])))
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
            raise NotSent(self.say("bad_prices", fault=error)) from None
        except OSError as error:
            raise NotSent(self.say("unreadable", path=self.vault.prices, reason=error.strerror)) from None
