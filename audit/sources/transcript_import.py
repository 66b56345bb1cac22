"""Import transcripts, reading only what is new."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec import structs

from audit import guard_logs
from audit.history import Gaps
from audit.sources.forgotten import Forgotten
from audit.sources.projects import Projects
from audit.sources.readings import Stored, TranscriptReading, stored_transcripts
from audit.store.records import ProjectRecord, Record, TranscriptRecord, digest
from audit.store.tables import Tables
from audit.usage import runs_in
from claude_code.conversations import AgentCall
from claude_code.project import Project
from claude_code.transcript_paths import agent_id_of, agent_transcripts, projects_folder, sidecar_path
from claude_code.transcripts import READER_VERSION, Bookmark, Transcript, starting_folder
from claude_code.workflows import first_attempt
from common.file_marks import checksum_of_ends
from common.files import reading, size_of, stamp_of

Task = TypeVar("Task")
Result = TypeVar("Result")
ProgressCallback = Callable[[int, int], None]  # takes the bytes read and the total

_PARALLEL_ABOVE_BYTES = 32 * 1024 * 1024
_MAX_WORKERS = 8
_FILES_TO_A_TRANSACTION = 400
_FILES_TO_THE_LAST_TRANSACTION = 100
_LOG_TAIL_BYTES = 1 << 20


class ImportJob(NamedTuple):
    """A transcript that has changed since it was stored."""

    path: str
    record: TranscriptRecord  # with its name, project and stamp as they are now
    project: Project
    unread_bytes: int
    is_on_trial: bool  # its project has drawn spawns for a trial, which needs to know of redos


class TranscriptImport:
    def __init__(self, tables: Tables, projects: Projects, forgotten: Forgotten, gaps: Gaps) -> None:
        self._tables, self._projects, self._forgotten, self._gaps = tables, projects, forgotten, gaps
        self._top = os.path.join(projects_folder(), "")
        self._has_draws = cache(_has_draws)
        self._described: dict[int, ProjectRecord] = {}

    def sessions_on_disk(self) -> list[str]:
        """Return where each session's transcript is, or would be: its agents' folder may be all that is left."""
        folders = (folder for folder in self._entries(self._top) if folder.is_dir())
        entries = (entry for folder in folders for entry in self._entries(folder.path))
        stems = {
            entry.path.removesuffix(".jsonl") for entry in entries if entry.name.endswith(".jsonl") or entry.is_dir()
        }
        return [f"{stem}.jsonl" for stem in sorted(stems)]

    def jobs(self, sessions: Iterable[str]) -> Iterator[ImportJob]:
        """Yield the changed transcripts of those of these sessions that belong to a wanted project."""
        files = {session: [session, *sorted(agent_transcripts(session).values())] for session in sessions}
        names = {path: self._name(path) for paths in files.values() for path in paths}
        stored = {
            each.name or each.id: each for each in self._tables.read(TranscriptRecord, map(digest, names.values()))
        }
        for session, paths in files.items():
            known = {path: stored.get(names[path]) or stored.get(digest(names[path])) for path in paths}
            stamps = {path: _stamp(path) for path in paths}
            changed = [path for path in paths if _has_changed(path, stamps[path], known[path])]
            if not changed:
                continue
            project_id = next((record.project for record in known.values() if record and record.project), 0)
            project, has_folder = self._project_of(session, paths, project_id)
            if not self._projects.is_wanted(project):
                continue
            if has_folder:
                project_id = self._project_id(project, project_id)
            for path in reversed(changed):  # the session's own comes last, so that it is whole once that is stored
                record = known[path] or TranscriptRecord(digest(names[path]), "", 0)
                record = structs.replace(record, name=names[path], project=project_id, stamp=stamps[path])
                yield ImportJob(
                    path, record, project, max(size_of(path) - record.bookmark, 0), self._has_draws(project)
                )

    def run(self, jobs: Sequence[ImportJob], progress: ProgressCallback | None = None) -> None:
        """Read and store them. Without `progress`, it starts no workers."""
        stored = stored_transcripts(self._tables, [job.record.id for job in jobs])
        tasks = [(job, stored[job.record.id], self._forgotten) for job in jobs]
        done, total = 0, sum(job.unread_bytes for job in jobs)
        is_large = bool(progress) and total >= _PARALLEL_ABOVE_BYTES
        results = zip(jobs, map_tasks(_read, tasks, is_large=is_large))  # noqa: B905
        for files in _transaction_sizes(len(jobs)):
            records: list[Record] = []
            for job, result in islice(results, files):
                if isinstance(result, OSError):
                    self._gaps.unreadable[job.path] = result.strerror or "cannot be read"
                else:
                    records += result
                done += job.unread_bytes
                if progress:
                    progress(done, total)
            used = {each.project for each in records if isinstance(each, TranscriptRecord)} & self._described.keys()
            with self._tables.transaction():
                used -= {each.id for each in self._tables.read(ProjectRecord, used)}
                self._tables.write([*records, *(self._described[each] for each in used)])

    def _project_of(self, session: str, paths: list[str], project_id: int) -> tuple[Project, bool]:
        """Return a session's project, and whether its rows name one.

        A folder's name encodes a path lossily (all Hangul names of one length are alike), so the rows decide.
        """
        folder = "" if project_id else next(filter(None, map(starting_folder, paths)), "")
        if folder:
            return self._projects.at(folder), True
        return self._projects.of_transcript(project_id, session), bool(project_id)

    def _project_id(self, project: Project, stored_id: int) -> int:
        """Return the stored ID if it names a repository, whatever is in that folder today."""
        stored = self._projects.stored.get(stored_id)
        if stored and stored.repository:
            return stored_id
        record = self._projects.describe(project)
        return self._described.setdefault(record.id, record).id

    def _name(self, path: str) -> str:
        return path.removeprefix(self._top).replace(os.sep, "/").encode(errors="backslashreplace").decode()

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(folder))
        except FileNotFoundError:
            return []
        except OSError as error:
            self._gaps.unreadable[folder.rstrip(os.sep)] = error.strerror or "cannot be listed"
            return []


def _stamp(path: str) -> str:
    stamp = stamp_of(path)
    return f"{stamp} with {stamp_of(sidecar_path(path))}" if stamp and agent_id_of(path) else stamp


def _has_changed(path: str, stamp: str, known: TranscriptRecord | None) -> bool:
    """Return False for a transcript that is gone, which keeps the records that it has."""
    if not stamp:
        return os.path.lexists(path)
    return known is None or known.stamp != stamp or known.reader_version < READER_VERSION


def _has_draws(project: Project) -> bool:
    """Return whether a trial has drawn a spawn in a project lately."""
    with suppress(OSError), reading(os.path.join(guard_logs.log_folder(project), guard_logs.SPAWNS)) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES, 0))
        tail = file.read()
        return b'"control"' in tail or b'"candidate"' in tail
    return False


def _transaction_sizes(files: int) -> Iterator[int]:
    """Yield sizes that shrink towards the end, so that little is left to write once the workers are done."""
    while files:
        size = min(files if files <= _FILES_TO_THE_LAST_TRANSACTION else files * 3 // 4, _FILES_TO_A_TRANSACTION)
        yield size
        files -= size


def map_tasks(work: Callable[[Task], Result], tasks: Sequence[Task], *, is_large: bool) -> Iterator[Result]:
    """Return the results in order: from other processes if there is enough work to be worth starting them."""
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if not is_large or workers == 1:
        return map(work, tasks)
    from common.workers import map_in_workers

    return map_in_workers(work, tasks, workers)


def _read(task: tuple[ImportJob, Stored, Forgotten]) -> list[Record] | OSError:
    job, stored, forgotten = task
    try:
        transcript = Transcript(job.path, _bookmark(job))
        transcript.read_on(job.path)
        offset, skipped_before = transcript.bookmark
        checksum = checksum_of_ends(job.path, offset)
        calls = _with_redos(transcript.calls, job.path) if job.is_on_trial else transcript.calls
    except OSError as error:
        return error
    if first_id := first_attempt(job.path):
        agent_id = agent_id_of(job.path)
        transcript.origins[agent_id] = transcript.origins[agent_id]._replace(retry_of=first_id)
    found = TranscriptReading({run.key: run for run in runs_in(transcript)}, calls, transcript.origins, transcript.bill)
    record = structs.replace(
        job.record,
        reader_version=READER_VERSION,
        bookmark=offset,
        bookmark_checksum=checksum,
        skipped_before_bookmark=skipped_before,
        skipped_lines=transcript.skipped_lines,
    )
    whole = stored.reading().with_later(found)
    left = forgotten.left_of(whole)
    return stored.records(record, left, is_forgotten=bool(whole.runs) and not left.runs)


def _bookmark(job: ImportJob) -> Bookmark:
    """Return where the last reading left off, if the file has only grown since."""
    known = job.record
    if known.reader_version >= READER_VERSION and checksum_of_ends(job.path, known.bookmark) == known.bookmark_checksum:
        return Bookmark(known.bookmark, known.skipped_before_bookmark)
    return Bookmark()


def _with_redos(calls: Mapping[str, AgentCall], path: str) -> dict[str, AgentCall]:
    from claude_code.redos import read_redos

    redos = read_redos(path) if len(calls) > 1 else {}
    return {key: call._replace(redone_by=redos.get(key, "")) for key, call in calls.items()}
