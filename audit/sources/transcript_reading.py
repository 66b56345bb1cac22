"""Bringing the store up to date with transcripts. Only what is new is read."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from audit.history import Gaps
from audit.sources.forgotten import Forgotten
from audit.sources.kept_logs import has_draws
from audit.sources.readings import Reading, Stored
from audit.sources.sessions import Session
from audit.store.database import Store
from audit.store.places import Place, place_of
from audit.store.records import Record, RequestsRecord, RunRecord, TranscriptRecord
from audit.usage import runs_in
from claude_code.conversations import AgentCall
from claude_code.transcript_paths import agent_id_of, projects_folder, sidecar_path
from claude_code.transcripts import READER_VERSION, Bookmark, Transcript
from claude_code.workflows import first_attempt
from common.file_marks import checksum_of_ends
from common.files import stamp_of

Progress = Callable[[int, int], None]  # bytes read, of so many

_PARALLEL_ABOVE_BYTES = 32 * 1024 * 1024
_MAX_WORKERS = 8
_FILES_TO_A_TRANSACTION = 400
_FILES_TO_THE_LAST_TRANSACTION = 100
_SIDECAR = " with "  # in a stamp, before the sidecar's


class Names:
    """The store names a transcript by its path within Claude Code's folder."""

    def __init__(self) -> None:
        self._top = os.path.join(projects_folder(), "")

    def of(self, path: str) -> str:
        return path.removeprefix(self._top).replace(os.sep, "/").encode(errors="backslashreplace").decode()

    def path(self, name: str) -> str:
        return name if os.path.isabs(name) else self._top + name.replace("/", os.sep)


class _Job(NamedTuple):
    path: str
    name: str
    stamp: str
    size: int
    place: Place
    is_on_trial: bool  # its project has drawn spawns for a trial, which needs to know of redos
    stored: Stored
    forgotten: Forgotten


class Shelf:
    """The store's transcripts and runs, by a transcript's path."""

    def __init__(self, store: Store, transcripts: Iterable[TranscriptRecord], runs: Iterable[RunRecord]) -> None:
        self.names = Names()
        self.transcripts: dict[str, TranscriptRecord] = {}
        self.runs: dict[str, dict[str, RunRecord]] = defaultdict(dict)  # and then by key
        self._store = store
        self._place_of = cache(place_of)
        self._has_draws = cache(has_draws)
        self._add((*transcripts, *runs))

    def stored(self, path: str) -> Stored:
        runs = list(self.runs.get(path, {}).values())
        ids = [RequestsRecord.id_of(run.transcript, run.key) for run in runs]
        requests = self._store.get(RequestsRecord, ids, are_expected=True) if ids else {}
        return Stored(self.transcripts.get(path), runs, list(requests.values()))

    def update(
        self, sessions: Iterable[Session], forgotten: Forgotten, gaps: Gaps, progress: Progress | None = None
    ) -> None:
        """Without `progress`, it starts no workers. A transcript that is gone keeps the records that it had."""
        jobs = [job for session in sessions for job in self._jobs(session, forgotten)]
        done, total = 0, sum(job.size for job in jobs)
        results = zip(jobs, _results(jobs, is_worth_workers=bool(progress) and total >= _PARALLEL_ABOVE_BYTES))  # noqa: B905
        for files in _transaction_sizes(len(jobs)):
            records: list[Record] = []
            for job, result in islice(results, files):
                if isinstance(result, OSError):
                    gaps.unreadable[job.path] = result.strerror or "cannot be read"
                else:
                    records += result
                done += job.size
                if progress:
                    progress(done, total)
            self._store.write(records)
            self._add(records)

    def _add(self, records: Iterable[Record]) -> None:
        path_of = cache(self.names.path)  # a transcript and its runs have one name
        for record in records:
            if type(record) is TranscriptRecord:
                self.transcripts[path_of(record.name)] = record
            elif type(record) is RunRecord:
                self.runs[path_of(record.transcript)][record.key] = record

    def _jobs(self, session: Session, forgotten: Forgotten) -> Iterator[_Job]:
        """The session's own transcript comes last, so that the session is whole once that is stored."""
        for path in reversed(session.transcripts):
            known = self.transcripts.get(path)
            stamp = stamp_with_sidecar(path)
            if (known and is_current(known, stamp)) or (not stamp and not os.path.lexists(path)):
                continue
            size = os.path.getsize(path) - (known.bookmark if known else 0) if stamp else 0
            place, is_on_trial = self._place(session), self._has_draws(session.project)
            name = self.names.of(path)
            yield _Job(path, name, stamp, max(size, 0), place, is_on_trial, self.stored(path), forgotten)

    def _place(self, session: Session) -> Place:
        """What was found while the folder was the session's stands, whatever is there today."""
        if session.place.repository or not session.place.folder:
            return session.place
        return self._place_of(session.project)._replace(folder=session.place.folder)


def stamp_with_sidecar(path: str) -> str:
    stamp = stamp_of(path)
    return f"{stamp}{_SIDECAR}{stamp_of(sidecar_path(path))}" if stamp and agent_id_of(path) else stamp


def is_current(record: TranscriptRecord, stamp: str) -> bool:
    return record.stamp == stamp and record.reader_version >= READER_VERSION


def _transaction_sizes(files: int) -> Iterator[int]:
    """They shrink towards the end, so that little is left to write once the workers are done."""
    while files:
        size = min(files if files <= _FILES_TO_THE_LAST_TRANSACTION else files * 3 // 4, _FILES_TO_A_TRANSACTION)
        yield size
        files -= size


def _results(jobs: Sequence[_Job], *, is_worth_workers: bool) -> Iterator[list[Record] | OSError]:
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if not is_worth_workers or workers == 1:
        return map(_do, jobs)
    from common.workers import map_in_workers

    return map_in_workers(_do, jobs, workers)


def _do(job: _Job) -> list[Record] | OSError:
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
    found = Reading({run.key: run for run in runs_in(transcript)}, calls, transcript.origins, transcript.bill)
    reading = job.forgotten.left_of(job.stored.reading().with_later(found))
    record = TranscriptRecord(
        name=job.name,
        **job.place._asdict(),
        reader_version=READER_VERSION,
        stamp=job.stamp,
        bookmark=offset,
        bookmark_checksum=checksum,
        skipped_before_bookmark=skipped_before,
        skipped_lines=transcript.skipped_lines,
    )
    return job.stored.updated(record, reading, job.place)


def _bookmark(job: _Job) -> Bookmark:
    """Where the last reading left off, if the file has only grown since."""
    known = job.stored.transcript
    is_usable = known and known.reader_version >= READER_VERSION
    if known and is_usable and checksum_of_ends(job.path, known.bookmark) == known.bookmark_checksum:
        return Bookmark(known.bookmark, known.skipped_before_bookmark)
    return Bookmark()


def _with_redos(calls: Mapping[str, AgentCall], path: str) -> dict[str, AgentCall]:
    from claude_code.redos import read_redos

    redos = read_redos(path) if len(calls) > 1 else {}
    return {key: call._replace(redone_by=redos.get(key, "")) for key, call in calls.items()}
