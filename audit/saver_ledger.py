"""Record what the saver spent and saved in all sessions, in one append-only JSON Lines file that names no session."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from audit.journal import state_folder
from audit.pricing.price_list import Picodollars
from common.files import reading
from common.jsonl import append_line
from common.lines import lines
from common.state_files import digest

SESSIONS_OF_MISSES = 2  # pings stay off after this many sessions with misses
_TRIAL_PERIOD = timedelta(days=7)

SaverEntryKind = Literal["ping", "rewrite_avoided", "miss", "compaction", "compaction_estimate", "turned_on", "warned"]
Feature = Literal["keep_warm", "compaction"]


class SaverEntry(Struct, frozen=True, omit_defaults=True):
    v: Literal[1]
    time: Annotated[datetime, Meta(tz=True)]
    kind: SaverEntryKind
    key: str  # an entry that is written twice counts once
    cost: Picodollars = 0
    saving: Picodollars = 0


class Totals(NamedTuple):
    pings: int
    ping_cost: Picodollars
    rewrites_avoided: int
    ping_saving: Picodollars  # counted, and net of all pings
    compactions: int
    compaction_cost: Picodollars
    compaction_saving: Picodollars  # estimated, and net of the summaries


def ledger_path() -> str:
    return os.path.join(state_folder("saver"), "ledger.jsonl")


def record(kind: SaverEntryKind, key: str, *, cost: Picodollars = 0, saving: Picodollars = 0) -> None:
    """Append an entry. May raise OSError."""
    entry = SaverEntry(1, datetime.now(UTC).replace(microsecond=0), kind, key, cost, saving)
    os.makedirs(os.path.dirname(ledger_path()), 0o700, exist_ok=True)
    append_line(ledger_path(), msgspec.json.encode(entry).decode())


def record_miss(session_id: str) -> None:
    record("miss", digest(session_id))


def record_turning_on() -> None:
    """Forget the misses, and start another week after which a loss is reported."""
    record("turned_on", os.urandom(8).hex())


def totals(entries: Iterable[SaverEntry]) -> Totals:
    unique = {(entry.kind, entry.key): entry for entry in entries}.values()
    pings, rewrites, compactions, estimates = (
        [entry for entry in unique if entry.kind == kind]
        for kind in ("ping", "rewrite_avoided", "compaction", "compaction_estimate")
    )
    ping_cost, compaction_cost = (sum(entry.cost for entry in each) for each in (pings, compactions))
    return Totals(
        pings=len(pings),
        ping_cost=ping_cost,
        rewrites_avoided=len(rewrites),
        ping_saving=sum(entry.saving for entry in rewrites) - ping_cost,
        compactions=len(compactions),
        compaction_cost=compaction_cost,
        compaction_saving=sum(entry.saving for entry in estimates) - compaction_cost,
    )


class SaverLedger:
    """A snapshot of the saver's ledger, taken when this object is created."""

    def __init__(self) -> None:
        self.entries = list(_read())
        start = max((place for place, entry in enumerate(self.entries) if entry.kind == "turned_on"), default=0)
        self._since_turned_on = self.entries[start:]

    @property
    def pings_are_suspended(self) -> bool:
        return len(self._keys("miss")) >= SESSIONS_OF_MISSES

    def unreported_losses(self) -> dict[Feature, Picodollars]:
        """Return the loss of each feature that has been active for a week, unless the user has been told of it."""
        recent, week_ago = totals(self._since_turned_on), datetime.now(UTC) - _TRIAL_PERIOD
        week_old = {entry.kind for entry in self._since_turned_on if entry.time <= week_ago}
        savings: dict[Feature, Picodollars] = {
            "keep_warm": recent.ping_saving if "ping" in week_old else 0,
            "compaction": recent.compaction_saving if "compaction" in week_old else 0,
        }
        warned = self._keys("warned")
        return {feature: -saving for feature, saving in savings.items() if saving < 0 and feature not in warned}

    def _keys(self, kind: SaverEntryKind) -> set[str]:
        return {entry.key for entry in self._since_turned_on if entry.kind == kind}


def _read() -> Iterator[SaverEntry]:
    decode = msgspec.json.Decoder(SaverEntry).decode
    with suppress(OSError), reading(ledger_path()) as file:
        for line in lines(file):
            with suppress(ValueError, RecursionError):  # torn, or of a later format
                yield decode(line)
