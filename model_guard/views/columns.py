"""The report's tables, which the terminal, Markdown and the page all show."""

from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

from audit.analysis.figures import Figures
from audit.analysis.report import Report
from audit.history import SEVERAL

_ABSENT = "-"


def count(value: float) -> str:
    return f"{value:,.0f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(value: float) -> str:
    """Never rounds some drift down to none, or up to all."""
    if 0 < value < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def dollars(value: float) -> str:
    size = abs(value)
    sign = "-" if value < 0 else ""
    if size >= 10_000:
        return f"{sign}${size:,.0f}"
    return f"{sign}${size:.3f}" if 0 < size < 0.01 else f"{sign}${size:,.2f}"


class _Column(NamedTuple):
    header: str
    value: Callable[[Figures], float | None]
    show: Callable[[float], str]

    def cell(self, figures: Figures) -> str:
        value = self.value(figures)
        return _ABSENT if value is None else self.show(value)


def _measured_saving(row: Figures) -> float | None:
    """Return None while its interval still contains zero."""
    low, high = row["saved_low_usd"] or 0, row["saved_high_usd"] or 0
    return row["saved_usd"] if low > 0 or high < 0 else None


# Money comes first, since a phone shows only the first columns.
_SPAWNS = _Column("Spawns", lambda row: row["spawns"], count)
_DECLARED = [
    _SPAWNS,
    _Column("OK", lambda row: row["ok"], count),
    _Column("Missing", lambda row: row["missing"], count),
    _Column("Mismatch", lambda row: row["mismatch"], count),
    _Column("Unmapped", lambda row: row["unmapped"], count),
    _Column("Drift", lambda row: row["drift_rate"], percent),
]
_CORRECTED = [
    _Column("Saved", _measured_saving, dollars),
    _SPAWNS,
    _Column("Injected", lambda row: row["injected"], count),
    _Column("Blocked", lambda row: row["blocked"], count),
    _Column("Drift left", lambda row: row["uncorrected_rate"], percent),
]
_LIMITED = [
    _Column("Limited", lambda row: row["limited"], count),
    _Column("Stopped", lambda row: row["stopped"], count),
]
_ENDED = _Column("Turns ended", lambda row: row["turns_ended"], count)
_SERVED = [
    _Column("Cost", lambda row: row["cost_usd"], dollars),
    _Column("Excess", lambda row: row["excess_usd"], dollars),
    _Column("Runs", lambda row: row["runs"], count),
    _Column("Off\npolicy", lambda row: row["off_policy"], count),
    _Column("Off\neffort", lambda row: row["off_effort"], count),
    _Column("Requests\nper run", lambda row: row["requests_per_run"], "{:,.1f}".format),
    _Column("Cache\nhits", lambda row: row["cache_hit_rate"], percent),
    _Column("Cost\nper run", lambda row: row["cost_per_run_usd"], dollars),
]
_BILL = [
    _Column("Main", lambda row: row["main_cost_usd"], dollars),
    _Column("Agents", lambda row: row["cost_usd"], dollars),
    _Column("Agents' share", lambda row: row["subagent_share"], percent),
]


class Table(NamedTuple):
    title: str
    narrow_headers: list[str]
    rows: list[list[str]]
    footer: list[str]
    text_columns: int = 1  # the first ones, which are words and not figures

    @property
    def headers(self) -> list[str]:
        return [header.replace("\n", " ") for header in self.narrow_headers]


def cost_tables(report: Report) -> list[Table]:
    """What each group cost. The main conversation is shown where the grouping divides it."""
    has_main = any(row["main_cost_usd"] is not None for row in report.rows[report.by].values())
    bill = _table(report, f"The whole bill, by {report.by}", _BILL, lambda row: has_main and _has_cost(row))
    return [*bill, *_table(report, "Served: what the agents ran on", _SERVED, itemgetter("runs"))]


def policy_tables(report: Report) -> list[Table]:
    """What the calls asked for, and what the guard did about it."""
    total = report.total
    tables = []
    if total["injected"] or total["blocked"]:
        tables += _table(report, "Corrected: what the guard did", _CORRECTED, itemgetter("spawns"))
    limits = [*_LIMITED, _ENDED] if total["turns_ended"] else _LIMITED
    tables += _table(report, "Limits: spawns refused, and runs wound down", limits, _has_met_a_limit)
    return tables + _table(report, "Declared: what the calls asked for", _DECLARED, itemgetter("spawns"))


def dearest_runs(report: Report, most: int) -> list[Table]:
    rows = [
        [
            run.agent,
            SEVERAL.join(model.removeprefix("claude-") for model in run.served_model.split(SEVERAL)),
            f"{run.timestamp.astimezone():%Y-%m-%d}",
            run.agent_id[:8],
            count(run.requests),
            dollars(run.cost_usd),
        ]
        for run in report.dearest_runs[:most]
        if run.cost_usd
    ]
    headers = ["Agent", "Model", "Day", "ID", "Requests", "Cost"]
    return [Table("The dearest runs", headers, rows, [], text_columns=4)] if rows else []


def _table(report: Report, title: str, columns: list[_Column], is_shown: Callable[[Figures], object]) -> list[Table]:
    """One table, or none where no row has anything to show."""
    groups = report.rows[report.by].items()
    rows = [[name, *(column.cell(row) for column in columns)] for name, row in groups if is_shown(row)]
    headers = [report.by.capitalize(), *(column.header for column in columns)]
    footer = ["Total", *(column.cell(report.total) for column in columns)]
    return [Table(title, headers, rows, footer)] if rows else []


def _has_cost(row: Figures) -> bool:
    return row["main_cost_usd"] is not None or row["cost_usd"] is not None


def _has_met_a_limit(row: Figures) -> bool:
    return bool(row["limited"] or row["stopped"] or row["turns_ended"])
