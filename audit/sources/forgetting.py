"""Drop history from the store, its backups and the journals."""

import os
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from time import time

from audit import journal
from audit.history import History, PricedRun, Selection
from audit.outbox import withdraw
from audit.sources.forgotten import Dropped, Forgotten
from audit.sources.histories import Query
from audit.sources.part_ids import mark_of
from audit.sources.readings import stored_transcripts
from audit.sources.scan import sessions_in
from audit.store.database import Store
from audit.store.decisions import spans_of
from audit.store.location import store_path
from audit.store.packing import requests_in, unpack_calls, unpack_origin
from audit.store.records import (
    DecisionRecord,
    DerivedRecord,
    ForgottenRecord,
    LossRecord,
    ProjectRecord,
    RatingRecord,
    RequestsRecord,
    RunRecord,
    SpanRecord,
    TranscriptRecord,
)
from audit.store.results import drop_results
from audit.store.tables import Tables, batches
from audit.usage import Request, grouped
from claude_code.project import Project
from common.cache import cache_folder
from common.errors import UserError
from common.files import open_regular
from common.state_files import file_name
from resolver.config.copies import prune_copies

_TRANSCRIPTS_AT_ONCE = 100
_ROWS_WITH_PATHS = ("session", "rewrite", "question", "objections", "delegation")


class Forgetting:
    """A pending removal of history. `histories` shows what it would drop, and `carry_out` drops it."""

    def __init__(self, project: Project, selection: Selection, *, all_projects: bool = False) -> None:
        self._selection = selection
        self._store = Store(store_path())
        self._query = Query(self._store, project, None if all_projects else [project], is_strict=True)
        self.histories = self._query.run(self._read)
        _check(self._store)

    def carry_out(self) -> None:
        forgotten = self._store.run(self._forget)
        _check(self._store)
        for session_id in forgotten.sessions:
            _blank_journal(session_id, forgotten)
            withdraw(session_id)
        if not self._selection.narrows:
            _remove_traces(self._query.wanted, forgotten.sessions)

    def _read(self, tables: Tables) -> list[History]:
        sessions = sessions_in(tables, self._selection)
        return [self._selection.of(read(tables, sessions)) for read in (self._query.scanned, self._query.reported)]

    def _forget(self, tables: Tables) -> Forgotten:
        tables.verify()  # since the backup is about to go
        if tables.read(LossRecord):
            raise UserError(
                "Nothing was forgotten: it would also delete the damaged copy of the store, which may have history "
                "that is nowhere else. Restore a backup of your own, or run `audit forget --damaged` first."
            )
        with tables.transaction():
            spans = tables.read(SpanRecord)
            dropped = _dropped(self.histories, self._selection)
            whole = [] if self._selection.narrows else self._wanted_spans(tables, spans)
            for session_id, ids in _ids_in(tables, whole).items():
                dropped[session_id] = Dropped(ids.union(dropped.get(session_id, Dropped()).ids), ((0, time()),))
            forgotten = Forgotten(tables.read(ForgottenRecord))
            forgotten.add(dropped)
            forgotten.add(_copies_in_forks(tables, self.histories, dropped))
            touched = [span for span in spans if span.session_id in forgotten.sessions]
            _drop_decisions(tables, touched, forgotten)
            for some in batches([span for span in touched if span.source != span.project], _TRANSCRIPTS_AT_ONCE):
                _drop_usage(tables, list(some), forgotten)
            used = {span.project for span in tables.read(SpanRecord)}
            tables.write(forgotten.records(), (each for each in tables.read(ProjectRecord) if each.id not in used))
            if not self._store.problem:  # before the commit, so that a kill cannot leave forgotten data in the copies
                self._store.remove_copies("backup", "damaged", "format")
        with suppress(sqlite3.OperationalError):  # a full disk. Deleted rows are zeroed anyway
            tables.execute("VACUUM")  # which also clears the unused parts of pages
        self._store.back_up()
        return forgotten

    def _wanted_spans(self, tables: Tables, spans: list[SpanRecord]) -> list[SpanRecord]:
        projects = self._query.projects(tables)
        wanted = {each.id for each in projects.stored.values() if projects.is_wanted(projects.of(each))}
        return [span for span in spans if span.project in wanted]


def accept_losses() -> bool:
    """Stop naming what damage took, and remove the damaged file. Return whether there was any loss."""
    store = Store(store_path())

    def accept(tables: Tables) -> bool:
        tables.verify()
        tables.write(dropped=(losses := tables.read(LossRecord)))
        store.back_up()
        return bool(losses)

    had_losses = store.run(accept)
    _check(store)
    store.remove_copies("damaged")
    return had_losses


def _check(store: Store) -> None:
    if store.problem:
        raise UserError(f"Nothing was forgotten in {store.path}: {store.problem}.")


def _remove_traces(projects: list[Project] | None, session_ids: Iterable[str]) -> None:
    """Remove what else names these projects, or any. The next hook makes the copies of their config again."""
    prune_copies([project.main for project in projects] if projects else [""])
    in_terminals = glob(os.path.join(escape(journal.journal_folder()), "terminal*"))  # `delegate` needs them briefly
    for path in (*glob(os.path.join(escape(cache_folder()), "*.json*")), *in_terminals):
        with suppress(OSError):
            os.unlink(path)
    # Release 0.3 kept these in place of journals.
    evidence = journal.state_folder("evidence")
    folders = [os.path.join(evidence, file_name(project.main)) for project in projects] if projects else [evidence]
    for folder in (*folders, *(os.path.join(cache_folder(), "sessions", file_name(each)) for each in session_ids)):
        shutil.rmtree(folder, ignore_errors=True)


def _dropped(histories: list[History], selection: Selection) -> dict[str, Dropped]:
    ids: dict[str, set[str]] = defaultdict(set)
    for history in histories:
        for run in history.runs:
            ids[run.session_id].add(run.agent_id)
        for spawn in (spawn for group in (*history.spawns, *history.ended_turns) for spawn in group.spawns()):
            ids[spawn.session_id].add(spawn.id)
    with_main = {part.session_id for history in histories for part in history.main}
    start = selection.since.timestamp() if selection.since else 0
    end = min(selection.until.timestamp(), time()) if selection.until else time()  # a session may go on
    return {
        session_id: Dropped(frozenset(ids[session_id]), ((start, end),) if session_id in with_main else ())
        for session_id in with_main.union(ids)
    }


def _ids_in(tables: Tables, spans: list[SpanRecord]) -> dict[str, frozenset[str]]:
    """Return the IDs of all that some sessions contain, including what no report shows."""
    ids: dict[str, set[str]] = {span.session_id: set() for span in spans}
    projects, sources = {span.project for span in spans}, {span.source: span.session_id for span in spans}
    for decision in tables.read(DecisionRecord, ids):
        if decision.project in projects and decision.kind in ("spawn", "run"):
            ids[decision.session_id].add(decision.own_id)
    for run in tables.read(RunRecord, sources):
        if run.kind == "agent":
            ids[sources[run.transcript]].add(unpack_origin(run.origin).retry_of or run.key)
    for transcript in tables.read(TranscriptRecord, sources):
        ids[sources[transcript.id]].update(unpack_calls(transcript.calls))
    return {session_id: frozenset(own) for session_id, own in ids.items()}


def _copies_in_forks(tables: Tables, histories: list[History], dropped: dict[str, Dropped]) -> dict[str, Dropped]:
    """Return what forks repeat of the dropped sessions, which would count as their own once the originals are gone."""
    owners = {mark_of(request): session_id for history in histories for session_id, request in _main_requests(history)}
    copied: dict[str, set[str]] = defaultdict(set)
    originals: dict[str, set[str]] = defaultdict(set)
    for run in (run for run in tables.read(RunRecord) if owners and run.kind == "main"):
        for record in tables.read(RequestsRecord, [run.transcript]):
            for mark in map(mark_of, requests_in(record) if record.key == run.key else ()):
                if owners.get(mark, run.session_id) != run.session_id:
                    copied[run.session_id].add(mark)
                    originals[run.session_id].add(owners[mark])
    return {
        fork: Dropped(frozenset(marks).union(*(dropped[each].ids for each in originals[fork])))
        for fork, marks in copied.items()
    }


def _main_requests(history: History) -> Iterator[tuple[str, Request]]:
    """Yield the requests in a history's parts of main conversations, each with its session's ID."""
    parts: dict[tuple[str, str], list[PricedRun]] = defaultdict(list)
    for part in (part for part in history.main if part.kind == "main"):
        parts[part.transcript, part.agent_id].append(part)
    for alike in parts.values():
        requests = history.archive.requests(alike[0])
        groups = grouped(requests)
        for part in alike if requests else ():
            _, places = groups[part.part]
            yield from ((part.session_id, requests[place]) for place in places)


def _drop_decisions(tables: Tables, spans: list[SpanRecord], forgotten: Forgotten) -> None:
    decisions = tables.read(DecisionRecord, {span.session_id for span in spans})
    gone = list(filter(forgotten.covers_decision, decisions))
    for decision in gone:  # the ID of a row that has none of its own changes when its log is trimmed
        if decision.kind == "spawn":
            forgotten.add({decision.session_id: Dropped(frozenset([decision.key]))})
    left = spans_of(decision for decision in decisions if not forgotten.covers_decision(decision))
    ratings = [each for each in tables.read(RatingRecord) if forgotten.covers(each.session_id, each.agent_id)]
    tables.write(left, [*gone, *ratings, *(span for span in spans if span.source == span.project)])
    drop_results(tables)


def _drop_usage(tables: Tables, spans: list[SpanRecord], forgotten: Forgotten) -> None:
    ids = [span.source for span in spans]
    tables.write(dropped=[*spans, *tables.read(DerivedRecord, ids)])
    for span, stored in zip(spans, map(stored_transcripts(tables, ids).__getitem__, ids), strict=True):
        if stored.transcript:
            dropped = forgotten.sessions[span.session_id]
            # A run whose single requests were lost cannot be cut, so it goes or stays as a whole.
            kept = [
                run for run in stored.runs if not (run.key in dropped.ids if run.kind == "agent" else dropped.spans)
            ]
            left = forgotten.left_of(stored.reading())
            is_forgotten = not left.runs and bool(stored.runs or dropped.spans)
            records = stored._replace(runs=kept).records(stored.transcript, left, is_forgotten=is_forgotten)
            tables.write(records, [*stored.runs, *stored.requests])


def _blank_journal(session_id: str, forgotten: Forgotten) -> None:
    """Overwrite forgotten rows with spaces, which is safe while a session appends. The limits' counts stay."""
    dropped = forgotten.sessions[session_id]
    with suppress(FileNotFoundError), open(journal.journal_path(session_id), "r+b", 0, opener=open_regular) as file:
        offset = 0
        for line in file.read().split(b"\n"):
            row = journal.parse_row(line) or {}
            ids = (row.get(name) for name in ("agent_id", "tool_use_id", "retry_of"))
            is_decision = row.get("kind") in ("spawn", "run") and not dropped.ids.isdisjoint(ids)
            is_timed = row.get("kind") in ("request", *_ROWS_WITH_PATHS)
            if is_decision or (is_timed and dropped.covers_time(row["timestamp"])):
                file.seek(offset)
                file.write(b" " * len(line))
            offset += len(line) + 1
