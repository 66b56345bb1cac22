"""Turning a stretch of a log or export into spawns and priced runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct, convert, structs
from msgspec.json import Decoder

from audit.analysis.assessment import assess
from audit.history import FIRST_YEAR, LAST_YEAR, UNKNOWN, PricedRun, RunFacts, SpawnGroup, parse_time
from audit.pricing.price_list import PER_USD, PriceList
from audit.sources import moai
from audit.sources.exports import part_from_export, run_from_export
from audit.sources.log_paths import project_name
from audit.sources.row_formats import LoggedRun, SpawnRow
from audit.store.places import display_name
from audit.usage import Subtotal, Terms, is_helper, subtotals_of
from claude_code.billing import SHAPE_ERRORS
from claude_code.names import DEFAULT_AGENT
from common.row_batches import BLANK
from resolver.verdicts import ACTIONS, VERDICTS, Action, Verdict

decode_spawn = Decoder(SpawnRow).decode

_MAX_RUN_COST = 10**6 * PER_USD
_KEYS_OF_OUR_ROWS = frozenset({"verdict", "served", "agent_key"})


class Chunk(Struct, array_like=True):
    """What some neighbouring lines hold."""

    spawns: list[SpawnGroup] = []
    runs: list[PricedRun] = []
    lines: int = 0
    blank_lines: int = 0
    skipped_lines: int = 0
    unreadable_rows: int = 0


class _Judgement(NamedTuple):
    """The fields of a spawn's row that decide its group."""

    agent: str
    verdict: str
    action: str = ""  # MoAI-ADK's rows have only the fields above
    resolved_model: str = ""
    injected_model: str = ""
    reason: str = ""
    project: str = ""
    label: str = ""
    unguarded: object = None


_judgement_of = attrgetter(*_Judgement._fields)


def read_chunk(items: Iterable[Any], first_line: int, path: str, prices: PriceList) -> Chunk:
    """`items` are lines as `row_batches` gives them. A report spends its time here, so a spawn's row meets no call."""
    chunk = Chunk()
    line = first_line - 1
    project = project_name(path)
    alike: dict[tuple[Any, ...], list[tuple[datetime, str, str, int]]] = defaultdict(list)
    for line, item in enumerate(items, first_line):
        row = item if type(item) is SpawnRow else _sort_out(item, chunk, project, prices)
        if row is None:
            continue
        if not FIRST_YEAR <= row.timestamp.year <= LAST_YEAR:
            _skip_rows(chunk, 1)
        elif row.action:
            own_id = row.spawn_id or row.tool_use_id or row.agent_id
            alike[_judgement_of(row)].append((row.timestamp, row.session_id, own_id, line))
        elif not (row.agent_id or row.kind or row.event or row.served_model or row.served_models):
            alike[row.agent, row.verdict].append((row.timestamp, row.session_id, row.spawn_id or row.tool_use_id, line))
    chunk.lines = line + 1 - first_line
    for fields, spawns in alike.items():
        judgement = _Judgement(*fields)
        if group := _empty_group(judgement, project):
            chunk.spawns.append(group.holding(spawns))
        elif judgement.action:
            _skip_rows(chunk, len(spawns))
    return chunk


def _sort_out(item: Any, chunk: Chunk, project: str, prices: PriceList) -> SpawnRow | None:
    """For a line that did not decode as a spawn: a run, a row of a CSV file, or something to skip."""
    if item is BLANK:
        chunk.blank_lines += 1
        return None
    try:
        if item.get("kind") == "run":
            chunk.runs.append(run_from_export(item))
        elif item.get("kind") == "main":
            chunk.runs.append(part_from_export(item))
        elif "served" in item:
            chunk.runs.extend(_logged_run(convert(item, LoggedRun, strict=False), project, prices))
        elif "action" in item or "agent_key" in item or _is_no_other_row_of_moai(item):
            return convert(item, SpawnRow)
    except SHAPE_ERRORS:
        chunk.skipped_lines += 1
        chunk.unreadable_rows += isinstance(item, dict) and not _KEYS_OF_OUR_ROWS.isdisjoint(item)
    return None


def _is_no_other_row_of_moai(item: dict[str, Any]) -> bool:
    """Its rows of other kinds share our log, and are no fault."""
    is_a_spawn = "verdict" in item and not any(map(item.get, moai.SIGNS_OF_ANOTHER_KIND))
    return is_a_spawn or not item.keys() >= {"timestamp", "session_id"}


def _skip_rows(chunk: Chunk, count: int) -> None:
    chunk.skipped_lines += count
    chunk.unreadable_rows += count


def _empty_group(row: _Judgement, project: str) -> SpawnGroup | None:
    """None if the verdict is not one that we know."""
    is_ours = bool(row.action)
    written = row.verdict if is_ours else moai.NEWER_VERDICTS.get(row.verdict, row.verdict)
    verdict: Verdict | None = next((known for known in VERDICTS if known == written), None)
    action: Action = next((known for known in ACTIONS if known == row.action), "none")
    if verdict is None:
        return None
    if row.reason == "economy" and verdict != "unmapped":  # the caller could not know of the cheaper profile
        verdict = "ok"
    only_lowered = row.injected_model not in ("", row.resolved_model)  # to the ceiling
    is_corrected = action in ("blocked", "limited") or (action == "injected" and not only_lowered)
    agent = row.agent if is_ours else row.agent or DEFAULT_AGENT
    project = display_name(row.project) or project
    unguarded = str(row.unguarded).lower() == "true"
    return SpawnGroup(agent, verdict, action, is_corrected, project, row.label, is_ours, unguarded)


def _logged_run(row: LoggedRun, project: str, prices: PriceList) -> Iterator[PricedRun]:
    """Nothing for one of the client's helpers, which the first release logged as an agent."""
    if is_helper(row.agent_id, row.agent):
        return
    started = row.started or row.timestamp
    facts = RunFacts(
        timestamp=parse_time(started),
        project=project,
        session_id=row.session_id,
        agent_id=row.agent_id,
        agent=row.agent or UNKNOWN,
        tool_use_id=row.tool_use_id,
        via=row.via,
        retry_of=row.retry_of,
        seconds=max((parse_time(row.timestamp) - parse_time(started)).total_seconds(), 0),
        failed=row.failed,
        unguarded=True,  # until its spawn is found
        stopped=row.stopped,
        profile=row.profile,
        source=row.source,
        resolved_model=row.resolved_model,
        resolved_effort=row.resolved_effort,
        ceiling=row.ceiling,
        unaided_model=row.unaided_model,
        unaided_effort=row.unaided_effort,
        trial=row.trial,
        arm=row.arm,
        aliases=row.aliases,
    )
    usage: list[Subtotal] = []
    for is_advisor, entries in ((False, row.served), (True, row.advisors)):
        for entry in entries:
            terms = Terms(entry.model, entry.effort, entry.fast, entry.us_only, is_advisor)
            usage += subtotals_of(started, terms, entry.requests, entry.incomplete_requests, entry.web_searches)
    run = assess(facts, usage, prices)
    if any(abs(amount or 0) > _MAX_RUN_COST for amount in (run.cost, run.excess, run.repriced)):
        raise ValueError("no run costs this much")
    yield structs.replace(run, usage=())  # a log can hold too many to keep
