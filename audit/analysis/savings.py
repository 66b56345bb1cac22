"""Measure what trials saved: the whole cost of the candidate's turns against that of as many control turns."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from audit.analysis.intervals import Interval, total
from audit.analysis.trials.results import Comparison, comparisons_of
from audit.history import Turn


class Saving(NamedTuple):
    usd: Interval | None  # None without a trial that has turns in both arms
    comparisons: list[Comparison]  # the most spent first


def saving_of(turns: Iterable[Turn]) -> Saving:
    """Return the saving within some turns. Both arms come from them, so a filter applies to both alike."""
    comparisons = [each for each in comparisons_of(turns) if each.evidence.whole_ratio]
    comparisons.sort(key=lambda each: each.evidence.candidate.whole.total, reverse=True)
    parts = [
        _saved(each.evidence.candidate.whole.total, ratio)
        for each in comparisons
        if (ratio := each.evidence.whole_ratio)
    ]
    return Saving(total(parts) if parts else None, comparisons)


def _saved(spent: float, ratio: Interval) -> Interval:
    most = spent / ratio.low - spent if ratio.low else math.inf
    return Interval(spent / ratio.estimate - spent, spent / ratio.high - spent, most)
