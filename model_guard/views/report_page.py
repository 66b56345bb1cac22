"""Render the report as one HTML file, with no script or network access. Charts use CSS and inline SVG."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from audit.analysis.figures import Figures
from audit.analysis.report import CostReport
from common.i18n import N_, tr
from model_guard.views.pages import write_template
from model_guard.views.report_headline import Headline, heading_of, worth_of
from model_guard.views.report_notes import gap_notes
from model_guard.views.report_periods import timeline
from model_guard.views.report_tables import RowLimits, tables_of
from model_guard.views.trial_chart import charts

_PERIODS = 62
_ROW_LIMITS = RowLimits(sessions=10, days=14, runs=5)
_MOST_BARS = 12
_MOST_MODELS = 5
_VERDICTS = {"ok": N_("OK"), "missing": N_("No model"), "mismatch": N_("Wrong model"), "unmapped": N_("Not in policy")}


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


def write_page(report: CostReport, headline: Headline, notes: list[str], *, with_agents: bool) -> None:
    models, cost_bars = _cost_bars(report) if with_agents else ([], [])
    drift = {tr("Drift"): _points(report, lambda row: row["drift_rate"])}
    if report.knows_the_guard:
        drift[tr("Drift left")] = _points(report, lambda row: row["uncorrected_rate"])
    write_template(
        "report.html.jinja",
        {"heading": heading_of, "worth": worth_of},
        report=report,
        headline=headline,
        saving_charts=charts(report.savings),
        timeline=timeline(report.rows["day"], _PERIODS),
        models=models,
        cost_bars=cost_bars,
        tables=[*headline.tables, *tables_of(report, _ROW_LIMITS, with_agents=with_agents)],
        days=list(report.rows["day"]),
        drift=drift if with_agents and any(drift.values()) else {},
        verdicts=list(map(tr, _VERDICTS.values())),
        verdict_bars=_verdict_bars(report) if with_agents else [],
        notes=notes + gap_notes(report.gaps),
    )


def _points(report: CostReport, rate_of: Callable[[Figures], float | None]) -> list[Point]:
    ordinals = {day: date.fromisoformat(day).toordinal() for day in report.rows["day"]}
    first = min(ordinals.values(), default=0)
    span = max(ordinals.values(), default=0) - first
    points = []
    for day, row in report.rows["day"].items():
        if (rate := rate_of(row)) is not None:
            x = 100 * (ordinals[day] - first) / span if span else 50
            points.append(Point(day, round(x, 2), round(100 - 100 * rate, 2), rate))
    return points


def _verdict_bars(report: CostReport) -> list[Bar]:
    rows = report.named_rows("agent")
    return _largest([_bar(row["agent"], {tr(name): row[key] for key, name in _VERDICTS.items()}) for row in rows])


def _cost_bars(report: CostReport) -> tuple[list[str], list[Bar]]:
    costs_by_agent = report.cost_by_agent_and_model
    totals: Counter[str] = Counter()
    for costs in costs_by_agent.values():
        totals.update(costs)
    named = [model for model, _ in totals.most_common(_MOST_MODELS)]
    others, bars = tr("other models"), []
    for agent, costs in costs_by_agent.items():
        rest = sum(cost for model, cost in costs.items() if model not in named)
        bars.append(_bar(agent, {model: costs.get(model, 0) for model in named} | {others: rest}))
    legend = [*named, others] if len(totals) > len(named) else named
    return legend, _largest(bars)


def _bar(name: str, parts: dict[str, float]) -> Bar:
    return Bar(name, sum(parts.values()), parts)


def _largest(bars: list[Bar]) -> list[Bar]:
    """Return the longest bars. The tables list the rest."""
    return sorted((bar for bar in bars if bar.total), key=lambda bar: -bar.total)[:_MOST_BARS]
