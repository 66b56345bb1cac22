"""A mission with its terms, and the checks that it passes before anything is sent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from delegate import messages
from delegate.account import Account
from delegate.environment import with_sandbox_advice
from delegate.errors import NeedsConsent, NotSent
from delegate.mission.credentials import find_credential, place
from delegate.mission.packet import MAX_MEDIA_BYTES, MAX_TEXT_BYTES, Mission, NamedText
from delegate.mission.threads import Thread
from delegate.money.costs import worst_case_usd
from delegate.turns import Effort, Media, Turn

if TYPE_CHECKING:
    from delegate.session import Consent

_RETIREMENT_WARNING = timedelta(days=120)
_MOST_PLACES = 10


@dataclass(frozen=True)
class Delegation:
    account: Account
    mission: Mission
    thread: Thread
    models: dict[str, str]  # by vendor
    max_output_tokens: int
    effort: Effort | None
    timeout_seconds: float
    consents: Collection[Consent]
    was_not_asked: bool  # a `--confirm` was passed, but the person never heard of it
    notices: Sequence[str]
    command_for: Callable[[str], str]  # the command that sends the same mission to a given vendor

    @property
    def media(self) -> list[Media]:
        return [*(media for turn in self.thread.turns for media in turn.media), *self.mission.media]

    def turns(self, model: str) -> list[Turn]:
        packet = self.mission.packet(model, self.account.say.language)
        return [*self.thread.turns, Turn("user", packet, self.mission.media)]

    def worst_case_usd(self, vendor: str, model: str) -> Decimal:
        return worst_case_usd(self.turns(model), model, self.max_output_tokens, self.account.rates(vendor, model))

    def check_content(self) -> None:
        """Refuses what no consent can let through."""
        say = self.account.say
        mission = self.mission
        if mission.is_packet and mission != Mission(mission.task, media=mission.media):
            raise NotSent(say(messages.ALREADY_PACKET))
        for vendor, model in self.models.items():
            self._check_size(self.turns(model))
            for media in self.media:
                if media.kind not in self.account.providers[vendor].takes:
                    raise NotSent(say(messages.NOT_TAKEN, vendor=vendor, path=media.name, kind=media.kind))
        raw_media = (NamedText(media.name, media.data.decode("latin-1")) for media in self.media)
        for name, text in (*self._parts(self.thread.turns), *raw_media):
            if (offset := self.account.keys.offset_in(text)) is not None:
                raise NotSent(say(messages.KEY_IN_PACKET, place=place(name, text, offset)))

    def check_consents(self) -> None:
        """Names all that are missing at once, since each costs the person a question."""
        say = self.account.say
        missing = []
        if "secrets" not in self.consents and (places := self.credentials()):
            missing.append(say(messages.CONFIRM_SECRETS, places=places))
        usd = sum((self.worst_case_usd(vendor, model) for vendor, model in self.models.items()), Decimal(0))
        krw = usd * self.account.costs.usd_krw
        if len(self.models) > 1 and "parallel" not in self.consents:
            missing.append(say(messages.CONFIRM_PARALLEL, krw=krw))
        if "budget" not in self.consents and (objection := self.account.ledger.objection_to(krw)):
            missing.append(objection)
        if missing and self.was_not_asked:
            missing.append(with_sandbox_advice(say(messages.NOT_ASKED), say))
        if missing:
            raise NeedsConsent("\n".join(missing))

    def credentials(self) -> str:
        """The place and kind of what looks like a credential, once for each part that has any. Otherwise ""."""
        say = self.account.say
        places = []
        # An earlier answer goes back only to its author, and often has an example password that nobody can take out.
        for name, text in self._parts(turn for turn in self.thread.turns if turn.role == "user"):
            if found := find_credential(text):
                kind, offset = found
                places.append(f"{place(name, text, offset)} ({say.word(kind)})")
        return say.listing(places, _MOST_PLACES)

    def warnings(self, vendor: str, model: str) -> list[str]:
        account, say = self.account, self.account.say
        models = account.config["routes"]["models"]
        warnings = [*self.notices, *self.thread.notices]
        if (known := account.known_model(vendor, model)) and known["retires"]:
            time_left = date.fromisoformat(known["retires"]) - datetime.now().astimezone().date()
            if time_left < _RETIREMENT_WARNING:
                message = messages.RETIRING if time_left.days > 0 else messages.RETIRED
                warnings.append(say(message, model=model, date=known["retires"]))
        if not account.rates(vendor, model):
            warnings.append(say(messages.UNPRICED, model=model, path=account.vault.prices))
        for name, guess in account.costs.misspelt_models([*models, model]).items():
            warnings.append(say(messages.MISSPELT_PRICE, name=name, guess=guess, path=account.vault.prices))
        return warnings

    def _parts(self, earlier_turns: Iterable[Turn]) -> list[NamedText]:
        earlier = (NamedText(f"--continue {self.thread.last_id}", turn.text) for turn in earlier_turns)
        pdfs = (NamedText(media.name, media.text) for media in self.media)
        return [*self.mission.parts(), *pdfs, *earlier]

    def _check_size(self, turns: Sequence[Turn]) -> None:
        say = self.account.say
        try:
            text_bytes = sum(len(turn.text.encode()) for turn in turns)
        except UnicodeEncodeError:  # bytes of another encoding, in an argument
            raise NotSent(say(messages.NOT_UTF8, path="--mission")) from None
        if text_bytes > MAX_TEXT_BYTES:
            raise NotSent(say(messages.LONG_THREAD if self.thread.turns else messages.TOO_MUCH_TEXT))
        if sum(len(media.data) for media in self.media) > MAX_MEDIA_BYTES:
            raise NotSent(say(messages.TOO_MUCH_MEDIA))
