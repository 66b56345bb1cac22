"""Choose the saver's settings for a history."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from math import inf

from msgspec import Struct

from audit.analysis.causes.baseline import Baseline
from audit.analysis.causes.explanation import MAIN
from audit.analysis.causes.replay import ReplaySettings
from audit.pricing.price_list import PER_USD, Picodollars
from claude_code.cost_settings import LIFETIMES
from resolver.policy_data import SaverSettings

LEAST_SHARE = 0.03  # as a share of the bill
PROPOSAL_DAYS = 30

_PINGS = (0, 1, 2, 4, 8, 16)
_USUAL_PINGS = 4
_COMPACT_AT = (0, 200_000, 150_000, 100_000)
_COMPACT_IDLE_AT = (0, 200_000, 100_000)
_LONGEST_WARMTH = 4 * 3600  # seconds. In a longer pause the machine probably sleeps, and sends no pings
_CLOSE_TO_THE_BEST = 0.97
_CENT = PER_USD // 100


class Plan(Struct, frozen=True):
    """Settings for the saver, and what they would have done."""

    settings: SaverSettings
    saving: Picodollars
    share: float  # as a share of the bill
    compactions: int  # while the user was away
    mid_task_compactions: int

    @property
    def compacts(self) -> bool:
        return bool(self.settings["compact_at"] or self.settings["compact_idle_at"])


class Proposal(Struct, frozen=True):
    best: Plan
    pings_alone: Plan | None  # None where they save nothing
    bill: Picodollars  # under the present settings
    cost_at_the_time: Picodollars
    mid_task_compactions_now: int
    one_hour_saving: Picodollars  # what the one-hour cache saves instead of pings, or 0 if it does worse than they do
    is_subscription: bool


def default_since() -> datetime:
    """Return the start of the period that a proposal is for, unless the user gives another."""
    midnight = datetime.now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight - timedelta(days=PROPOSAL_DAYS)


def propose(baseline: Baseline) -> Proposal | None:
    """Return None where the saver would take less than 3% off the bill, beyond what it already does."""
    chosen, pings_alone = choose(baseline)
    best, alone = _plan(baseline, chosen), _plan(baseline, pings_alone)
    if best.share < LEAST_SHARE or best.saving < _CENT:
        return None
    has_pings = bool(pings_alone.keep_warm) and alone.saving >= _CENT
    hourly = baseline.settings._replace(lifetime="1h")
    one_hour = baseline.saving(hourly, [MAIN])
    return Proposal(
        best=best,
        pings_alone=alone if has_pings else None,
        bill=baseline.bill,
        cost_at_the_time=baseline.cost_at_the_time,
        mid_task_compactions_now=baseline.outcome(MAIN, baseline.settings).mid_task_compactions,
        one_hour_saving=one_hour if has_pings and one_hour >= alone.saving * _CLOSE_TO_THE_BEST else 0,
        is_subscription=baseline.is_subscription,
    )


def choose(baseline: Baseline) -> tuple[ReplaySettings, ReplaySettings]:
    """Return the best settings, and the best without compaction.

    It varies one key at a time, which needs a fraction of the replays that all combinations would.
    """
    search = _Search(baseline)
    lifetime = max((LIFETIMES[each.lifetime] for each in baseline.conversations.get(MAIN, ())), default=0)
    pings = [count for count in _PINGS if count * lifetime <= _LONGEST_WARMTH] if baseline.may_ping else [0]
    off = baseline.settings._replace(keep_warm=0, compact_at=0, compact_idle_at=0)
    best = pings_alone = search.best_pings(off._replace(keep_warm=min(pings[-1], _USUAL_PINGS)), pings)
    if baseline.may_compact and MAIN in baseline.conversations:
        best = search.best_with(best._replace(compact_idle_at=size) for size in _COMPACT_IDLE_AT)
        best = search.best_with(best._replace(compact_at=size) for size in _COMPACT_AT)
        search.best_pings(best, pings)
    return search.gentlest(), pings_alone


class _Search:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._savings = {baseline.settings: 0}  # the saving of each candidate that may be proposed

    def best_with(self, candidates: Iterable[ReplaySettings]) -> ReplaySettings:
        """Return the candidate that saves most, or the earliest of several that do."""
        return max(candidates, key=self._score)

    def best_pings(self, settings: ReplaySettings, counts: list[int]) -> ReplaySettings:
        """Try fewer pings and then more, each way until a saving starts to fall, and return the best."""
        start = counts.index(settings.keep_warm)
        tried = [settings]
        for direction in (reversed(counts[:start]), counts[start + 1 :]):
            last = settings
            for count in direction:
                tried.append(settings._replace(keep_warm=count))
                if self._score(tried[-1]) < self._score(last) > 0:
                    break
                last = tried[-1]
        return self.best_with(sorted(tried, key=lambda each: each.keep_warm))

    def gentlest(self) -> ReplaySettings:
        """Return the candidate with the fewest compactions, of those that save about as much as the best."""
        enough = max(self._savings.values()) * _CLOSE_TO_THE_BEST
        close = [settings for settings, saving in self._savings.items() if saving >= enough]
        return min(close, key=lambda settings: (self._compactions(settings), -self._savings[settings]))

    def _score(self, settings: ReplaySettings) -> float:
        if settings not in self._savings and self._baseline.is_safe_on_the_plan(settings):
            self._savings[settings] = self._baseline.saving(settings)
        return self._savings.get(settings, -inf)

    def _compactions(self, settings: ReplaySettings) -> int:
        outcome = self._baseline.outcome(MAIN, settings)
        return outcome.compactions + outcome.mid_task_compactions


def _plan(baseline: Baseline, settings: ReplaySettings) -> Plan:
    saving, outcome = baseline.saving(settings), baseline.outcome(MAIN, settings)
    keys = SaverSettings(
        keep_warm=settings.keep_warm, compact_at=settings.compact_at, compact_idle_at=settings.compact_idle_at
    )
    return Plan(keys, saving, saving / (baseline.bill or 1), outcome.compactions, outcome.mid_task_compactions)
