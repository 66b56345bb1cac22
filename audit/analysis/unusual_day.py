"""Find a day that cost several times the usual amount, and explain why."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from audit.analysis.report import day_of
from audit.history import History
from audit.pricing.price_list import PER_USD, Picodollars, usd

if TYPE_CHECKING:
    from audit.analysis.causes.context import Cause
    from audit.analysis.causes.explanation import ExplainedRun

_SEVERAL_TIMES = 3
_FEWEST_USUAL_DAYS = 3
_LEAST_RISE = PER_USD


class UnusualDay(NamedTuple):
    day: str
    cost_usd: float
    usual_usd: float  # the median of the other days that cost anything
    runs: list[ExplainedRun]  # runs of the agent whose cost rose most; just one if it caused half of the day's rise
    cause: Cause | None  # their largest cause, if their requests are known

    @property
    def runs_usd(self) -> float:
        return usd(sum(run.cost for run in self.runs))


def unusual_day(history: History) -> UnusualDay | None:
    """Return the most expensive day, if it is unusual."""
    costs: Counter[str] = Counter()
    for run in (*history.runs, *history.main):
        if run.cost:
            costs[day_of(run)] += run.cost
    if len(costs) <= _FEWEST_USUAL_DAYS:
        return None
    (day, cost), *others = costs.most_common()
    usual = round(median(other for _, other in others))
    if cost < max(usual * _SEVERAL_TIMES, usual + _LEAST_RISE):
        return None
    return UnusualDay(day, usd(cost), usd(usual), *_what_made_it(history, day, len(costs), cost - usual))


def _what_made_it(history: History, day: str, days: int, rise: Picodollars) -> tuple[list[ExplainedRun], Cause | None]:
    """Return the runs and main cause of the agent, or main conversation, that rose most above its daily mean."""
    from audit.analysis.causes.explanation import Explanation, agent_of, explain  # few histories need it

    agents, main = ([run for run in records if day_of(run) == day] for records in (history.runs, history.main))
    of_day = explain(replace(history, runs=agents, main=main))
    in_all: Counter[str] = Counter()
    for run in (*history.runs, *history.main):
        in_all[agent_of(run)] += run.cost or 0
    agent = max(of_day.cost_by_agent(), key=lambda part: part.cost * days - in_all[part.name]).name
    runs = [run for run in of_day.runs if run.agent == agent]
    culprits = Explanation.of(runs[:1] if runs[0].cost > rise / 2 else runs)
    return culprits.runs, culprits.causes[0].cause if culprits.unexplained < culprits.cost / 2 else None
