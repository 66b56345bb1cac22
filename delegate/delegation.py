"""A mission with its terms, and the checks that it passes before anything is sent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from delegate import messages
from delegate.environment import with_sandbox_advice
from delegate.errors import NeedsConsent, NotSent
from delegate.keys import credential_in
from delegate.packet import MAX_BYTES, Mission
from delegate.providers.transport import MODEL_ID
from delegate.schema import VENDORS, guess_vendor

if TYPE_CHECKING:
    from delegate.account import Account
    from delegate.config import Routes
    from delegate.session import Consent

CONSENTS = ("parallel", "budget", "secrets")

_RETIREMENT_WARNING = timedelta(days=120)


@dataclass(frozen=True)
class Delegation:
    account: Account
    mission: Mission
    models: dict[str, str]  # by vendor
    max_output_tokens: int
    timeout_seconds: float
    consents: Collection[Consent]
    was_not_asked: bool  # a `--confirm` was passed, but the person never heard of it
    command_for: Callable[[str], str]  # the command that sends the same mission to a given vendor

    def packet(self, model: str) -> str:
        return self.mission.packet(model, self.account.say.language)

    def worst_case_usd(self, model: str) -> Decimal:
        return self.account.costs.worst_case_usd(model, self.packet(model), self.max_output_tokens)

    def check_packets(self) -> None:
        say, mission = self.account.say, self.mission
        if mission.is_packet and mission != Mission(mission.task):
            raise NotSent(say(messages.ALREADY_PACKET))
        for packet in map(self.packet, self.models.values()):
            try:
                size = len(packet.encode())
            except UnicodeEncodeError:  # bytes of another encoding, in an argument
                raise NotSent(say(messages.NOT_TEXT, path="--mission")) from None
            if size > MAX_BYTES:
                raise NotSent(say(messages.TOO_LARGE))
            if self.account.keys.appear_in(packet):
                raise NotSent(say(messages.KEY_IN_PACKET))

    def check_consents(self) -> None:
        """All that are missing at once, since each costs the person a question."""
        say, missing = self.account.say, []
        if "secrets" not in self.consents and (kind := credential_in(self.packet("-"))):
            missing.append(say(messages.CONFIRM_SECRETS, kind=kind))
        krw = sum(map(self.worst_case_usd, self.models.values()), Decimal(0)) * self.account.costs.usd_krw
        if len(self.models) > 1 and "parallel" not in self.consents:
            missing.append(say(messages.CONFIRM_PARALLEL, krw=krw))
        if "budget" not in self.consents:
            missing += filter(None, [self.account.ledger.objection_to(krw)])
        if missing and self.was_not_asked:
            missing.append(with_sandbox_advice(say(messages.NOT_ASKED), say))
        if missing:
            raise NeedsConsent("\n".join(missing))

    def warnings(self, model: str) -> list[str]:
        say, known, found = self.account.say, self.account.config["routes"]["models"].get(model), []
        if known and known["retires"]:
            time_left = date.fromisoformat(known["retires"]) - datetime.now().astimezone().date()
            if time_left < _RETIREMENT_WARNING:
                found.append(
                    say(
                        messages.RETIRING if time_left.days > 0 else messages.RETIRED,
                        model=model,
                        date=known["retires"],
                    )
                )
        if not self.account.costs.rates(model):
            found.append(say(messages.UNPRICED, model=model, path=self.account.vault.prices))
        return found


def vendors_named(option: str | None) -> tuple[str, ...]:
    return tuple(vendor for vendor in VENDORS if option in (vendor, "both"))


def choose_models(account: Account, vendor: str | None, models: Sequence[str]) -> dict[str, str]:
    """The vendor defaults to the model's. A model that belongs to neither goes where `--vendor` says."""
    routes, chosen = account.config["routes"], {}
    vendors = vendors_named(vendor)
    for typed in models:
        if account.keys.appear_in(typed):
            raise NotSent(account.say(messages.KEY_IN_PACKET))
        owner, model = _identify(typed.strip(), vendors, routes)
        vendors = vendors or (owner,)
        if owner not in vendors or owner in chosen or not MODEL_ID.fullmatch(model):
            raise NotSent(account.say(messages.WRONG_MODEL, model=typed, vendor=", ".join(vendors)))
        chosen[owner] = model
    return {name: chosen.get(name, routes["vendors"][name]["default"]) for name in vendors or ("gpt",)}


def _identify(typed: str, vendors: Sequence[str], routes: Routes) -> tuple[str, str]:
    """The vendor and ID of a model given by its ID, by a word such as `mini`, or by its vendor's name."""
    word = typed.lower().removeprefix("models/")
    if word in routes["vendors"]:
        return word, routes["vendors"][word]["default"]
    for name, model in routes["models"].items():
        if word == name or (word in model["variants"] + model["names"] and model["vendor"] in (vendors or VENDORS)):
            return model["vendor"], name
    return (guess_vendor(word), word) if guess_vendor(word) else (vendors[0] if vendors else "gpt", typed)
