"""Import transcripts, journals and logs into the store. Records are keyed, so importing twice changes nothing."""

import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import TypeVar

from audit import journal
from audit.history import Gaps
from audit.sources.forgotten import Forgotten
from audit.sources.log_import import LogImport, importable_logs
from audit.sources.projects import Projects
from audit.sources.transcript_import import ImportJob, ProgressCallback, TranscriptImport
from audit.store.database import DAY, Store
from audit.store.records import ForgottenRecord, LogRecord, ProjectRecord, digest
from audit.store.tables import Tables, batches
from claude_code.project import Project
from claude_code.transcript_paths import known_project_folders
from resolver.config.copies import prune_copies

Item = TypeVar("Item")

_LARGE_IMPORT_FILES = 200
_OLD_FILE = 7 * DAY  # after a restore, a file this old may be gone before it can be imported again
_JOURNALS_LAST = 30 * DAY
_SESSIONS_AT_ONCE = 20
_QUICK_FILES, _QUICK_BYTES = 100, 8 * 2**20
_HURRIED_FILE_BYTES = 48 * 2**20


class Import:
    """An import that brings the store up to date with the `wanted` projects, or with all."""

    def __init__(self, store: Store, tables: Tables, here: Project, wanted: list[Project] | None) -> None:
        self.gaps = Gaps()
        self._store, self._tables, self._wanted = store, tables, wanted
        self._projects = Projects(here, wanted, tables.read(ProjectRecord))
        forgotten = Forgotten(tables.read(ForgottenRecord))
        self._transcripts = TranscriptImport(tables, self._projects, forgotten, self.gaps)
        self._logs = LogImport(tables, self._projects, forgotten)
        self._imported: list[str] = []

    def everything(self, progress: ProgressCallback | None = None) -> list[Project]:
        """Import all that is new, and return the projects whose logs were looked at."""
        projects = self._wanted or [self._projects.here]
        self._import_logs(projects)  # first, since they tell what a renamed project was
        jobs = list(self._transcripts.jobs(self._transcripts.sessions_on_disk()))
        self._transcripts.run(jobs, progress)
        self._imported += (job.path for job in jobs if job.path not in self.gaps.unreadable)
        if self._wanted is None:
            projects = self.logs_of_all()
        self._import_journals(journal.journal_paths())
        self._finish()
        return projects

    def logs_of_all(self, seconds: float = math.inf) -> list[Project]:
        """Import the logs of every project that the store or the client knows, and return those projects."""
        deadline = time.monotonic() + seconds
        folders = (*(record.folder for record in self._tables.read(ProjectRecord)), *known_project_folders())
        projects = list(dict.fromkeys([self._projects.here, *map(self._projects.at, filter(os.path.isdir, folders))]))
        self._import_logs(projects, deadline)
        return projects

    def session(self, session_id: str, transcript: str, seconds: float, seconds_for_others: float) -> None:
        """Import one session, and then others that the store is behind on, such as killed ones, for a limited time."""
        deadline = time.monotonic() + seconds
        self._import_logs([self._projects.here], deadline)
        self._import_journals([journal.journal_path(session_id)], deadline)
        self._import_sessions([transcript] if transcript else [], deadline)
        deadline = min(deadline, time.monotonic() + seconds_for_others)
        if time.monotonic() < deadline:
            self._import_journals(journal.journal_paths(), deadline)
            newest_first = sorted(self._transcripts.sessions_on_disk(), key=_changed_at, reverse=True)
            for some in _until(deadline, batches(newest_first, _SESSIONS_AT_ONCE)):
                self._import_sessions(some, deadline)
        self._finish()

    def _import_sessions(self, sessions: Sequence[str], deadline: float) -> None:
        jobs = (job for job in self._transcripts.jobs(sessions) if job.unread_bytes <= _HURRIED_FILE_BYTES)
        for project, some in _until(deadline, _quick_batches(jobs)):
            self._transcripts.run(some)
            self._imported += (job.path for job in some)
            self._import_logs([project], deadline)

    def _import_logs(self, projects: list[Project], deadline: float = math.inf) -> None:
        logs = {path: project for project in projects for path in importable_logs(project)}
        for of_project in _until(deadline, batches(self._logs.changed(list(logs)), 2)):
            for path in of_project:
                self._import_log(path, logs[path], deadline)

    def _import_journals(self, paths: list[str], deadline: float = math.inf) -> None:
        for some in _until(
            deadline, batches(self._logs.changed(list(filter(os.path.exists, paths))), _SESSIONS_AT_ONCE)
        ):
            with self._tables.transaction():
                for path in _until(deadline, some):
                    self._import_log(path, None, deadline)

    def _import_log(self, path: str, project: Project | None, deadline: float) -> None:
        self._imported.append(path)
        while self._logs.read_block(path, project) and time.monotonic() < deadline:
            pass

    def _finish(self) -> None:
        """Back up weekly, and at once after importing what could not be imported again. Then remove old files."""
        now = time.time()
        if self._imported or self._store.backed_up_at():
            has_old_file = any(now - _changed_at(path) > _OLD_FILE for path in self._imported)
            self._store.back_up(only_if_due=not has_old_file and len(self._imported) < _LARGE_IMPORT_FILES)
        if self._store.path and not self._store.problem:
            prune_copies()
            before = min(now - _JOURNALS_LAST, self._store.backed_up_at())
            old = [path for path in journal.journal_paths() if _changed_at(path) < before]
            old = list(set(old) - self._journals_of_resumable_sessions()) if old else []
            for path in set(old).difference(self._logs.changed(old)):
                with suppress(OSError):
                    os.unlink(path)
                    self._tables.write(dropped=[LogRecord(digest(path))])

    def _journals_of_resumable_sessions(self) -> set[str]:
        """Return the journals to keep. Without its own, a resumed session logs its runs again under today's policy."""
        names = map(os.path.basename, self._transcripts.sessions_on_disk())
        return {journal.journal_path(name.removesuffix(".jsonl")) for name in names}


def _until(deadline: float, items: Iterable[Item]) -> Iterator[Item]:
    """Yield the first item, so that a slow machine still makes progress, and the others while there is time."""
    for item in items:
        yield item
        if time.monotonic() > deadline:
            return


def _quick_batches(jobs: Iterable[ImportJob]) -> Iterator[tuple[Project, list[ImportJob]]]:
    """Yield each project's jobs, as many at a time as take about a tenth of a second."""
    for project, of_project in groupby(jobs, lambda job: job.project):
        some: list[ImportJob] = []
        for job in of_project:
            some.append(job)
            if len(some) == _QUICK_FILES or sum(each.unread_bytes for each in some) > _QUICK_BYTES:
                yield project, some
                some = []
        if some:
            yield project, some


def _changed_at(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return time.time()
