"""Flat rows, one for each spawn or run, that a team can pool and read back."""

from collections.abc import Iterator
from dataclasses import fields
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from audit.records import Records, Run, Selection, cached_key, parse_time
from audit.transcripts import text

FORMAT_VERSION = 1

_RUN_FIELDS = [field for field in fields(Run) if field.name != "time"]
_SPAWN_FIELDS = (
    *("project", "label", "session_id", "spawn_id", "agent_id", "tool_use_id", "agent", "via", "profile", "source"),
    *("declared_model", "declared_effort", "resolved_model", "resolved_effort", "parent_model"),
    *("verdict", "action", "injected_model", "injected_effort", "error"),
)
COLUMNS = tuple(dict.fromkeys(("kind", "v", "timestamp", "agent_key", *_SPAWN_FIELDS, *(f.name for f in _RUN_FIELDS))))


def export_rows(records: Records, selection: Selection, label: str) -> Iterator[dict[str, Any]]:
    """Every row has every column, so that a database can infer one schema from any part of a file."""
    for batch in selection.spawns(records):
        for spawn in batch:
            yield _row("spawn", spawn["time"], {name: text(spawn, name) for name in _SPAWN_FIELDS}, label)
    for run in selection.runs(records):
        values = {field.name: getattr(run, field.name) for field in _RUN_FIELDS}
        money = {name: float(value) for name, value in values.items() if isinstance(value, Decimal)}
        yield _row("run", run.time, values | money, label)


def run_from_export(row: dict[str, Any]) -> Run:
    """A CSV file has only text, so each value is converted whatever the format."""
    values = {field.name: _READERS.get(field.type, _money)(row[field.name]) for field in _RUN_FIELDS}
    return Run(time=parse_time(row["timestamp"]), **values)


def _row(kind: str, time: datetime, values: dict[str, Any], label: str) -> dict[str, Any]:
    timestamp = time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    own = {"kind": kind, "v": FORMAT_VERSION, "timestamp": timestamp, "agent_key": cached_key(values["agent"])}
    return dict.fromkeys(COLUMNS) | values | own | ({"label": label} if label else {})


def _money(value: object) -> Decimal | None:
    if value in (None, ""):
        return None
    if not (amount := Decimal(str(value))).is_finite():
        raise ValueError(value)
    return amount


_READERS: dict[object, Any] = {
    "str": lambda value: str(value or ""),
    "int": int,
    "bool": lambda value: str(value).strip().lower() in ("true", "1"),
}
