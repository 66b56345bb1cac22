"""What trials really saved: the whole cost of the candidate's turns, against that of as many of the control's."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from audit.analysis.intervals import Interval, total
from audit.analysis.trials.results import Comparison, alias_of, comparisons_of
from audit.history import PricedRun, Turn
from claude_code.names import MODELS, bare_model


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


def was_moved(run: PricedRun) -> bool:
    """Return whether the guard changed a run's model or effort. A rule can name the model that it would have had."""
    if run.unaided_effort or run.arm == "candidate":
        return True
    version = "" if run.unaided_model in MODELS else bare_model(run.unaided_model)
    is_same_family = alias_of(run.served_model, run.aliases) == alias_of(run.unaided_model, run.aliases)
    return bool(run.unaided_model) and not (is_same_family and version in bare_model(run.served_model))


def _saved(spent: float, ratio: Interval) -> Interval:
    most = spent / ratio.low - spent if ratio.low else math.inf
    return Interval(spent / ratio.estimate - spent, spent / ratio.high - spent, most)
