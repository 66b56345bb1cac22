"""Combine a mission with its options, and check it before anything is sent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from common.i18n import N_, tr
from delegate import messages
from delegate.account import Account
from delegate.errors import NotSent
from delegate.mission.exposure import exposures
from delegate.mission.packet import MAX_MEDIA_BYTES, MAX_TEXT_BYTES, Mission, NamedText
from delegate.mission.threads import Thread
from delegate.money.costs import worst_case_usd
from delegate.providers import Recipient
from delegate.turns import Effort, ThreadMessage

if TYPE_CHECKING:
    from delegate.session import Agreement

_RETIREMENT_WARNING = timedelta(days=120)


@dataclass(frozen=True)
class Delegation:
    account: Account
    mission: Mission
    threads: dict[Recipient, Thread]  # whom it goes to, each with what went before
    stores: Sequence[str]  # the stores of credentials that were named by themselves
    max_output_tokens: int
    effort: Effort | None
    timeout_seconds: float
    agreement: Agreement
    was_not_asked: bool  # a `--confirm` was passed, but the user never heard of it
    notices: Sequence[str]
    command_for: Callable[[Recipient], str]  # the command that sends the same mission to that one alone

    def turns(self, thread: Thread, model: str) -> list[ThreadMessage]:
        packet = self.mission.packet(model, self.account.config["language"])
        return [*thread.turns, ThreadMessage("user", packet, self.mission.media)]

    def file_names(self, thread: Thread) -> list[str]:
        return list(dict.fromkeys((*self.mission.file_names(), *thread.file_names)))

    def worst_case_usd(self, thread: Thread, recipient: Recipient) -> Decimal:
        """Return the most that one model can cost, at the more expensive of the times when the call may start."""
        turns, now = self.turns(thread, recipient.model), datetime.now(UTC)
        moments = (now, now + timedelta(seconds=self.timeout_seconds))
        rates = {self.account.rates(*recipient, moment=moment) for moment in moments}
        return max(worst_case_usd(turns, recipient.model, self.max_output_tokens, each) for each in rates)

    @cached_property
    def worst_case_krw(self) -> Decimal:
        """Return the most that all the recipients can cost together."""
        usd = (self.worst_case_usd(thread, recipient) for recipient, thread in self.threads.items())
        return sum(usd, Decimal(0)) * self.account.costs.usd_krw

    @cached_property
    def exposures(self) -> dict[str, str]:
        """Return the credentials that would be sent. Earlier answers are skipped: they return only to their author."""
        return exposures(self._parts(roles=("user",)), self.stores)

    def check_content(self) -> None:
        """Raise NotSent for content that no consent can allow."""
        mission = self.mission
        if mission.is_packet and mission != Mission(mission.task, media=mission.media, task_file=mission.task_file):
            raise NotSent(
                tr(
                    "The mission is already a packet, which is sent unchanged. Remove --role, --context, --file, "
                    "--diff and --format, and put their content in the packet."
                )
            )
        raw_media = []
        for (vendor, model), thread in self.threads.items():
            turns = self.turns(thread, model)
            self._check_size(turns)
            for media in (media for turn in turns for media in turn.media):
                if media.kind not in self.account.providers[vendor].takes:
                    raise NotSent(
                        tr(
                            "{vendor} does not accept files like {path}. If its server does, add {kind} to "
                            "delegate.providers.{vendor}.takes.",
                            vendor=vendor,
                            path=media.name,
                            kind=media.kind,
                        )
                    )
                raw_media.append(NamedText(media.name, media.data.decode("latin-1")))
        files = (file for part in (*self._parts(roles=("user", "assistant")), *raw_media) for file in part.by_file())
        offsets = ((file, self.account.keys.offset_in(file.text)) for file in files)
        if places := dict.fromkeys(file.place(offset) for file, offset in offsets if offset is not None):
            raise NotSent(tr(messages.KEY_IN_PACKET, place=", ".join(places)))

    def warnings(self, thread: Thread, recipient: Recipient) -> list[str]:
        vendor, model = recipient
        account = self.account
        models = account.config["routes"]["models"]
        warnings = [*self.notices, *thread.notices]
        if self.exposures:
            warnings.append(
                tr(
                    "This contains what looks like a password or key: {places}",
                    places=", ".join(self.exposures.values()),
                )
            )
        if (known := account.known_model(vendor, model)) and known["retires"]:
            time_left = date.fromisoformat(known["retires"]) - datetime.now().astimezone().date()
            if time_left < _RETIREMENT_WARNING:
                message = (
                    N_("{model} will be retired on {date}.")
                    if time_left.days > 0
                    else N_("{model} was reportedly retired on {date}. Trying it anyway, as requested.")
                )
                warnings.append(tr(message, model=model, date=known["retires"]))
        for name, guess in account.costs.misspelt_models([*models, model]).items():
            warnings.append(
                tr(
                    "{path} has a price for the unknown model {name}. Did you mean {guess}?",
                    name=name,
                    guess=guess,
                    path=account.vault.prices,
                )
            )
        return warnings

    def _parts(self, roles: Sequence[str]) -> list[NamedText]:
        """Return the mission's text, and that of the earlier turns in those roles."""
        earlier = {turn: thread for thread in self.threads.values() for turn in thread.turns if turn.role in roles}
        texts = (NamedText(f"--continue {thread.last_id}", turn.text) for turn, thread in earlier.items())
        media = (*self.mission.media, *(media for turn in earlier for media in turn.media))
        return [*self.mission.parts(), *(NamedText(pdf.name, pdf.text) for pdf in media), *texts]

    def _check_size(self, turns: Sequence[ThreadMessage]) -> None:
        try:
            text_bytes = sum(len(turn.text.encode()) for turn in turns)
        except UnicodeEncodeError:  # bytes of another encoding, in an argument
            raise NotSent(tr(messages.NOT_UTF8, path="--mission")) from None
        if text_bytes > MAX_TEXT_BYTES:
            raise NotSent(tr(messages.LONG_THREAD if len(turns) > 1 else messages.TOO_MUCH_TEXT))
        if sum(len(media.data) for turn in turns for media in turn.media) > MAX_MEDIA_BYTES:
            raise NotSent(tr(messages.TOO_MUCH_MEDIA))
