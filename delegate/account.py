"""The user's account for delegation: their config, vault, keys, ledger and prices."""

from __future__ import annotations

from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from audit.prices import load_prices
from common.errors import UserError
from delegate import messages
from delegate.config import read_config
from delegate.costs import Costs
from delegate.environment import refuse_project_variables
from delegate.errors import NotSent
from delegate.keys import Keys
from delegate.language import Speaker
from delegate.ledger import Ledger
from delegate.session import current_session
from delegate.vault import DEFAULT_VAULT, Vault

if TYPE_CHECKING:
    from claude_code.project import Project


class Account:
    def __init__(self, project: Project) -> None:
        self.config = read_config(project)
        self.say = Speaker(self.config["language"])
        refuse_project_variables(project, self.say)
        if self.config["faults"]:
            raise NotSent(self.say(messages.BAD_CONFIG, fault="\n".join(self.config["faults"])))
        self.vault = Vault.of(self.config)
        self.ledger = Ledger(self.vault, Decimal(self.config["monthly_limit_krw"]), self.say)

    def check_can_send(self) -> None:
        """Beyond what reading the ledger takes: delegation is on, and a call would count against the right budget."""
        if faults := self.config["project_faults"]:
            raise NotSent(self.say(messages.BAD_CONFIG, fault="\n".join(faults)))
        if not self.config["enabled"]:
            raise NotSent(self.say(messages.DISABLED))
        configured = Vault.at(self.config["vault"])
        if self.vault == configured != Vault.at(DEFAULT_VAULT) and not configured.root.is_dir():
            raise NotSent(self.say(messages.NO_VAULT, path=configured.root))
        if current_session() and (owner := self.vault.key_owner(configured)):
            raise NotSent(self.say(messages.BORROWED_KEYS, vault=self.vault.root, owner=owner.root))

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
