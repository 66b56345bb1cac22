"""Group cost over time into periods long enough that a view can show them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from audit.analysis.figures import Figures
from common.i18n import N_


class _Unit(NamedTuple):
    name: str
    title: str
    days: int
    label: Callable[[date], str]


_UNITS = (
    _Unit("Day", N_("Cost by day"), 1, date.isoformat),
    _Unit("Week", N_("Cost by week"), 7, lambda day: (day - timedelta(days=day.weekday())).isoformat()),
    _Unit("Month", N_("Cost by month"), 30, lambda day: f"{day:%Y-%m}"),
    _Unit("Year", N_("Cost by year"), 365, lambda day: f"{day:%Y}"),
)


@dataclass
class Period:
    label: str  # a week goes by its Monday
    main_usd: float = 0
    agents_usd: float = 0

    @property
    def total_usd(self) -> float:
        return self.main_usd + self.agents_usd


class Timeline(NamedTuple):
    unit: str
    title: str
    periods: list[Period]  # in order, empty ones included
    highest_usd: float


def timeline(days: Mapping[str, Figures], about: int) -> Timeline | None:
    """Return the costs in the shortest unit that makes at most `about` periods, or None if there are none."""
    costly_days = [day for day, figures in days.items() if figures["cost_usd"] or figures["main_cost_usd"]]
    if not costly_days:
        return None
    first = date.fromisoformat(min(costly_days))
    span = (date.fromisoformat(max(costly_days)) - first).days + 1
    unit = next((unit for unit in _UNITS if span <= about * unit.days), _UNITS[-1])
    labels = dict.fromkeys(unit.label(first + timedelta(days=offset)) for offset in range(span))
    periods = {label: Period(label) for label in labels}
    for day in costly_days:
        period = periods[unit.label(date.fromisoformat(day))]
        period.main_usd += days[day]["main_cost_usd"] or 0
        period.agents_usd += days[day]["cost_usd"] or 0
    return Timeline(unit.name, unit.title, list(periods.values()), max(period.total_usd for period in periods.values()))
