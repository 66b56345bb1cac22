"""Write the report and the exported rows to stdout, for programs and spreadsheets."""

import csv
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from audit.analysis.report import CostReport
from audit.analysis.unusual_day import UnusualDay, unusual_day
from common.row_batches import as_csv_text
from model_guard.terminal import one_line, say_json


def write_json(report: CostReport, comparison: dict[str, Any]) -> None:
    day = unusual_day(report.history)
    say_json(report.as_json() | {"unusual_day": day and _day_as_json(day)} | comparison)


def write_report_csv(report: CostReport) -> None:
    write_csv(report.named_rows(report.by), (report.by, *report.total))


def write_jsonl(rows: Iterable[dict[str, Any]]) -> int:
    return sum(bool(sys.stdout.write(msgspec.json.encode(row).decode() + "\n")) for row in rows)


def write_csv(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> int:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    return sum(bool(writer.writerow(_cell(row[column]) for column in columns)) for row in rows)


def _day_as_json(day: UnusualDay) -> dict[str, Any]:
    return {
        "day": day.day,
        "cost_usd": day.cost_usd,
        "usual_usd": day.usual_usd,
        "agent": day.runs[0].agent,
        "runs": [run.first.agent_id for run in day.runs],
        "runs_cost_usd": day.runs_usd,
        "cause": day.cause,
    }


def _cell(value: object) -> object:
    return as_csv_text(one_line(value)) if isinstance(value, str) else value
