"""Load the history for a command: import what is new, and then query the requested period."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from audit.analysis.trials.turns import drawn_turns
from audit.history import Gaps, History, Selection
from audit.pricing.own_prices import own_prices
from audit.sources.branches import name_detached_branches
from audit.sources.forgotten import Forgotten
from audit.sources.importing import Import
from audit.sources.log_import import importable_logs, note_gaps
from audit.sources.log_paths import files_at, is_whole_project, logs_of, project_of
from audit.sources.projects import Projects
from audit.sources.ratings import add_ratings
from audit.sources.replay import replay
from audit.sources.scan import Scan, StoredRequests, sessions_in, sessions_of_trials
from audit.sources.transcript_import import ProgressCallback
from audit.store.database import ACCEPT_LOSS, Store, StoreError
from audit.store.location import store_path
from audit.store.records import ForgottenRecord, LossRecord, ProjectRecord, SpanRecord
from audit.store.tables import Tables
from claude_code.project import Project
from resolver.policy import load_policy
from resolver.policy_data import Policy
from resolver.what_if import what_if_policy

Result = TypeVar("Result")

_EVERYTHING = Selection()
_MOST_SOURCES_IN_A_HURRY = 2000
_SECONDS_IN_A_HURRY = 0.1


def scanned_history(
    project: Project,
    selection: Selection = _EVERYTHING,
    *,
    all_projects: bool = False,
    use_store: bool = True,
    profile: str = "",
    policy_file: str = "",
    progress: ProgressCallback | None = None,
) -> History:
    """Return what was served, judged under each project's policy, or under another profile or policy file."""
    is_what_if = bool(profile or policy_file)
    policy_of = partial(what_if_policy, profile=profile, file=policy_file) if is_what_if else load_policy
    policy_of(project)  # an error in it is named before the long read
    query = Query(Store(store_path() if use_store else ""), project, None if all_projects else [project], progress)
    return selection.of(query.run(lambda tables: query.scanned(tables, sessions_in(tables, selection), policy_of)))


def reported_history(
    project: Project,
    paths: tuple[str, ...] = (),
    selection: Selection = _EVERYTHING,
    *,
    all_projects: bool = False,
    use_store: bool = True,
    with_unguarded: bool = False,
    progress: ProgressCallback | None = None,
) -> History:
    """Return what was served joined with what was decided: in the projects, logs and exports at `paths`, or else here.

    An export is made `with_unguarded`, which adds the sessions that the guard never saw, and each spawn's whole row.
    """
    files = [file for path in paths for file in files_at(path)]
    owners = list(filter(None, map(project_of, paths))) if paths else [project]
    is_whole = all_projects or all(is_whole_project(path) for path in paths if project_of(path))
    has_store = use_store and (all_projects or owners or os.path.lexists(store_path()))
    query = Query(Store(store_path() if has_store else ""), project, None if all_projects else owners, progress)
    reported = partial(query.reported, files=files, is_whole=is_whole, with_unguarded=with_unguarded)
    history = query.run(lambda tables: reported(tables, sessions_in(tables, selection)))
    history.turns = drawn_turns(history)
    return selection.of(history)


def history_of_trials(project: Project, trial_ids: Iterable[str], *, all_projects: bool) -> History | None:
    """Return the stored history of the sessions that some trials drew in, for a hook that cannot wait.

    Return None if they are too many, or the store is busy or unusable. The next command judges those trials.
    """
    store = Store(store_path(), is_hurried=True)
    query = Query(store, project, None if all_projects else [project])

    def read(tables: Tables) -> History | None:
        if all_projects:
            Import(store, tables, project, None).logs_of_all(_SECONDS_IN_A_HURRY)
        sessions = sessions_of_trials(tables, trial_ids)
        if not sessions or len(tables.read(SpanRecord, sessions)) > _MOST_SOURCES_IN_A_HURRY:
            return None
        return query.reported(tables, sessions)

    with suppress(StoreError):
        if history := store.run(read):
            history.turns = drawn_turns(history)
        return history
    return None


@dataclass
class Query:
    """One command's use of the store. `wanted` lists the projects that it covers, or is None for all."""

    store: Store
    here: Project
    wanted: list[Project] | None
    progress: ProgressCallback | None = None
    is_strict: bool = False  # see `Projects`

    def __post_init__(self) -> None:
        self._prices = own_prices(self.here)
        self._unreadable: dict[str, str] = {}
        self._logged: list[Project] = []

    @property
    def reads_projects(self) -> bool:
        """Return False where only exports or stray logs were named. They can be read in full without the store."""
        return self.wanted != []

    def run(self, work: Callable[[Tables], Result]) -> Result:
        """Import what is new, and return the result of `work`."""

        def import_and_work(tables: Tables) -> Result:
            self._import_into(tables)
            return work(tables)

        result = self.store.run(import_and_work)
        self.store.refill = self._import_into  # for damage that shows only when single requests are read
        return result

    def projects(self, tables: Tables) -> Projects:
        return Projects(self.here, self.wanted, tables.read(ProjectRecord), is_strict=self.is_strict)

    def scanned(
        self, tables: Tables, sessions: set[str], policy_of: Callable[[Project], Policy] = load_policy
    ) -> History:
        history = self._replayed(tables, Scan(tables, self.projects(tables), sessions), policy_of)
        add_ratings(history, tables)
        return history

    def reported(
        self,
        tables: Tables,
        sessions: set[str],
        files: Iterable[str] = (),
        *,
        is_whole: bool = True,
        with_unguarded: bool = False,
    ) -> History:
        """Return the joined history. Unless it `is_whole`, the decisions are those in `files` alone."""
        from audit.sources.joining import join  # imported late, since a scan does not need these
        from audit.sources.logs import Decisions

        scan = Scan(tables, self.projects(tables), sessions if self.reads_projects else ())
        scanned = self._replayed(tables, scan, load_policy)
        decisions = Decisions(scanned.prices, Gaps(unreadable=scanned.gaps.unreadable), with_rows=with_unguarded)
        logged = self._logged if is_whole else []
        imported = [path for project in logged for path in importable_logs(project)]
        paths = list(dict.fromkeys(map(os.path.abspath, [*files, *(log for each in logged for log in logs_of(each))])))
        if is_whole:
            decisions.add_stored(scan)
        note_gaps(tables, imported, decisions.gaps)
        for path in paths:
            if path not in imported:
                decisions.add_file(path)
        if self.reads_projects and len(paths) > len(imported):
            decisions.leave_out(Forgotten(tables.read(ForgottenRecord)))
        history = join(decisions, scanned, with_unguarded=with_unguarded and is_whole)
        history.paths, history.gaps.notes = paths, scanned.gaps.notes
        if not is_whole:  # one log was asked about, and not the project around it
            history.unseen = []
        add_ratings(history, tables)
        return history

    def _import_into(self, tables: Tables) -> None:
        if self.reads_projects:
            importing = Import(self.store, tables, self.here, self.wanted)
            self._logged, self._unreadable = importing.everything(self.progress), importing.gaps.unreadable

    def _replayed(self, tables: Tables, scan: Scan, policy_of: Callable[[Project], Policy]) -> History:
        history = replay(scan, self._prices, policy_of, {each.session_id for each in tables.read(ForgottenRecord)})
        name_detached_branches(history, tables, self.here)
        history.gaps.unreadable |= self._unreadable
        history.archive = StoredRequests(self.store, scan.runs, partial(self._note_store, history.gaps))
        self._note_store(history.gaps, is_first=True)
        return history

    def _note_store(self, gaps: Gaps, *, is_first: bool = False) -> None:
        """Say what is wrong with the store. Reading single requests can still reveal damage, so this is repeated."""
        store, notes = self.store, []
        if store.hides_history and self.reads_projects:
            gaps.unreadable[store.path] = str(store.problem)
        elif store.problem:
            notes.append(f"Nothing new was saved in {store.path}: {store.problem}.")
        if store.backup_problem:
            notes.append(f"{store.path} is up to date, but {store.backup_problem}.")
        if store.restored_from:
            day = time.strftime("%Y-%m-%d", time.localtime(store.restored_from))
            how = (
                "could not be read, so it was replaced in memory by"
                if store.problem
                else "was damaged, and was restored from"
            )
            notes.append(f"{store.path} {how} its backup of {day}, plus newer data from transcripts and journals.")
        gaps.notes += (note for note in notes if note not in gaps.notes)
        is_news = self.reads_projects and (is_first or store.was_damaged)
        if is_news and (losses := store.run(lambda tables: tables.read(LossRecord))):
            lost = "; ".join(loss.description for loss in losses)
            gaps.unreadable[store.path] = f"{lost}. What remains in transcripts and logs is counted. {ACCEPT_LOSS}."
