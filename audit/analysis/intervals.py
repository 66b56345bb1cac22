"""95% intervals that stay valid however often people look at them. docs/reference/trials.md has the method.

They are asymptotic confidence sequences: Waudby-Smith and others, "Time-uniform central limit theory" (2024).
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

ALPHA = 0.05
TYPICAL_SPREAD = 1.0  # of public runs of real tasks: from 0.3 to 1.5
RUNS_TO_SHOW_A_SPREAD = 15
SMALLEST_DIFFERENCE = 0.1  # no estimate of the runs needed chases a smaller one

_TIGHTEST_AT_RUNS = 200
_WIDE_SPREAD = 1.25
_TAIL_ALLOWANCE = 6
_MOST_RUNS = 10_000_000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(slots=True)
class Costs:
    """Some runs' costs, as the sums that an interval needs."""

    runs: int = 0
    total: float = 0
    squares: float = 0

    @classmethod
    def of(cls, costs: Iterable[float]) -> Costs:
        found = cls()
        for cost in costs:
            found.add(cost)
        return found

    def add(self, cost: float) -> None:
        self.runs += 1
        self.total += cost
        self.squares += cost * cost

    @property
    def mean(self) -> float:
        return self.total / self.runs

    @property
    def spread(self) -> float:
        """The standard deviation as a share of the mean."""
        if self.runs < 2 or not self.total:
            return 0
        variance = (self.squares - self.total * self.mean) / (self.runs - 1)
        return math.sqrt(max(variance, 0)) / self.mean


def reach(runs: float) -> float:
    """How many standard errors an interval spans on each side. For one look alone it would be 1.96."""
    surprise = -2 * math.log(ALPHA)
    progress = runs * (surprise + math.log(surprise + 1)) / _TIGHTEST_AT_RUNS
    return math.sqrt(2 * (progress + 1) / progress * math.log(math.sqrt(progress + 1) / ALPHA))


def cost_ratio(after: Costs, before: Costs) -> Interval | None:
    """Of the mean cost of a run, since a bill is a sum. None until each side has cost something."""
    if after.total <= 0 or before.total <= 0:
        return None
    ratio = after.mean / before.mean
    factor = math.exp(_margin((after.runs, after.spread), (before.runs, before.spread)))
    return Interval(ratio, ratio / factor, ratio * factor)


def narrowed(earlier: Interval | None, latest: Interval | None) -> Interval | None:
    """All looks hold together, so an earlier bound stands, unless the estimate has since passed it.

    Otherwise most verdicts would be withdrawn within a few runs, since each comes at the very edge.
    """
    if earlier is None or latest is None or not earlier.low <= latest.estimate <= earlier.high:
        return latest
    return Interval(latest.estimate, max(earlier.low, latest.low), min(earlier.high, latest.high))


def rate_gap(hits: int, runs: int, other_hits: int, other_runs: int) -> Interval | None:
    """One rate less the other, by Newcombe's method, which holds for rates near zero too."""
    if not runs or not other_runs:
        return None
    errors = reach(runs + other_runs)
    other = _rate(other_hits, other_runs, errors)
    return total([_rate(hits, runs, errors), Interval(-other.estimate, -other.high, -other.low)])


def total(parts: Sequence[Interval]) -> Interval:
    """Of independent parts, whose errors partly cancel."""
    estimate = sum(part.estimate for part in parts)
    below = math.hypot(*(part.estimate - part.low for part in parts))
    above = math.hypot(*(part.high - part.estimate for part in parts))
    return Interval(estimate, estimate - below, estimate + above)


def runs_to_show(ratio: float, spread: float, share: float = 0.5) -> int:
    """The runs in all after which a true ratio is as likely as not to be told from 1. `share` of them are one side."""

    def is_shown(runs: int) -> bool:
        return _margin((runs * share, spread), (runs * (1 - share), spread)) < _size(ratio)

    return bisect_left(range(_MOST_RUNS), True, lo=2, key=is_shown)


def more_runs_needed(after: Costs, before: Costs, *, is_before_over: bool = False) -> int | None:
    """To show the difference seen so far, and 0 if it is known to be small. None if no number would do."""
    ratio = cost_ratio(after, before)
    if ratio is None:
        return None

    def is_shown(more: int) -> bool:
        more_before = 0 if is_before_over else more * before.runs / (after.runs + before.runs)
        sides = (after.runs + more - more_before, after.spread), (before.runs + more_before, before.spread)
        return _margin(*sides) < _size(ratio.estimate)

    # With one side fixed, the interval narrows only for a while. So the search goes up in steps, and cannot bisect.
    steps = (math.ceil(1.1**power) for power in range(math.ceil(math.log(_MOST_RUNS, 1.1))))
    return next(filter(is_shown, (0, *steps)), None)


def _size(ratio: float) -> float:
    return max(abs(math.log(ratio)), -math.log(1 - SMALLEST_DIFFERENCE))


def _margin(one: tuple[float, float], other: tuple[float, float]) -> float:
    """Around the logarithm of a ratio, from the runs and the spread of each side."""
    runs = one[0] + other[0]
    pooled = math.sqrt((one[0] * one[1] ** 2 + other[0] * other[1] ** 2) / runs)
    # A side that has not met its dear runs yet looks both cheap and steady, so it borrows the other's spread.
    variance = sum(_variance_of_mean(count, max(spread, pooled)) for count, spread in (one, other))
    return reach(runs) * math.sqrt(variance)


def _variance_of_mean(runs: float, spread: float) -> float:
    """Few runs understate their spread, and the more so the longer its tail."""
    unseen = max(0, 1 - runs / RUNS_TO_SHOW_A_SPREAD) * max(0, _WIDE_SPREAD**2 - spread**2)
    return (spread**2 * (1 + _TAIL_ALLOWANCE * spread / runs) + unseen) / runs


def _rate(hits: int, runs: int, errors: float) -> Interval:
    """Wilson's interval."""
    padded = runs + errors**2
    middle = (hits + errors**2 / 2) / padded
    margin = errors * math.sqrt(hits * (runs - hits) / runs + errors**2 / 4) / padded
    return Interval(hits / runs, middle - margin, middle + margin)
