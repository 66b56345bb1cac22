"""Compare a period with the one before it, and find what changed most."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from audit.analysis.causes.explanation import agent_of, explain
from audit.analysis.report import CostReport, Dimension, build_report
from audit.history import History
from audit.pricing.price_list import Picodollars, usd
from common.jsonl import timestamp

_MOST_CHANGES = 3  # of each kind
_LASTING: tuple[Dimension, ...] = ("label", "repo", "project", "branch", "model")  # rows that both periods can have


class CostChange(NamedTuple):
    by: str  # a dimension, "cause", or "" for the whole bill
    name: str
    previous: Picodollars
    cost: Picodollars

    @property
    def rise(self) -> Picodollars:
        return self.cost - self.previous


class PeriodComparison(NamedTuple):
    since: datetime
    until: datetime
    previous: CostReport
    bill: CostChange
    changes: list[CostChange]  # by the report's own grouping first, and the largest first

    def as_json(self) -> dict[str, Any]:
        period = {"since": timestamp(self.since.timestamp()), "until": timestamp(self.until.timestamp())}
        changes = [
            {"by": each.by, "name": each.name, "cost_usd": usd(each.cost), "previous_usd": usd(each.previous)}
            for each in self.changes
        ]
        return {"previous": period | self.previous.as_json(), "changes": changes}


def compare(report: CostReport, earlier: History, since: datetime, until: datetime) -> PeriodComparison:
    """Compare a report with the history of an earlier period."""
    previous = build_report(earlier, report.by)
    changes = []
    for (by, before), (_, now) in zip(_costs(previous), _costs(report), strict=True):
        changed = [
            CostChange(by, name, before[name], now[name]) for name in sorted(before | now) if before[name] != now[name]
        ]
        changes += sorted(changed, key=lambda change: -abs(change.rise))[:_MOST_CHANGES]
    return PeriodComparison(since, until, previous, CostChange("", "", _bill(earlier), _bill(report.history)), changes)


def _bill(history: History) -> Picodollars:
    return sum(run.cost or 0 for run in (*history.runs, *history.main))


def _costs(report: CostReport) -> Iterator[tuple[str, Counter[str]]]:
    """Yield the whole bill as divided in several ways."""
    history = report.history
    if report.by in _LASTING:
        yield report.by, report.bill_by(report.by)
    agents: Counter[str] = Counter()
    for run in (*history.runs, *history.main):
        agents[agent_of(run)] += run.cost or 0
    yield "agent", agents
    explanation = explain(history)
    causes = Counter[str]({cause.cause: cause.cost for cause in explanation.causes})
    causes["extras"] -= explanation.unexplained
    yield "cause", causes
