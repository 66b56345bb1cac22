"""Export one flat row for each spawn, run or part of a main conversation, which a team can pool and read back."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

from msgspec import convert, structs

from audit.guard_logs import MAIN_AGENT
from audit.history import History, Machine, PricedRun, SpawnGroup, SpawnKey, Turn, cached_key, parse_time
from audit.pricing.price_list import PER_USD, Picodollars, usd_if_known
from audit.row_formats import ExportedPart, ExportedRun, ExportedUsage
from audit.sources.part_ids import with_part_ids
from audit.store.places import display_name
from audit.usage import Kind, Tokens
from common.jsonl import timestamp

ExportFields = dict[str, Any]

FORMAT_VERSION = 3
COLUMNS = (  # a new one goes last
    *("kind", "v", "timestamp", "project", "label", "session_id", "spawn_id", "agent_id", "tool_use_id", "agent"),
    *("via", "profile", "source", "declared_model", "declared_effort", "resolved_model", "resolved_effort"),
    *("parent_model", "verdict", "action", "injected_model", "injected_effort", "error", "agent_key"),
    *("served_model", "served_effort", "off_policy", "off_effort", "failed", "requests"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens"),
    *("cost_usd", "excess_usd", "unpriced_models", "unguarded"),
    *("ceiling", "unaided_model", "limit", "reason", "stopped", "repriced_usd", "incomplete_requests"),
    *("repository", "branch", "main_cost_usd", "part_id", "seconds", "parent", "unaided_effort"),
    *("trial", "arm", "rating", "interrupted", "redone_by"),
    *("turn_id", "control_model", "unfinished", "running", "turn_cost_usd"),
    *("causes", "version", "client_version", "mod", "managed", "limits", "config_errors"),
)

_SPAWN_TEXTS = (
    *("label", "session_id", "agent_id", "tool_use_id", "via", "profile", "source", "declared_model"),
    *("declared_effort", "resolved_model", "resolved_effort", "parent_model", "injected_model", "injected_effort"),
    *("error", "ceiling", "unaided_model", "limit", "reason", "unaided_effort", "trial", "arm"),
    *("turn_id", "control_model"),
)
_KINDS: dict[str, Kind] = {"main": "main", "helper": "helper", "unsaved": "unsaved"}
_SHARED_FIELDS: dict[type[ExportedUsage], list[str]] = {
    row: [name for name in row.__struct_fields__ if name in PricedRun.__struct_fields__]
    for row in (ExportedRun, ExportedPart)
}
_SHARED_VALUES = {row: attrgetter(*names) for row, names in _SHARED_FIELDS.items()}
_token_counts = attrgetter(*(f"{kind}_tokens" for kind in Tokens._fields))
_project_name = cache(display_name)


def export_rows(history: History, label: str) -> Iterator[ExportFields]:
    """Yield the rows, each with every column, so that a database can infer one schema from any of them."""
    from audit.analysis.causes.explanation import with_causes  # imported late, since reading an export does not need it

    turns = {id(run): turn for turn in history.turns for run in turn.runs}
    runs = map(_run_fields, with_causes(history.runs, history), (turns.get(id(run)) for run in history.runs))
    parts = map(_part_fields, with_causes(list(with_part_ids(history)), history))
    machines = (structs.asdict(machine) | {"kind": "machine", "agent": ""} for machine in history.machines)
    for fields in chain(_spawns(history), runs, parts, machines):
        fields["v"] = FORMAT_VERSION
        fields["timestamp"] = timestamp(fields["timestamp"].timestamp())
        fields["agent_key"] = cached_key(fields["agent"])
        fields["label"] = label or fields["label"]
        yield {column: fields.get(column) for column in COLUMNS}


def machine_from_export(fields: ExportFields) -> Machine:
    return convert(fields | {"timestamp": parse_time(fields["timestamp"])}, Machine, strict=False)


def run_from_export(fields: ExportFields | ExportedRun) -> PricedRun:
    """Convert an exported row to a run. Types are coerced, since a CSV file has only text."""
    row = convert(fields, ExportedRun, strict=False)
    return PricedRun(
        **_facts_in(row),
        cost=_cost(row, row.cost_usd),
        excess=_as_picodollars(row.excess_usd),
        turn_cost=_as_picodollars(row.turn_cost_usd),
        repriced=_as_picodollars(row.saved_usd if row.repriced_usd is None else row.repriced_usd),
    )


def part_from_export(fields: ExportFields | ExportedPart) -> PricedRun:
    row = convert(fields, ExportedPart, strict=False)
    kind = _KINDS.get(row.via, "unsaved")
    facts: ExportFields = _facts_in(row) | {"kind": kind, "via": "" if row.via in _KINDS else row.via}
    return PricedRun(**facts, agent="", cost=_cost(row, row.main_cost_usd))


def _facts_in(row: ExportedUsage) -> ExportFields:
    facts = dict(zip(_SHARED_FIELDS[type(row)], _SHARED_VALUES[type(row)](row), strict=True))
    facts["timestamp"], facts["tokens"] = parse_time(row.timestamp), Tokens(*_token_counts(row))
    facts["project"] = _project_name(row.project)
    return facts


def spawn_texts(row: ExportFields) -> dict[str, str]:
    """Return what an export repeats of a spawn's row."""
    return {name: text for name in _SPAWN_TEXTS if (text := row.get(name)) and isinstance(text, str)}


def _spawns(history: History) -> Iterator[ExportFields]:
    spawns = [(group, spawn) for group in (*history.spawns, *history.ended_turns) for spawn in group.spawns()]
    spawns.sort(key=lambda pair: (pair[1].timestamp, pair[1].line))
    return starmap(_spawn_fields, spawns)


def _spawn_fields(group: SpawnGroup, spawn: SpawnKey) -> ExportFields:
    return {
        **dict.fromkeys(_SPAWN_TEXTS, ""),
        **(spawn.row or {}),
        "session_id": spawn.session_id,
        "kind": "turn" if group.agent == MAIN_AGENT else "spawn",
        "timestamp": spawn.timestamp,
        "project": group.project,
        "spawn_id": spawn.id,
        "agent": group.agent,
        "verdict": group.verdict,
        "action": group.action,
        "unguarded": group.unguarded,
    }


def _run_fields(run: PricedRun, turn: Turn | None) -> ExportFields:
    """Return a run's row. A turn's whole cost is on its first run alone, so that a sum counts it once."""
    whole = turn.whole_cost if turn and turn.first.agent_id == run.agent_id else None
    amounts = {"cost_usd": run.cost, "excess_usd": run.excess, "repriced_usd": run.repriced, "turn_cost_usd": whole}
    dollars = {name: usd_if_known(amount) for name, amount in amounts.items()}
    own = {"kind": "run", "seconds": round(run.seconds), "running": run.running and bool(turn and turn.is_running)}
    return structs.asdict(run) | _token_fields(run) | dollars | own


def _part_fields(part: PricedRun) -> ExportFields:
    """Return a main conversation's fields. Its cost has its own column, so `cost_usd` sums agents only."""
    facts = {name: getattr(part, name) for name in _SHARED_FIELDS[ExportedPart]}
    own = {"kind": "main", "agent": MAIN_AGENT, "via": part.via or part.kind, "main_cost_usd": part.cost_usd}
    return facts | _token_fields(part) | own


def _token_fields(run: PricedRun) -> ExportFields:
    return {f"{kind}_tokens": count for kind, count in run.tokens._asdict().items()}


def _cost(row: ExportedUsage, dollars: float | None) -> Picodollars | None:
    if dollars is None and row.requests and not row.unpriced_models:
        raise ValueError("its cost was erased")
    return _as_picodollars(dollars)


def _as_picodollars(dollars: float | None) -> Picodollars | None:
    return None if dollars is None else round(dollars * PER_USD)
