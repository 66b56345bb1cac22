"""A mission with its terms, and the checks that it passes before anything is sent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from delegate import messages
from delegate.account import Account
from delegate.errors import NotSent
from delegate.mission.exposure import exposures
from delegate.mission.packet import MAX_MEDIA_BYTES, MAX_TEXT_BYTES, Mission, NamedText
from delegate.mission.threads import Thread
from delegate.money.costs import worst_case_usd
from delegate.providers import Addressee
from delegate.turns import Effort, Turn

if TYPE_CHECKING:
    from delegate.session import Agreement

_RETIREMENT_WARNING = timedelta(days=120)


@dataclass(frozen=True)
class Delegation:
    account: Account
    mission: Mission
    threads: dict[Addressee, Thread]  # whom it goes to, each with what went before
    stores: Sequence[str]  # the stores of credentials that were named by themselves
    max_output_tokens: int
    effort: Effort | None
    timeout_seconds: float
    agreement: Agreement
    was_not_asked: bool  # a `--confirm` was passed, but the person never heard of it
    notices: Sequence[str]
    command_for: Callable[[Addressee], str]  # the command that sends the same mission to that one alone

    def turns(self, thread: Thread, model: str) -> list[Turn]:
        packet = self.mission.packet(model, self.account.say.language)
        return [*thread.turns, Turn("user", packet, self.mission.media)]

    def file_names(self, thread: Thread) -> list[str]:
        return list(dict.fromkeys((*self.mission.file_names(), *thread.file_names)))

    def worst_case_usd(self, thread: Thread, addressee: Addressee) -> Decimal:
        """At the dearer of the hours in which it may start."""
        turns, now = self.turns(thread, addressee.model), datetime.now(UTC)
        moments = (now, now + timedelta(seconds=self.timeout_seconds))
        rates = {self.account.rates(*addressee, moment=moment) for moment in moments}
        return max(worst_case_usd(turns, addressee.model, self.max_output_tokens, each) for each in rates)

    @cached_property
    def worst_case_krw(self) -> Decimal:
        """Of all its addressees together."""
        usd = (self.worst_case_usd(thread, addressee) for addressee, thread in self.threads.items())
        return sum(usd, Decimal(0)) * self.account.costs.usd_krw

    @cached_property
    def exposures(self) -> dict[str, str]:
        """An earlier answer is no part of this: it goes back only to its author, and often has an example password."""
        return exposures(self._parts(roles=("user",)), self.stores, self.account.say)

    def check_content(self) -> None:
        """Refuses what no consent can let through."""
        say = self.account.say
        mission = self.mission
        if mission.is_packet and mission != Mission(mission.task, media=mission.media, task_file=mission.task_file):
            raise NotSent(say(messages.ALREADY_PACKET))
        raw_media = []
        for (vendor, model), thread in self.threads.items():
            turns = self.turns(thread, model)
            self._check_size(turns)
            for media in (media for turn in turns for media in turn.media):
                if media.kind not in self.account.providers[vendor].takes:
                    raise NotSent(say(messages.NOT_TAKEN, vendor=vendor, path=media.name, kind=media.kind))
                raw_media.append(NamedText(media.name, media.data.decode("latin-1")))
        files = (file for part in (*self._parts(roles=("user", "assistant")), *raw_media) for file in part.by_file())
        offsets = ((file, self.account.keys.offset_in(file.text)) for file in files)
        if places := dict.fromkeys(file.place(offset) for file, offset in offsets if offset is not None):
            raise NotSent(say(messages.KEY_IN_PACKET, place=", ".join(places)))

    def warnings(self, thread: Thread, addressee: Addressee) -> list[str]:
        vendor, model = addressee
        account, say = self.account, self.account.say
        models = account.config["routes"]["models"]
        warnings = [*self.notices, *thread.notices]
        if self.exposures:
            warnings.append(say(messages.HOLDS_CREDENTIAL, places=", ".join(self.exposures.values())))
        if (known := account.known_model(vendor, model)) and known["retires"]:
            time_left = date.fromisoformat(known["retires"]) - datetime.now().astimezone().date()
            if time_left < _RETIREMENT_WARNING:
                message = messages.RETIRING if time_left.days > 0 else messages.RETIRED
                warnings.append(say(message, model=model, date=known["retires"]))
        for name, guess in account.costs.misspelt_models([*models, model]).items():
            warnings.append(say(messages.MISSPELT_PRICE, name=name, guess=guess, path=account.vault.prices))
        return warnings

    def _parts(self, roles: Sequence[str]) -> list[NamedText]:
        """The mission's text, and that of the earlier turns in those roles."""
        earlier = {turn: thread for thread in self.threads.values() for turn in thread.turns if turn.role in roles}
        texts = (NamedText(f"--continue {thread.last_id}", turn.text) for turn, thread in earlier.items())
        media = (*self.mission.media, *(media for turn in earlier for media in turn.media))
        return [*self.mission.parts(), *(NamedText(pdf.name, pdf.text) for pdf in media), *texts]

    def _check_size(self, turns: Sequence[Turn]) -> None:
        say = self.account.say
        try:
            text_bytes = sum(len(turn.text.encode()) for turn in turns)
        except UnicodeEncodeError:  # bytes of another encoding, in an argument
            raise NotSent(say(messages.NOT_UTF8, path="--mission")) from None
        if text_bytes > MAX_TEXT_BYTES:
            raise NotSent(say(messages.LONG_THREAD if len(turns) > 1 else messages.TOO_MUCH_TEXT))
        if sum(len(media.data) for turn in turns for media in turn.media) > MAX_MEDIA_BYTES:
            raise NotSent(say(messages.TOO_MUCH_MEDIA))
