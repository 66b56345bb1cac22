"""Calculate a month's spending, what still fits in the budget, and which alerts are due."""

from calendar import monthrange
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from common.jsonl import timestamp
from delegate.amounts import as_number, rounded

THRESHOLDS = (50, 80, 100)


@dataclass(frozen=True)
class Spending:
    month: str
    calls: int
    spent_krw: Decimal  # with each unsettled call at its reserved cost
    limit_krw: Decimal

    @property
    def percent(self) -> Decimal:
        return 100 * self.spent_krw / self.limit_krw if self.limit_krw else Decimal(100)

    @property
    def remaining_krw(self) -> Decimal:
        return max(self.limit_krw - self.spent_krw, Decimal(0))

    def forecast_krw(self, today: date) -> Decimal:
        """Return the month's total at its daily average so far, counting today as a whole day."""
        if self.month != f"{today:%Y-%m}":
            return self.spent_krw
        return self.spent_krw * monthrange(today.year, today.month)[1] / today.day

    def has_room_for(self, krw: Decimal) -> bool:
        """Return whether a cost fits in the budget. A free call fits even over the limit."""
        return not krw or self.spent_krw + krw <= self.limit_krw

    def as_json(self) -> dict[str, float]:
        figures = {"spent_krw": self.spent_krw, "limit_krw": self.limit_krw, "percent": self.percent}
        return {name: as_number(rounded(value)) for name, value in figures.items()}


def alerts_due(spent_krw: Decimal, limit_krw: Decimal, given: Collection[int]) -> list[int]:
    return [percent for percent in THRESHOLDS if 100 * spent_krw >= percent * limit_krw and percent not in given]


def this_month() -> str:
    return f"{datetime.now().astimezone():%Y-%m}"


def month_bounds(month: str) -> tuple[str, str]:
    """Return the start of the local month and of the next, in the format of the ledger's timestamps."""
    year, number = map(int, month.split("-"))
    start, end = datetime(year, number, 1), datetime(year + number // 12, number % 12 + 1, 1)  # noqa: DTZ001
    return timestamp(start.timestamp()), timestamp(end.timestamp())
