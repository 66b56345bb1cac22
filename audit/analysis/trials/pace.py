"""How long a trial takes, at the rate at which a person uses an agent."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from audit.analysis.intervals import RUNS_TO_SHOW_A_SPREAD, TYPICAL_SPREAD, Costs, runs_to_show
from audit.history import PricedRun

RECENT_DAYS = 30


class Pace(NamedTuple):
    runs_per_day: float  # 0 where the agent has not run of late
    spread: float  # of its runs' costs

    def runs_to_show(self, ratio: float, share: float) -> int:
        """`share` is the candidate's percentage."""
        return runs_to_show(ratio, self.spread, share / 100)

    def days_for(self, runs: int) -> float | None:
        return runs / self.runs_per_day if self.runs_per_day else None


def pace_of(runs: Sequence[PricedRun]) -> Pace:
    """`runs` are all of one agent."""
    now = datetime.now(UTC)
    age = (now - min((run.timestamp for run in runs), default=now)) / timedelta(days=1)
    days = min(max(1, age), RECENT_DAYS)
    costs = Costs.of(run.cost for run in runs if run.cost)
    spread = costs.spread if costs.runs >= RUNS_TO_SHOW_A_SPREAD else TYPICAL_SPREAD
    return Pace(len(recent(runs)) / days, spread)


def recent(runs: Sequence[PricedRun]) -> list[PricedRun]:
    since = datetime.now(UTC) - timedelta(days=RECENT_DAYS)
    return [run for run in runs if run.timestamp >= since]
