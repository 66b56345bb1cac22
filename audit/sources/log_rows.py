"""Turn the rows of a log or export into spawns and priced runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

from msgspec import convert, structs
from msgspec.json import Decoder

from audit.analysis.assessment import assess
from audit.history import FIRST_YEAR, LAST_YEAR, UNKNOWN, Draw, Machine, PricedRun, RunFacts, SpawnGroup, parse_time
from audit.pricing.price_list import PER_USD, PriceList
from audit.row_formats import (
    KEYS_OF_OUR_ROWS,
    ExportedPart,
    ExportedRun,
    ExportedUsage,
    LoggedRun,
    ParsedSpawn,
    is_spawn,
    verdict_of,
)
from audit.sources.exports import machine_from_export, part_from_export, run_from_export, spawn_texts
from audit.store.places import display_name
from audit.usage import Subtotal, Terms, is_helper, subtotals_of, without_copy_suffix
from claude_code.billing import SHAPE_ERRORS
from claude_code.names import DEFAULT_AGENT
from common.row_batches import BLANK
from resolver.verdicts import ACTIONS, Action

decode_spawn = Decoder(ParsedSpawn).decode

_MAX_RUN_COST = 10**6 * PER_USD
_FROM_EXPORT: dict[str, Callable[[Any], PricedRun]] = {"run": run_from_export, "main": part_from_export}
_DECODERS: dict[bytes, Callable[[bytes], Any]] = {
    b'{"kind":"run"': Decoder(ExportedRun).decode,
    b'{"kind":"main': Decoder(ExportedPart).decode,
    b'{"kind":"mach': Decoder().decode,
}


def decode_exported(line: bytes) -> Any:
    """Decode a line of an export straight into the type that its start names."""
    return _DECODERS.get(line[:13], decode_spawn)(line)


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
    trial: str = ""
    arm: str = ""
    turn_id: str = ""
    control_model: str = ""


_judgement_of = attrgetter(*_Judgement._fields)


class Rows:
    """The contents of one log or export, as far as it has been read."""

    def __init__(self, project: str, prices: PriceList, *, with_rows: bool) -> None:
        self.spawns: list[SpawnGroup] = []
        self.runs: list[PricedRun] = []
        self.machines: list[Machine] = []
        self.lines = self.blank_lines = self.skipped_lines = self.unreadable_rows = 0
        self._project, self._prices, self._with_rows = project, prices, with_rows

    def add(self, items: Sequence[Any]) -> None:
        """Add lines as `row_batches` gives them. A report spends its time here, so a spawn's row meets no call."""
        alike: dict[tuple[Any, ...], list[tuple[object, ...]]] = defaultdict(list)
        with_rows = self._with_rows
        for line, item in enumerate(items, self.lines):
            row = item if type(item) is ParsedSpawn else self._sort_out(item)
            if row is None:
                continue
            own_id = row.spawn_id or row.tool_use_id or row.agent_id
            spawn = (row.timestamp, row.session_id, own_id, line, spawn_texts(item) if with_rows else None)
            if not FIRST_YEAR <= row.timestamp.year <= LAST_YEAR:
                self._skip_rows(1)
            elif row.action:
                alike[_judgement_of(row)].append(spawn)
            elif not (row.agent_id or row.kind or row.event or row.served_model or row.served_models):
                alike[row.agent, row.verdict].append(spawn)
        self.lines += len(items)
        for fields, spawns in alike.items():
            judgement = _Judgement(*fields)
            if group := _empty_group(judgement, self._project):
                self.spawns.append(group.with_spawns(spawns))
            elif judgement.action:
                self._skip_rows(len(spawns))

    def _sort_out(self, item: Any) -> ParsedSpawn | None:
        """Handle a line that did not decode as a spawn: a run, a row of a CSV file, or something to skip."""
        if item is BLANK:
            self.blank_lines += 1
            return None
        try:
            if type(item) is ExportedRun:
                self.runs.append(run_from_export(item))
            elif type(item) is ExportedPart:
                self.runs.append(part_from_export(item))
            elif item.get("kind") in _FROM_EXPORT:
                self.runs.append(_FROM_EXPORT[item["kind"]](item))
            elif item.get("kind") == "machine":
                self.machines.append(machine_from_export(item))
            elif "served" in item:
                self.runs.extend(_logged_run(convert(item, LoggedRun, strict=False), self._project, self._prices))
            elif is_spawn(item):
                return convert(item, ParsedSpawn)
        except SHAPE_ERRORS:
            self.skipped_lines += 1
            self.unreadable_rows += isinstance(item, ExportedUsage) or (
                isinstance(item, dict) and not KEYS_OF_OUR_ROWS.isdisjoint(item)
            )
        return None

    def _skip_rows(self, count: int) -> None:
        self.skipped_lines += count
        self.unreadable_rows += count


def _empty_group(row: _Judgement, project: str) -> SpawnGroup | None:
    """Return None if the verdict is not one that we know."""
    is_ours = bool(row.action)
    verdict = verdict_of(row.verdict, is_ours=is_ours)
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
    draw = Draw(row.trial, row.arm, row.turn_id, row.control_model) if row.trial and row.arm else None
    return SpawnGroup(agent, verdict, action, is_corrected, project, row.label, is_ours, unguarded, draw)


def _logged_run(row: LoggedRun, project: str, prices: PriceList) -> Iterator[PricedRun]:
    """Yield nothing for one of the client's helpers, which the first release logged as an agent."""
    if is_helper(row.agent_id, row.agent):
        return
    started = row.started or row.timestamp
    facts = RunFacts(
        timestamp=parse_time(started),
        project=project,
        session_id=intern(row.session_id),  # a log repeats these texts in thousands of runs
        agent_id=without_copy_suffix(row.agent_id),
        agent=intern(row.agent or UNKNOWN),
        tool_use_id=row.tool_use_id,
        via=row.via,
        retry_of=row.retry_of,
        seconds=max((parse_time(row.timestamp) - parse_time(started)).total_seconds(), 0),
        failed=row.failed,
        unguarded=True,  # until its spawn is found
        stopped=row.stopped,
        profile=intern(row.profile),
        source=intern(row.source),
        resolved_model=intern(row.resolved_model),
        resolved_effort=intern(row.resolved_effort),
        ceiling=row.ceiling,
        unaided_model=row.unaided_model,
        unaided_effort=row.unaided_effort,
        trial=row.trial,
        arm=row.arm,
        turn_id=row.turn_id,
        control_model=row.control_model,
        unfinished=row.unfinished,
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
    yield structs.replace(run, usage=())  # a log can contain too many to keep
