"""Flat rows, one for each spawn or run, that a team can pool and read back."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec import convert, structs

from audit.history import History, PricedRun, cached_key, parse_time
from audit.pricing.price_list import PER_USD, Picodollars, usd_if_known
from audit.sources.row_formats import HEADER_WORD, ExportedRun
from audit.store.places import display_name
from audit.usage import Tokens
from common.jsonl import timestamp
from common.row_batches import json_batches_in, row_batches

FORMAT_VERSION = 1
COLUMNS = (  # a new one goes last
    *("kind", "v", "timestamp", "project", "label", "session_id", "spawn_id", "agent_id", "tool_use_id", "agent"),
    *("via", "profile", "source", "declared_model", "declared_effort", "resolved_model", "resolved_effort"),
    *("parent_model", "verdict", "action", "injected_model", "injected_effort", "error", "agent_key"),
    *("served_model", "served_effort", "off_policy", "off_effort", "failed", "requests"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens"),
    *("cost_usd", "excess_usd", "unpriced_models", "unguarded"),
    *("ceiling", "unaided_model", "limit", "reason", "stopped", "saved_usd", "incomplete_requests"),
)

_SPAWN_TEXTS = (
    *("label", "session_id", "agent_id", "tool_use_id", "via", "profile", "source", "declared_model"),
    *("declared_effort", "resolved_model", "resolved_effort", "parent_model", "injected_model", "injected_effort"),
    *("error", "ceiling", "unaided_model", "limit", "reason"),
)
_MONEY = ("cost_usd", "excess_usd", "saved_usd")
_SHARED_FIELDS = [name for name in ExportedRun.__struct_fields__ if name in PricedRun.__struct_fields__]


def export_rows(history: History, label: str) -> Iterator[dict[str, Any]]:
    """Every row has every column, so that a database can infer one schema from any part of a file."""
    for fields in chain(_spawn_fields(history), map(_run_fields, history.runs)):
        fields["v"] = FORMAT_VERSION
        fields["timestamp"] = timestamp(fields["timestamp"].timestamp())
        fields["agent_key"] = cached_key(fields["agent"])
        fields["label"] = label or fields["label"]
        yield {column: fields.get(column) for column in COLUMNS}


def run_from_export(fields: dict[str, Any]) -> PricedRun:
    """Not strictly, since a CSV file has only text, and an empty cell for null."""
    amounts = {name: _as_amount(fields[name]) for name in _MONEY if name in fields}
    row = convert(fields | amounts, ExportedRun, strict=False)
    shared = {name: getattr(row, name) for name in _SHARED_FIELDS}
    shared |= {"timestamp": parse_time(row.timestamp), "project": display_name(row.project)}
    return PricedRun(
        **shared,
        tokens=Tokens._make(getattr(row, f"{kind}_tokens") for kind in Tokens._fields),
        cost=_as_picodollars(row.cost_usd),
        excess=_as_picodollars(row.excess_usd),
        repriced=_as_picodollars(row.saved_usd),
    )


def _spawn_fields(history: History) -> Iterator[dict[str, Any]]:
    """A history keeps only what reports need of a spawn, so its file is read again for the rest."""
    for path in dict.fromkeys(group.path for group in history.spawns):
        groups = (group for group in history.spawns if group.path == path)
        wanted = {spawn.line: (group, spawn) for group in groups for spawn in group.spawns()}
        rescued = history.rescued.get(path)
        batches = json_batches_in(io.BytesIO(rescued)) if rescued else row_batches(path, HEADER_WORD)
        for line, row in enumerate(chain.from_iterable(batches)):
            if line in wanted and isinstance(row, dict):
                group, spawn = wanted[line]
                yield {name: _as_text(row.get(name)) for name in _SPAWN_TEXTS} | {
                    "kind": "spawn",
                    "timestamp": spawn.timestamp,
                    "project": group.project,
                    "spawn_id": spawn.id,
                    "agent": group.agent,
                    "verdict": group.verdict,
                    "action": group.action,
                }


def _run_fields(run: PricedRun) -> dict[str, Any]:
    amounts = map(usd_if_known, (run.cost, run.excess, run.repriced))
    tokens = {f"{kind}_tokens": count for kind, count in run.tokens._asdict().items()}
    return {**structs.asdict(run), "kind": "run", **tokens, **dict(zip(_MONEY, amounts, strict=True))}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _as_amount(cell: object) -> object:
    """A spreadsheet saves a number with the decimal mark of its locale."""
    if not isinstance(cell, str):
        return cell
    return float(cell.replace(",", ".")) if cell else None


def _as_picodollars(dollars: float | None) -> Picodollars | None:
    return None if dollars is None else round(dollars * PER_USD)
