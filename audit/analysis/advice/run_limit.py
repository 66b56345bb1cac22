"""Suggest a limit on one run's cost that would stop a runaway without affecting other runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from audit.analysis.advice.decision import FEWEST_RUNS, quantile

SHARE = 0.95
HEADROOM = 2


class RunLimit(NamedTuple):
    usd: int
    runs: int
    would_have_stopped: int


def suggest_run_limit(costs_usd: Sequence[float]) -> RunLimit | None:
    """Return a high quantile of the costs with headroom, in whole dollars, or None for a handful of runs."""
    if len(costs_usd) < FEWEST_RUNS:
        return None
    usd = max(1, math.ceil(HEADROOM * quantile(costs_usd, SHARE)))
    return RunLimit(usd, len(costs_usd), sum(cost > usd for cost in costs_usd))
