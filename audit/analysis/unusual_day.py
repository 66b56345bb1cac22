"""A day that cost several times the usual, and what made it so."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from audit.analysis.causes.context import Cause
from audit.analysis.causes.explanation import ExplainedRun, Explanation, agent_of, explain
from audit.analysis.report import Report
from audit.history import History, Selection
from audit.pricing.price_list import usd

_SEVERAL_TIMES = 3
_FEWEST_USUAL_DAYS = 3
_LEAST_RISE_USD = 1


class UnusualDay(NamedTuple):
    day: str
    cost_usd: float
    usual_usd: float  # the median of the other days that cost anything
    runs: list[ExplainedRun]  # of the agent that rose most: one, if that made half of the day's rise
    cause: Cause | None  # their largest, where their requests are known


def unusual_day(report: Report) -> UnusualDay | None:
    """The dearest day, if it is unusual."""
    rows = report.rows.get("day", {}).items()
    costs = {day: cost for day, row in rows if (cost := (row["cost_usd"] or 0) + (row["main_cost_usd"] or 0))}
    if len(costs) <= _FEWEST_USUAL_DAYS:
        return None
    day = max(costs, key=costs.__getitem__)
    cost = costs.pop(day)
    usual = median(costs.values())
    if cost < max(usual * _SEVERAL_TIMES, usual + _LEAST_RISE_USD):
        return None
    start = datetime.fromisoformat(day)
    selection = Selection(start.astimezone(), (start + timedelta(days=1)).astimezone())
    of_day = selection.of(replace(report.history, spawns=[]))
    agent = _risen_most(of_day, report.history, len(costs) + 1)
    runs = [run for run in explain(of_day).runs if run.agent == agent]
    if usd(runs[0].cost) > (cost - usual) / 2:
        runs = runs[:1]
    explanation = Explanation.of(runs)
    is_known = explanation.unexplained < explanation.cost / 2
    return UnusualDay(day, cost, usual, runs, explanation.causes[0].cause if is_known else None)


def _risen_most(of_day: History, whole: History, days: int) -> str:
    """The agent, or the main conversation, that cost most above its own daily mean."""
    that_day, in_all = _costs_by_agent(of_day), _costs_by_agent(whole)
    return max(that_day, key=lambda agent: that_day[agent] * days - in_all[agent])


def _costs_by_agent(history: History) -> Counter[str]:
    costs: Counter[str] = Counter()
    for run in (*history.runs, *history.main):
        costs[agent_of(run)] += run.cost or 0
    return +costs
