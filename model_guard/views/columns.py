"""The report's tables, which the terminal, Markdown and the page all show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from audit.report import Report

_ABSENT = "-"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    """Never rounds some drift down to none, or up to all."""
    return "<1%" if 0 < value < 0.005 else ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def dollars(value: float) -> str:
    digits = 0 if abs(value) >= 10_000 else 3 if 0 < abs(value) < 0.01 else 2
    return f"{'-' * (value < 0)}${abs(value):,.{digits}f}"


_Column = tuple[str, str, Callable[[float], str]]
_DECLARED: list[_Column] = [
    ("spawns", "Spawns", count),
    ("ok", "OK", count),
    ("missing", "Missing", count),
    ("mismatch", "Mismatch", count),
    ("unmapped", "Unmapped", count),
    ("drift_rate", "Drift", percent),
]
_CORRECTED: list[_Column] = [
    ("spawns", "Spawns", count),
    ("injected", "Injected", count),
    ("blocked", "Blocked", count),
    ("uncorrected_rate", "Drift left", percent),
]
_SERVED: list[_Column] = [
    ("runs", "Runs", count),
    ("off_policy", "Off\npolicy", count),
    ("off_effort", "Off\neffort", count),
    ("requests_per_run", "Requests\nper run", "{:,.1f}".format),
    ("cache_hit_rate", "Cache\nhits", percent),
    ("cost_per_run_usd", "Cost\nper run", dollars),
    ("cost_usd", "Cost", dollars),
    ("excess_usd", "Excess", dollars),
]


@dataclass(frozen=True)
class Table:
    title: str
    narrow_headers: list[str]
    rows: list[list[str]]
    footer: list[str]

    @property
    def headers(self) -> list[str]:
        return [header.replace("\n", " ") for header in self.narrow_headers]


def tables(report: Report) -> list[Table]:
    """A table with nothing to show is left out."""
    total = report.total
    kinds = (
        ("Declared: what the calls asked for", _DECLARED, total["spawns"]),
        ("Corrected: what the guard did", _CORRECTED, total["injected"] or total["blocked"]),
        ("Served: what really ran", _SERVED, total["runs"]),
    )
    return [_table(report, title, columns) for title, columns, has_data in kinds if has_data]


def _table(report: Report, title: str, columns: list[_Column]) -> Table:
    def cells(figures: Mapping[str, Any]) -> list[str]:
        return [_ABSENT if figures[key] is None else show(figures[key]) for key, _, show in columns]

    rows = [[figures[report.by], *cells(figures)] for figures in report.named_rows(report.by) if figures[columns[0][0]]]
    headers = [report.by.capitalize(), *(header for _, header, _ in columns)]
    return Table(title, headers, rows, ["Total", *cells(report.total)])
