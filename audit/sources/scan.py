"""Query the store for the sessions in a period. The result has no prices or policy yet."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from operator import attrgetter
from typing import TypeVar
from zlib import crc32

from audit.history import Archive, Compute, PricedRun, Selection
from audit.sources.projects import Projects
from audit.sources.reconciling import FoundRun, counted_once
from audit.sources.transcript_import import map_tasks
from audit.store import packing
from audit.store.database import DAY, Store, StoreError
from audit.store.records import DecisionRecord, DerivedRecord, RequestsRecord, RunRecord, SpanRecord, TranscriptRecord
from audit.store.results import read_results, write_results
from audit.store.tables import Tables, batches
from audit.usage import Request
from claude_code.billing import SessionBill
from claude_code.conversations import AgentCall, Origin
from claude_code.project import Project
from claude_code.repositories import FIRST_COMMIT
from claude_code.transcript_paths import projects_folder, session_of
from claude_code.transcripts import READER_VERSION

_MARGIN = DAY  # an agent that outlives /clear goes on in the next session
_SESSIONS_AT_ONCE = 100
_WEEK = 7 * DAY
_PARALLEL_ABOVE_REQUESTS = 10_000
_RUNS_DERIVED_AT_ONCE = 3000  # the requests of all of them are in memory

Result = TypeVar("Result")
_Version = tuple[int, str, int]  # a run's transcript, key and fingerprint


def sessions_in(tables: Tables, period: Selection) -> set[str]:
    """Return the sessions that were active in a period, with the originals of those that are forks."""
    since = int(period.since.timestamp()) - _MARGIN if period.since else -sys.maxsize
    until = int(period.until.timestamp()) + _MARGIN if period.until else sys.maxsize
    sessions = tables.find_sessions("ended >= ? AND started <= ?", (since, until))
    # A fork begins with a copy of requests from when its original was active, and carries on its original's bill.
    earlier = [span for span in tables.read(SpanRecord, sessions) if span.started < since] if period.since else []
    for some in batches(earlier, 100):
        condition = " OR ".join(["(? BETWEEN started AND ended OR bill = ?)"] * len(some))
        sessions |= tables.find_sessions(
            condition, [value for span in some for value in (span.started, span.bill or None)]
        )
    return sessions


def sessions_of_trials(tables: Tables, trial_ids: Iterable[str]) -> set[str]:
    return {session for trial in trial_ids for session in tables.find_sessions("instr(trials, ?)", (trial,))}


class Scan:
    """Some sessions of the wanted projects, with each run and each request counted once."""

    def __init__(self, tables: Tables, projects: Projects, sessions: Iterable[str]) -> None:
        self.tables, self.projects = tables, projects
        with tables.transaction(writes=False):
            spans = tables.read(SpanRecord, sessions)
            stored = {span.project for span in spans} & projects.stored.keys()
            self._owners = {each: projects.of(projects.stored[each]) for each in sorted(stored)}
            unwanted = {each for each, project in self._owners.items() if not projects.is_wanted(project)}
            spans = [span for span in spans if span.project not in unwanted]
            ids = {span.source for span in spans if span.source != span.project}
            transcripts, records = tables.read(TranscriptRecord, ids), tables.read(RunRecord, ids)
        self._decided = [span for span in spans if span.source == span.project]
        top = os.path.join(projects_folder(), "")
        paths = {os.path.join(top, each.name.replace("/", os.sep)): each for each in transcripts}
        project_of = cache(projects.of_transcript)
        self.project_of: dict[str, Project] = {}  # by a transcript's path. Each session's own comes before its agents'
        for path in sorted(paths, key=lambda path: (session_of(path), path)):
            if projects.is_wanted(project := project_of(paths[path].project, "" if paths[path].project else path)):
                self.project_of[path] = project
        self._transcripts = {path: paths[path] for path in self.project_of}
        self._records: dict[int, list[RunRecord]] = defaultdict(list)
        for record in records:
            self._records[record.transcript].append(record)

        self.skipped_lines = sum(transcript.skipped_lines for transcript in self._transcripts.values())
        self.calls: dict[str, tuple[str, AgentCall]] = {}  # by tool_use_id, with the transcript's path
        self.bills: dict[str, dict[str, SessionBill]] = defaultdict(dict)  # by when they were opened, then by session
        found: list[FoundRun] = []
        for path, transcript in self._transcripts.items():
            for tool_use_id, call in packing.unpack_calls(transcript.calls).items():
                self.calls.setdefault(tool_use_id, (path, call))
            runs = sorted(self._records[transcript.id], key=lambda run: run.kind != "main")
            if runs and (bill := packing.unpack_bill(transcript.bill)):
                self.bills[bill.opened][runs[0].session_id] = bill
            found += (
                FoundRun(path, run, self._origin_of(run), packing.unpack_subtotals(run.subtotals)) for run in runs
            )
        self.runs, self.relatives = counted_once(found, partial(_stored_requests, tables))

    def decided_weeks(self) -> dict[Project, dict[int, list[str]]]:
        """Return each project's sessions that have decisions, by the week in which they began."""
        weeks: dict[Project, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        seen = set()  # a renamed project's log is stored under both of its names
        for span in sorted(self._decided, key=attrgetter("started")):
            if (project := self._owners.get(span.project)) and (key := (project, span.session_id)) not in seen:
                seen.add(key)
                weeks[project][span.started // _WEEK].append(span.session_id)
        return weeks

    def decisions(self, project: Project, sessions: Sequence[str]) -> Iterator[list[DecisionRecord]]:
        """Yield what the guard wrote in a project, some whole sessions at a time, in the order of its files."""
        ids = self.ids_of(project)
        for some in batches(sessions, _SESSIONS_AT_ONCE):
            own = [record for record in self.tables.read(DecisionRecord, some) if record.project in ids]
            yield sorted(own, key=attrgetter("line"))

    def ids_of(self, project: Project) -> list[int]:
        return [project_id for project_id, owner in self._owners.items() if owner == project]

    def journal_rows(self) -> list[DecisionRecord]:
        """Return the requests and totals that these sessions' journals contain."""
        served = {found.record.session_id for found in self.runs}
        sessions = [span.session_id for span in self._decided if span.session_id in served]
        return [each for each in self.tables.read(DecisionRecord, sessions) if each.kind in ("request", "total")]

    def repository_of(self, path: str) -> str:
        """Return a transcript's repository. A project's remote also names the sessions from before it had one."""
        stored = self.projects.stored.get(self._transcripts[path].project)
        name = stored.repository if stored else ""
        return name if _is_remote(name) else self._remotes.get(self.project_of[path], name)

    @cached_property
    def _remotes(self) -> dict[Project, str]:
        stored = self.projects.stored.values()
        return {self.projects.of(each): each.repository for each in stored if _is_remote(each.repository)}

    @cached_property
    def _origins(self) -> dict[str, list[tuple[str, Origin]]]:
        """Return what each transcript says about each agent, with that transcript's session."""
        origins = defaultdict(list)
        for transcript in self._transcripts.values():
            for run in self._records[transcript.id][:1]:
                for agent_id, origin in packing.unpack_origins(transcript.origins).items():
                    origins[agent_id].append((run.session_id, origin))
        return origins

    def _origin_of(self, record: RunRecord) -> Origin:
        """Return how a run began. Older clients say so only in its parent's transcript, which /clear may have ended."""
        origin = packing.unpack_origin(record.origin)
        if record.kind == "agent" and not (origin.agent and origin.tool_use_id):
            by_session: dict[str, Origin] = {}
            for session_id, told in self._origins.get(record.key, ()):
                by_session[session_id] = told.completed_by(by_session.get(session_id, told))
            for other in (by_session.get(record.session_id, origin), *by_session.values()):
                if origin.tool_use_id in ("", other.tool_use_id):
                    origin = origin.completed_by(other)
        return origin


class StoredRequests(Archive):
    """The individual requests of a scan's runs, which are read from the store on demand."""

    def __init__(self, store: Store, runs: list[FoundRun], after_reading: Callable[[], object]) -> None:
        self._store, self._after_reading = store, after_reading
        self._runs = {(found.path, found.record.key): found for found in runs}

    def requests(self, run: PricedRun) -> Sequence[Request]:
        found = self._found(run)
        return (found and self._run(lambda tables: _requests(tables, found))) or ()

    def inherited(self, run: PricedRun) -> Sequence[Request]:
        return found.inherited if (found := self._found(run)) else ()

    def derived(self, name: str, version: int, compute: Compute, runs: Sequence[PricedRun]) -> list[bytes | None]:
        founds = list(map(self._found, runs))
        keys = [found and (found.record.transcript, found.record.key, _fingerprint(found, version)) for found in founds]
        wanted = {key: (run, found) for key, run, found in zip(keys, runs, founds, strict=True) if key and found}
        contents = self._run(lambda tables: _derived(tables, name, compute, wanted, is_hurried=self._store.is_hurried))
        return [contents.get(key) if key else None for key in keys]

    def results(self, name: str, inputs: Mapping[int, int]) -> dict[int, bytes]:
        return self._run(lambda tables: read_results(tables, name, inputs))

    def save_results(self, name: str, results: Mapping[int, tuple[int, bytes]]) -> None:
        if results and self._store.path and not self._store.problem:
            with suppress(StoreError):  # they only save time, so they are worth neither a wait nor a warning
                Store(self._store.path, is_hurried=True).run(lambda tables: write_results(tables, name, results))

    def _run(self, work: Callable[[Tables], Result]) -> Result:
        result = self._store.run(work)
        self._after_reading()
        return result

    def _found(self, run: PricedRun) -> FoundRun | None:
        return None if run.kind == "unsaved" else self._runs.get((run.transcript, run.agent_id))


def _derived(
    tables: Tables, name: str, compute: Compute, wanted: dict[_Version, tuple[PricedRun, FoundRun]], *, is_hurried: bool
) -> dict[_Version, bytes]:
    """Return the stored results for these versions of runs, after computing and storing those that are missing."""
    records = tables.read(DerivedRecord, (transcript for transcript, _, _ in wanted))
    contents = {(each.transcript, each.key, each.fingerprint): each.content for each in records if each.name == name}
    missing = [key for key in wanted if key not in contents]
    for keys in batches(missing, _RUNS_DERIVED_AT_ONCE):
        new = _compute_all(tables, compute, {key: wanted[key] for key in keys}, is_hurried=is_hurried)
        tables.write(DerivedRecord(transcript, key, name, mark, each) for (transcript, key, mark), each in new.items())
        contents |= new
    return contents


def _compute_all(
    tables: Tables, compute: Compute, runs: dict[_Version, tuple[PricedRun, FoundRun]], *, is_hurried: bool
) -> dict[_Version, bytes]:
    stored = {(each.transcript, each.key): each for each in tables.read(RequestsRecord, (key[0] for key in runs))}
    tasks = {
        key: (run, stored[key[:2]] if found.requests is None else found.requests)
        for key, (run, found) in runs.items()
        if found.requests is not None or key[:2] in stored
    }
    size = sum(subtotal.requests for _, found in runs.values() for subtotal in found.usage)
    is_large = size > _PARALLEL_ABOVE_REQUESTS and not is_hurried  # a hook starts no workers
    results = map_tasks(partial(_computed, compute), list(tasks.values()), is_large=is_large)
    return dict(zip(tasks, results, strict=True))


def _computed(compute: Compute, task: tuple[PricedRun, RequestsRecord | Sequence[Request]]) -> bytes:
    run, requests = task
    return compute(run, packing.requests_in(requests) if isinstance(requests, RequestsRecord) else requests)


def _is_remote(repository: str) -> bool:
    return bool(repository) and not repository.startswith(FIRST_COMMIT)


def _requests(tables: Tables, found: FoundRun) -> Sequence[Request] | None:
    return _stored_requests(tables, found.record) if found.requests is None else found.requests


def _stored_requests(tables: Tables, run: RunRecord) -> Sequence[Request] | None:
    """Return None for a run whose single requests an earlier release lost."""
    records = (record for record in tables.read(RequestsRecord, [run.transcript]) if record.key == run.key)
    return next(map(packing.requests_in, records), None)


def _fingerprint(found: FoundRun, version: int) -> int:
    facts = (version, READER_VERSION, found.record.ended, found.origin, found.usage, len(found.inherited))
    return crc32(packing.pack(facts), crc32(found.record.identities))
