"""Estimate each agent's share of a plan's window.

A plan's weights are not published, so API prices stand in for them.
"""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from audit.analysis.causes.explanation import agent_of
from audit.history import History
from audit.plan_readings import Window
from common.jsonl import timestamp


class WindowShares(NamedTuple):
    window: Window
    agents: list[tuple[str, float]]  # in percent of the whole window, the largest first


def shares_of(window: Window, chosen: History, everything: History) -> WindowShares:
    """Return each chosen agent's share of a plan's window. All projects use one plan, so `everything` counts."""
    if window.opened_at is None or window.resets_at is None:
        return WindowShares(window, [])
    whole = _costs(everything, window.opened_at, window.resets_at).total()
    costs = +_costs(chosen, window.opened_at, window.resets_at) if whole else Counter()
    return WindowShares(window, [(agent, window.percent * cost / whole) for agent, cost in costs.most_common()])


def _costs(history: History, start: datetime, end: datetime) -> Counter[str]:
    first, last = (timestamp(moment.timestamp()).removesuffix("Z") for moment in (start, end))
    costs: Counter[str] = Counter()
    for run in (*history.runs, *history.main):
        if run.timestamp + timedelta(seconds=run.seconds) >= start:
            within = (subtotal for subtotal in run.usage if first <= subtotal.time < last)
            costs[agent_of(run)] += history.prices.total(within) or 0
    return costs
