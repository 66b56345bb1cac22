"""Flat rows, one for each spawn or run, that a team can pool and read back."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from msgspec import convert, structs

from audit.records import Records, Run, Selection, Spawn, cached_key, parse_time
from common.jsonl import timestamp

FORMAT_VERSION = 1
COLUMNS = tuple(dict.fromkeys(("kind", "v", *Spawn.__struct_fields__, "agent_key", *Run.__struct_fields__)))

_MONEY = ("cost_usd", "excess_usd")


def export_rows(records: Records, selection: Selection, label: str) -> Iterator[dict[str, Any]]:
    """Every row has every column, so that a database can infer one schema from any part of a file."""
    for batch in selection.spawns(records):
        yield from (_row("spawn", spawn, label) for spawn in batch)
    yield from (_row("run", run, label) for run in selection.runs(records))


def run_from_export(row: dict[str, Any]) -> Run:
    """Not strictly, since a CSV file has only text, and an empty cell for null."""
    money = {name: Decimal(str(row[name])) if row[name] != "" and row[name] is not None else None for name in _MONEY}
    if not all(amount.is_finite() for amount in money.values() if amount is not None):
        raise ValueError("a cost is not a number")
    return convert(row | money | {"timestamp": parse_time(row["timestamp"])}, Run, strict=False)


def _row(kind: str, record: Spawn | Run, label: str) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys(COLUMNS) | structs.asdict(record)
    row |= {name: float(row[name]) for name in _MONEY if row[name] is not None}
    when = timestamp(record.timestamp.timestamp())
    own = {"kind": kind, "v": FORMAT_VERSION, "timestamp": when, "agent_key": cached_key(record.agent)}
    return row | own | {"label": label or record.label}
