"""Estimate how long a trial takes, at the rate at which the user's turns start an agent."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from audit.analysis.intervals import CostSample, turns_to_show
from audit.analysis.trials.turns import prompt_times, stretches_of
from audit.history import History, PricedRun, cached_key

RECENT_DAYS = 30
HALF, THREE_QUARTERS = 0.5, 0.75  # the cost ratios for which a trial's length is forecast

_LONGEST_OFFERED_DAYS = 61
_FEWEST_DAYS = 7  # one busy day says little of the weeks to come
_TYPICAL_SPREAD = 1.0  # public runs of real tasks have from 0.3 to 1.5
_TURNS_TO_SHOW_A_SPREAD = 15


class Pace(NamedTuple):
    turns_per_day: float  # 0 where the agent has not run lately
    spread: float  # the spread of its cost per turn

    def turns_to_show(self, ratio: float, percent: float = 50) -> int:
        return turns_to_show(ratio, self.spread, percent / 100)

    def days_for(self, turns: int) -> float | None:
        return turns / self.turns_per_day if self.turns_per_day else None

    def ends_in_time(self, percent: float = 50) -> bool:
        """Return whether a candidate that halves the cost should get its verdict within two months."""
        days = self.days_for(self.turns_to_show(HALF, percent))
        return days is not None and days <= _LONGEST_OFFERED_DAYS


def pace_of(starts: Sequence[datetime], spread: float | None) -> Pace:
    """Return the pace of turns that began at these times."""
    now = datetime.now(UTC)
    days = min(max(_FEWEST_DAYS, (now - min(starts, default=now)) / timedelta(days=1)), RECENT_DAYS)
    return Pace(sum(map(is_recent, starts)) / days, _TYPICAL_SPREAD if spread is None else spread)


def spread_of(*samples: CostSample) -> float | None:
    """Return the largest spread, or None while the samples are too small to show it."""
    is_known = all(sample.count >= _TURNS_TO_SHOW_A_SPREAD for sample in samples)
    return max(sample.spread for sample in samples) if is_known else None


def past_pace(history: History, agent: str) -> Pace:
    runs = [run for run in history.agent_runs if cached_key(run.agent) == cached_key(agent)]
    turns = _in_turns(history, [run for run in runs if is_recent(run.timestamp)])
    earlier = [run.timestamp for run in runs if not is_recent(run.timestamp)][:1]
    costs = CostSample.of(filter(None, (sum(run.cost or 0 for run in turn) for turn in turns)))
    return pace_of([*earlier, *(turn[0].timestamp for turn in turns)], spread_of(costs))


def is_recent(time: datetime) -> bool:
    return datetime.now(UTC) - time <= timedelta(days=RECENT_DAYS)


def _in_turns(history: History, runs: Iterable[PricedRun]) -> list[list[PricedRun]]:
    """Group runs by the user's prompt before them. Where a session's prompts are unknown, each run is a turn."""
    runs = list(runs)
    stretches = stretches_of(history, {run.session_id for run in runs})
    prompts = {session_id: prompt_times(own) for session_id, own in stretches.items()}
    turns = defaultdict(list)
    for run in runs:
        turns[run.session_id, bisect_right(prompts[run.session_id], run.timestamp) or run.agent_id].append(run)
    return list(turns.values())
