"""Calculate 95% intervals that stay valid however often they are checked. docs/reference/trials.md has the method.

They are asymptotic confidence sequences: Waudby-Smith and others, "Time-uniform central limit theory" (2024).
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

ALPHA = 0.05
FEWEST_EFFECTIVE = 15  # costs on each side, below which a ratio has no bounds
SMALLEST_DIFFERENCE = 0.1  # no forecast looks for a smaller one

_TIGHTEST_AT = 200
_TAIL_ALLOWANCE = 12
_UNSEEN_COST = 3.75  # times the mean: room for one expensive turn that has not happened yet
_LARGEST_SAMPLE = 10_000_000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float  # infinite where the data cannot bound it

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high)


def figures_of(interval: Interval | None) -> list[float | None]:
    """Return the estimate and the bounds for JSON, with None for what is unknown or infinite."""
    return [round(figure, 6) if math.isfinite(figure) else None for figure in interval or (math.inf,) * 3]


class CostSample(Struct):
    """A sample of costs, as the sums that an interval needs."""

    count: int = 0
    total: float = 0
    squares: float = 0

    @classmethod
    def of(cls, costs: Iterable[float]) -> CostSample:
        found = cls()
        for cost in costs:
            found.add(cost)
        return found

    def add(self, cost: float) -> None:
        self.count += 1
        self.total += cost
        self.squares += cost * cost

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def effective_count(self) -> float:
        """Return how many equal costs would be as concentrated. It is near 1 if one cost is most of the total."""
        return self.total**2 / self.squares if self.squares else 0

    @property
    def spread(self) -> float:
        """Return the standard deviation as a share of the mean."""
        if self.count < 2 or not self.total:
            return 0
        return math.sqrt(max(self.count * self.squares / self.total**2 - 1, 0) * self.count / (self.count - 1))


@lru_cache(maxsize=4096)
def standard_errors(count: float) -> float:
    """Return how many standard errors an interval spans on each side. For a single look it would be 1.96."""
    surprise = -2 * math.log(ALPHA)
    progress = count * (surprise + math.log(surprise + 1)) / _TIGHTEST_AT
    return math.sqrt(2 * (progress + 1) / progress * math.log(math.sqrt(progress + 1) / ALPHA))


def cost_ratio(after: CostSample, before: CostSample, agents_share: float = 1) -> Interval | None:
    """Return the ratio of the means, or None until each side has cost something.

    `agents_share` is the part of these costs that is the tried agent's, which is where a runaway would come from.
    """
    if after.total <= 0 or before.total <= 0:
        return None
    ratio = after.total * before.count / (after.count * before.total)
    if min(after.effective_count, before.effective_count) < FEWEST_EFFECTIVE:
        return Interval(ratio, 0, math.inf)
    factor = math.exp(_margin(after.count, after.spread, before.count, before.spread, agents_share))
    return Interval(ratio, ratio / factor, ratio * factor)


def narrowed(earlier: Interval | None, latest: Interval | None) -> Interval | None:
    """Return the latest interval within the earlier one's bounds, unless new data has contradicted those.

    All looks are valid together. Without this, most verdicts would be withdrawn within a few turns.
    """
    if not (earlier and latest and latest.is_bounded and earlier.low <= latest.estimate <= earlier.high):
        return latest
    return Interval(latest.estimate, max(earlier.low, latest.low), min(earlier.high, latest.high))


def rate_gap(hits: int, count: int, other_hits: int, other_count: int) -> Interval | None:
    """Return one rate minus the other, by Newcombe's method, which works for rates near zero too."""
    if not count or not other_count:
        return None
    errors = standard_errors(count + other_count)
    (rate, low, high), (other, other_low, other_high) = (
        _rate(hits, count, errors),
        _rate(other_hits, other_count, errors),
    )
    gap = rate - other
    return Interval(
        gap, gap - math.hypot(rate - low, other_high - other), gap + math.hypot(high - rate, other - other_low)
    )


def total(parts: Sequence[Interval]) -> Interval:
    """Return the sum of independent parts, whose errors partly cancel."""
    estimate = sum(part.estimate for part in parts)
    below = math.hypot(*(part.estimate - part.low for part in parts))
    above = math.hypot(*(part.high - part.estimate for part in parts))
    return Interval(estimate, estimate - below, estimate + above)


def turns_to_show(ratio: float, spread: float, share: float = 0.5) -> int:
    """Return the turns after which a true ratio is as likely as not to show. `share` of them are on one side."""
    size = max(abs(math.log(ratio)), -math.log(1 - SMALLEST_DIFFERENCE))

    def is_shown(turns: int) -> bool:
        one, other = turns * share, turns * (1 - share)
        is_bounded = min(one, other) >= FEWEST_EFFECTIVE * (1 + spread**2)
        return is_bounded and _margin(one, spread, other, spread) < size

    return bisect_left(range(_LARGEST_SAMPLE), True, lo=2, key=is_shown)


def _margin(count: float, spread: float, other_count: float, other_spread: float, agents_share: float = 1) -> float:
    """Return the half width around the logarithm of a ratio."""
    # A side that has not met its expensive turns yet looks both cheap and steady, so both take the larger spread.
    spread, variance = max(spread, other_spread), 0.0
    for size in (count, other_count):
        # A small sample understates its spread, and the more so the longer its tail.
        variance += spread**2 * (1 + _TAIL_ALLOWANCE * spread / size) / size + (_UNSEEN_COST * agents_share / size) ** 2
    return standard_errors(count + other_count) * math.sqrt(variance)


def _rate(hits: int, count: int, errors: float) -> tuple[float, float, float]:
    """Return a rate with Wilson's bounds."""
    padded = count + errors**2
    middle = (hits + errors**2 / 2) / padded
    margin = errors * math.sqrt(hits * (count - hits) / count + errors**2 / 4) / padded
    return hits / count, middle - margin, middle + margin
