"""Load the guard's decisions: the spawns and runs in the store, in logs and in exports, each counted once."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import msgspec
from msgspec import structs

from audit.history import SEVERAL, Gaps, Machine, PricedRun, SpawnGroup, SpawnKey, cached_key, identity
from audit.pricing.price_list import PriceList
from audit.row_formats import CSV_LAYOUT
from audit.sources.forgotten import Forgotten
from audit.sources.log_paths import is_export, project_name
from audit.sources.log_rows import Rows, decode_exported, decode_spawn
from audit.sources.scan import Scan
from audit.store.places import display_name
from audit.store.records import DecisionRecord, digest
from audit.store.results import read_results, write_results
from audit.store.tables import batches
from audit.usage import summed
from claude_code.project import Project
from common.row_batches import row_batches
from common.spreadsheet_numbers import AmbiguousNumberError

_ROWS_AT_ONCE = 4000  # few enough to still be in the processor's cache when they are packed
_RUNS_AT_ONCE = 100  # a decoded run holds a list for each of its requests
_TWIN_SECONDS = (-2, -1, 0, 1, 2)
_SPAWNS_OF_A_BUSY_WEEK = 1000


class _Week(NamedTuple):
    spawns: list[SpawnGroup]
    guarded_sessions: list[str]
    sessions_with_runs: list[str]  # their runs are read each time, since prices change


class Decisions:
    def __init__(self, prices: PriceList, gaps: Gaps, *, with_rows: bool = False) -> None:
        """Start with no rows. `with_rows` stores each spawn's whole row, for an export."""
        self.gaps = gaps
        self.guarded_sessions: set[str] = set()  # the sessions that have a journal
        self.guarded_since: list[int] = []  # for each project, whatever the period
        self.machines: list[Machine] = []
        self._prices, self._with_rows = prices, with_rows
        self._sources: list[list[SpawnGroup]] = []
        self._runs: dict[int, PricedRun] = {}

    def add_stored(self, scan: Scan) -> None:
        projects = scan.projects
        for project, weeks in scan.decided_weeks().items():
            rows = self._new_rows(display_name(project.name))
            for number, sessions in weeks.items():
                week = self._week(scan, project, number, sessions)
                rows.spawns += week.spawns
                self.guarded_sessions.update(week.guarded_sessions)
                for records in scan.decisions(project, week.sessions_with_runs):
                    for some in batches([each.content for each in records if each.kind == "run"], _RUNS_AT_ONCE):
                        rows.add(list(map(msgspec.json.decode, some)))
            self._add(rows, "")
        wanted = (each for each in projects.stored.values() if each.guarded_since)
        self.guarded_since = [each.guarded_since for each in wanted if projects.is_wanted(projects.of(each))]

    def add_file(self, path: str) -> None:
        rows = self._new_rows(project_name(path))
        decode = msgspec.json.decode if self._with_rows else decode_exported if is_export(path) else decode_spawn
        try:
            items = chain.from_iterable(row_batches(path, CSV_LAYOUT, decode))
            while some := list(islice(items, _ROWS_AT_ONCE)):
                rows.add(some)
        except OSError as error:
            self.gaps.unreadable[path] = error.strerror or "cannot be read"
        except AmbiguousNumberError as error:
            self.gaps.unreadable[path] = str(error)
        except (UnicodeError, csv.Error):
            self.gaps.unreadable[path] = "it is not a CSV file with our header. Export it again"
        else:
            self._add(rows, path)

    def leave_out(self, forgotten: Forgotten) -> None:
        """Drop what was forgotten, which a file that is read directly still contains."""
        if forgotten.sessions:
            covers = forgotten.covers
            self._runs = {
                key: run for key, run in self._runs.items() if not covers(run.session_id, run.retry_of or run.agent_id)
            }
            for groups in self._sources:
                groups[:] = [group.where(lambda spawn: not covers(spawn.session_id, spawn.id)) for group in groups]

    def spawns(self) -> tuple[list[SpawnGroup], set[int]]:
        """Return the spawns, and the identities of those that the guard saw."""
        guarded: set[int] = set()
        unguarded: set[int] = set()
        # MoAI-ADK's rows are known by their place, so only another source can repeat one.
        groups = [
            _unseen(group, unguarded if group.unguarded else guarded)
            if group.is_ours or len(self._sources) > 1
            else group
            for group in chain.from_iterable(self._sources)
        ]
        return groups, guarded

    def runs(self) -> list[PricedRun]:
        return _with_retries_added([run for run in self._runs.values() if run.kind == "agent"])

    def exported_parts(self) -> list[PricedRun]:
        """Return the parts of main conversations that came from exports."""
        return [run for run in self._runs.values() if run.kind != "agent"]

    def _week(self, scan: Scan, project: Project, number: int, sessions: list[str]) -> _Week:
        """Return a week's spawns in their groups. A busy week's are stored, until its sessions' decisions change."""
        if self._with_rows:
            return self._grouped(scan, project, sessions)
        tables, owner = scan.tables, digest((project.main, number))
        inputs = digest((scan.ids_of(project), tables.fingerprint(DecisionRecord, sessions)))
        if stored := read_results(tables, "spawns", {owner: inputs}):
            return msgspec.msgpack.decode(stored[owner], type=_Week)
        week = self._grouped(scan, project, sessions)
        if sum(group.count for group in week.spawns) >= _SPAWNS_OF_A_BUSY_WEEK:
            write_results(tables, "spawns", {owner: (inputs, msgspec.msgpack.encode(week))})
        return week

    def _grouped(self, scan: Scan, project: Project, sessions: list[str]) -> _Week:
        rows = self._new_rows(display_name(project.name))
        decode = msgspec.json.decode if self._with_rows else decode_spawn
        others: set[tuple[str, str]] = set()
        for records in scan.decisions(project, sessions):
            # A renamed project's log is stored under both of its names.
            spawns = {(each.session_id, each.key): each.content for each in records if each.kind == "spawn"}
            rows.add(list(map(decode, spawns.values())))
            others.update((each.kind, each.session_id) for each in records if each.kind != "spawn")
        guarded, with_runs = ([each for each in sessions if (kind, each) in others] for kind in ("session", "run"))
        return _Week(rows.spawns, guarded, with_runs)

    def _new_rows(self, project: str) -> Rows:
        return Rows(project, self._prices, with_rows=self._with_rows)

    def _add(self, rows: Rows, path: str) -> None:
        self.gaps.add_file(path, rows.lines - rows.blank_lines, rows.skipped_lines, rows.unreadable_rows)
        if rows.spawns:
            self._sources.append(_without_twins(rows.spawns))
        add_fullest(rows.runs, self._runs)
        self.machines += rows.machines


def add_fullest(new: Iterable[PricedRun], runs: dict[int, PricedRun]) -> None:
    """Add runs by their IDs. A resumed agent is logged again, and a later export repeats an earlier one."""
    for run in new:
        known = runs.setdefault(key := hash(run.part_id or (run.session_id, run.agent_id)), run)
        if known is not run:
            fuller = max(run, known, key=_fullness)
            runs[key] = structs.replace(fuller, rating=run.rating or known.rating, label=run.label or known.label)


def _fullness(run: PricedRun) -> tuple[float, ...]:
    return run.requests, run.seconds, run.tokens.output, not run.unfinished, run.turn_cost or 0, bool(run.causes)


def _without_twins(groups: list[SpawnGroup]) -> list[SpawnGroup]:
    """Return one log's spawns without MoAI-ADK's rows of those that we logged too."""
    ours = [group for group in groups if group.is_ours]
    theirs = [group for group in groups if not group.is_ours]
    if not (ours and theirs):
        return groups
    unpaired = Counter(moment for moment, _ in _moments(ours))
    sessions = {session_id for session_id, _, _ in unpaired}
    twins = set()
    for line, (session_id, agent, second) in sorted((line, at) for at, line in _moments(theirs) if at[0] in sessions):
        nearby = ((session_id, agent, second + offset) for offset in _TWIN_SECONDS)
        if moment := next(filter(unpaired.get, nearby), None):
            unpaired[moment] -= 1
            twins.add((session_id, line))
    if not twins:
        return groups
    return ours + [group.where(lambda spawn: (spawn.session_id, spawn.line) not in twins) for group in theirs]


def _moments(groups: list[SpawnGroup]) -> Iterator[tuple[tuple[str, str, int], int]]:
    for group in groups:
        for spawn in group.spawns():
            yield (spawn.session_id, cached_key(group.agent), int(spawn.timestamp.timestamp())), spawn.line


def _unseen(group: SpawnGroup, seen: set[int]) -> SpawnGroup:
    spawns: dict[int, SpawnKey] = {identity(spawn): spawn for spawn in reversed(group.spawns())}  # the first wins
    new = [spawn for key, spawn in spawns.items() if key not in seen]
    seen.update(spawns)
    return group if len(new) == group.count else group.with_spawns(new)


def _with_retries_added(runs: list[PricedRun]) -> list[PricedRun]:
    """Return one run for all attempts. A workflow starts a stalled agent again under a new ID, with a row for each."""
    retries = [run for run in runs if run.retry_of]
    if not retries:
        return runs
    firsts = {(run.session_id, run.agent_id): run for run in runs if not run.retry_of}
    for retry in retries:
        first = firsts.get(key := (retry.session_id, retry.retry_of))
        firsts[key] = _both(first, retry) if first else structs.replace(retry, agent_id=retry.retry_of, retry_of="")
    return list(firsts.values())


def _both(first: PricedRun, retry: PricedRun) -> PricedRun:
    changes: dict[str, object] = {"failed": retry.failed, "stopped": retry.stopped or first.stopped}
    changes["unfinished"] = retry.unfinished
    for name in ("seconds", "requests", "incomplete_requests", "cost", "excess", "repriced"):
        amounts = [amount for run in (first, retry) if (amount := getattr(run, name)) is not None]
        changes[name] = sum(amounts) if amounts else None
    for name in ("served_model", "served_effort", "unpriced_models"):
        words = {word for run in (first, retry) for word in getattr(run, name).split(SEVERAL)}
        changes[name] = SEVERAL.join(sorted(words - {""}))
    for name in ("off_policy", "off_effort"):
        changes[name] = getattr(first, name) or getattr(retry, name)
    return structs.replace(first, tokens=summed([first.tokens, retry.tokens]), **changes)
