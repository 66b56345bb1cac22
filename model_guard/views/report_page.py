"""The report as one HTML file: no script, no network, and charts drawn with CSS and inline SVG."""

import sys
from collections import Counter
from dataclasses import dataclass
from datetime import date

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.report import Report
from model_guard.terminal import one_line
from model_guard.views import columns
from model_guard.views.report_text import Steps, gap_notes, notes
from resolver.verdicts import VERDICTS

_MOST_BARS = 12
_MOST_MODELS = 5
_OTHER_MODELS = "other models"


@dataclass(frozen=True)
class Bar:
    name: str
    total: float
    parts: dict[str, float]


@dataclass(frozen=True)
class Point:
    day: str
    x: float  # percentages of the chart, from its top left
    y: float
    rate: float


def write_page(report: Report, steps: Steps, no_data: str) -> None:
    environment = Environment(
        loader=PackageLoader("model_guard.views", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": columns.count,
        "percent": columns.percent,
        "dollars": columns.dollars,
        "line": one_line,
    }
    models, cost_bars = _cost_bars(report)
    lines = {"Drift": _points(report, "drift_rate")}
    if report.knows_the_guard:
        lines["Left uncorrected"] = _points(report, "uncorrected_rate")
    page = environment.get_template("report.html.jinja").render(
        report=report,
        days=[row["day"] for row in report.named_rows("day")],
        lines=lines,
        verdicts=VERDICTS,
        verdict_bars=_largest(
            [_bar(row["agent"], {v: row[v] for v in VERDICTS}) for row in report.named_rows("agent")]
        ),
        models=models,
        cost_bars=cost_bars,
        tables=columns.tables(report),
        notes=notes(report, no_data) + gap_notes(report.gaps),
        steps=steps,
    )
    sys.stdout.write(page)


def _points(report: Report, rate: str) -> list[Point]:
    days = {date.fromisoformat(row["day"]).toordinal(): row for row in report.named_rows("day")}
    first, span = min(days, default=0), max(days, default=0) - min(days, default=0)
    return [
        Point(
            row["day"], round(100 * (day - first) / span, 2) if span else 50, round(100 - 100 * row[rate], 2), row[rate]
        )
        for day, row in days.items()
        if row[rate] is not None
    ]


def _cost_bars(report: Report) -> tuple[list[str], list[Bar]]:
    totals: Counter[str] = Counter()
    for costs in report.cost_by_agent_and_model.values():
        totals.update(costs)
    named = [model for model, _ in totals.most_common(_MOST_MODELS)]
    bars = []
    for agent, costs in report.cost_by_agent_and_model.items():
        rest = sum(cost for model, cost in costs.items() if model not in named)
        bars.append(_bar(agent, {model: costs.get(model, 0) for model in named} | {_OTHER_MODELS: rest}))
    return [*named, _OTHER_MODELS] if len(totals) > len(named) else named, _largest(bars)


def _bar(name: str, parts: dict[str, float]) -> Bar:
    return Bar(name, sum(parts.values()), parts)


def _largest(bars: list[Bar]) -> list[Bar]:
    """The tables have the rest."""
    return sorted((bar for bar in bars if bar.total), key=lambda bar: -bar.total)[:_MOST_BARS]
