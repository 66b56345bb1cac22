"""Convert the rows of journals and logs to the store's records. A row that is in both is stored once."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any
from zlib import crc32

import msgspec
from msgspec import convert

from audit import row_formats
from audit.history import FIRST_YEAR, LAST_YEAR, parse_time
from audit.row_formats import LoggedRun, ParsedSpawn, RequestRow, TotalRow
from audit.store.records import DecisionKind, DecisionRecord, SpanRecord
from audit.store.tables import Tables

_FIELDS_OF_MOAI = ("timestamp", "session_id", "agent", "declared_model", "resolved_model", "verdict", "tool_use_id")
_PROVISIONAL = b'"provisional":true'
_MOST_TOKENS = 10**10  # in one run

_encode = msgspec.json.Encoder().encode
_key = attrgetter("session_id", "project", "kind", "key")


def logged_decision(fields: dict[str, Any], project: int, line: int, repeats: Counter[str]) -> DecisionRecord | None:
    """Return the record of a spawn or run, or None for another tool's other rows. Raise if the row is invalid.

    Rows without an ID can be alike in every byte, so `repeats` counts them as a file is read.
    """
    if "served" in fields:
        run = convert(fields, LoggedRun, strict=False)
        if sum(sum(map(sum, served.requests)) for served in run.served) > _MOST_TOKENS:
            raise ValueError("no run is this large")
        return _record("run", run.agent_id, run.retry_of or run.agent_id, fields, project, line)
    if not row_formats.is_spawn(fields):
        return None
    spawn = convert(fields, ParsedSpawn)
    if row_formats.verdict_of(spawn.verdict, is_ours=bool(spawn.action)) is None:
        if spawn.action:
            raise ValueError("unknown verdict")
        return None
    if not FIRST_YEAR <= spawn.timestamp.year <= LAST_YEAR:
        raise ValueError("not a time")
    second = int(spawn.timestamp.timestamp())
    key = own_id = spawn.spawn_id or spawn.tool_use_id or spawn.agent_id
    if not (own_id and spawn.action):
        likeness = f"{second}/{_likeness(spawn.session_id, spawn.agent, spawn.verdict, spawn.action)}"
        repeats[likeness] = count = repeats.get(likeness, 0) + 1
        key, own_id = f"{likeness}/{count}", own_id or f"{second}#{line}"
        fields = fields.copy() if spawn.action else {name: fields[name] for name in _FIELDS_OF_MOAI if name in fields}
        fields["spawn_id"] = own_id
    content = _encode(fields)
    return DecisionRecord(spawn.session_id, project, "spawn", key, own_id, line, second, second, spawn.trial, content)


def journal_decision(row: dict[str, Any], project: int, line: int, repeats: Counter[str]) -> DecisionRecord | None:
    """Return the record of a journal's row. Raise if the row is invalid."""
    kind, key = row.pop("kind"), str(row.pop("key"))
    if kind in ("spawn", "run"):
        return logged_decision(row, project, line, repeats)
    if kind == "session":
        row = {name: row[name] for name in ("timestamp", "session_id", "branch") if name in row}
    else:
        convert(row, RequestRow if kind == "request" else TotalRow)
    return _record(kind, key, key, row, project, line)


def add_decisions(tables: Tables, records: Iterable[DecisionRecord]) -> None:
    records = list(records)
    with tables.transaction():
        stored = {_key(each): each for each in tables.read(DecisionRecord, {each.session_id for each in records})}
        new = {}
        for record in records:
            known = stored.get(key := _key(record))
            if known is None or _replaces(record, known):
                stored[key] = new[key] = record
        tables.write([*new.values(), *spans_of(stored.values())])


def spans_of(decisions: Iterable[DecisionRecord]) -> list[SpanRecord]:
    """Return the spans of sessions, given all of their decisions."""
    sessions: dict[tuple[str, int], list[DecisionRecord]] = defaultdict(list)
    for decision in decisions:
        sessions[decision.session_id, decision.project].append(decision)
    return [
        SpanRecord(
            session_id,
            source=project,
            project=project,
            started=min(each.started for each in own),
            ended=max(each.ended for each in own),
            trials="\n".join(sorted({each.trial for each in own if each.trial})),
        )
        for (session_id, project), own in sessions.items()
    ]


def _likeness(*texts: str) -> int:
    """Return a number for these texts. A forgotten row's key stays in the store, and must not name its agent."""
    return crc32("\n".join(texts).encode(errors="replace"))


def _record(kind: DecisionKind, key: str, own_id: str, row: dict[str, Any], project: int, line: int) -> DecisionRecord:
    ended = int(parse_time(row["timestamp"]).timestamp())
    started = int(parse_time(row["started"]).timestamp()) if row.get("started") else ended
    session_id, trial = str(row["session_id"]), str(row.get("trial") or "")
    first, last = sorted((started, ended))
    return DecisionRecord(session_id, project, kind, key, own_id, line, first, last, trial, _encode(row))


def _replaces(record: DecisionRecord, known: DecisionRecord) -> bool:
    """Return whether a row supersedes one with its key. Runs and totals grow, and a spawn's first final row stands."""
    if record.kind == "spawn":
        return _PROVISIONAL in known.content and record.content != known.content
    return record.kind in ("run", "total") and record.content != known.content and _size(record) >= _size(known)


def _size(record: DecisionRecord) -> tuple[float, ...]:
    row = msgspec.json.decode(record.content)
    if record.kind == "total":
        return (row["cost_usd"],)
    requests = [request for served in convert(row, LoggedRun, strict=False).served for request in served.requests]
    return len(requests), record.ended - record.started, sum(output for _, output, *_ in requests)
