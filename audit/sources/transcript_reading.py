"""Reading transcripts into summaries of their usage, unless the store already has them."""

import os
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

import orjson
from msgspec import Raw, Struct, msgpack

from audit.history import Gaps
from audit.store.database import Row, Store
from audit.usage import Run, Subtotal, runs_in, subtotals
from claude_code.billing import Bill
from claude_code.transcript_paths import agent_id_of, projects_folder, sidecar_path
from claude_code.transcripts import AgentCall, Origin, Transcript, read_transcript
from common.file_marks import Mark, Stamp, has_only_grown, mark_at, stamp_of
from common.files import reading
from common.lines import lines

Progress = Callable[[int, int], None]  # bytes read, of so many

_LINES_TO_A_FOLDER = 200
_PARALLEL_ABOVE_BYTES = 32 * 1024 * 1024
_MAX_WORKERS = 8
_FILES_TO_A_TRANSACTION = 400
_NO_FILE: Stamp = (0, 0, 0, 0)


class RunSummary(Struct, array_like=True, gc=False):
    run: Run  # without its requests
    usage: list[Subtotal]
    id_digests: bytes  # of the run and of each request: a quarter of their text's size, and quicker to compare

    @property
    def identities(self) -> Sequence[int]:
        return memoryview(self.id_digests).cast("q")


class Summary(Struct, array_like=True, gc=False):
    """All that a report needs of one transcript, unless another repeats some of its requests."""

    runs: list[RunSummary]
    origins: dict[str, Origin]
    calls: dict[str, AgentCall]
    bill: Bill | None
    skipped_lines: int


class _StoredSummary(Struct, array_like=True, gc=False):
    mark: Mark
    sidecar: Stamp
    starting_folder: str
    summary: Raw


class _StoredTranscript(Struct, array_like=True):
    mark: Mark
    transcript: Transcript


class _Job(NamedTuple):
    path: str
    stamp: Stamp
    sidecar: Stamp
    earlier: Transcript | None
    is_kept: bool


_decode_summary = msgpack.Decoder(Summary).decode
_decode_stored_summary = msgpack.Decoder(_StoredSummary).decode


class TranscriptReader:
    def __init__(self, store: Store, gaps: Gaps) -> None:
        self._store = store
        self._gaps = gaps
        self._top = os.path.join(projects_folder(), "")
        stored = store.read("summaries", _StoredSummary)
        self._known = {self._top + name.replace("/", os.sep): summary for name, summary in stored}

    def stored_paths(self) -> list[str]:
        return list(self._known)

    def starting_folder(self, path: str) -> str:
        """The working folder that a transcript names first, or ""."""
        known = self._known.get(path)
        if known and stamp_of(path) in (known.mark.stamp, _NO_FILE):
            return known.starting_folder
        return _starting_folder(path)

    def summaries(self, paths: list[str], progress: Progress) -> Iterator[tuple[str, Summary]]:
        """A transcript that is gone keeps the summary that it had."""
        self._read(list(filter(None, map(self._job, paths))), progress)
        return ((path, _decode_summary(self._known[path].summary)) for path in paths if path in self._known)

    def whole_runs(self, path: str) -> list[Run]:
        """With their requests, for a transcript that `summaries` has given."""
        try:
            return list(runs_in(self._stored_transcript(path) or read_transcript(path, orjson.loads)))
        except OSError as error:
            self._gaps.unreadable[path] = error.strerror or "cannot be read"
            return []

    def _job(self, path: str) -> _Job | None:
        stamp = stamp_of(path)
        sidecar = stamp_of(sidecar_path(path)) if agent_id_of(path) else _NO_FILE
        earlier = None
        if known := self._known.get(path):
            # The client's clean-up may have taken the sidecar first.
            if stamp == _NO_FILE or (stamp == known.mark.stamp and sidecar in (known.sidecar, _NO_FILE)):
                return None
            if has_only_grown(path, stamp, known.mark):
                earlier = self._stored_transcript(path)
        return _Job(path, stamp, sidecar, earlier, self._store.is_kept)

    def _stored_transcript(self, path: str) -> Transcript | None:
        stored = dict(self._store.read("transcripts", _StoredTranscript, self._name(path))).get(self._name(path))
        return stored.transcript if stored and stored.mark == self._known[path].mark else None

    def _read(self, jobs: list[_Job], progress: Progress) -> None:
        sizes = [job.stamp[1] - (job.earlier.end if job.earlier else 0) for job in jobs]
        done, total = 0, sum(sizes)
        summaries: list[Row] = []
        transcripts: list[Row] = []
        for number, (job, result) in enumerate(zip(jobs, _results(jobs, total), strict=True), 1):
            if isinstance(result, OSError):
                self._gaps.unreadable[job.path] = result.strerror or "cannot be read"
            else:
                summary, transcript = result
                self._known[job.path] = _decode_stored_summary(summary)
                summaries.append((self._name(job.path), 0, summary))
                transcripts.append((self._name(job.path), 0, transcript))
            if summaries and (number == len(jobs) or number % _FILES_TO_A_TRANSACTION == 0):
                self._store.write({"summaries": summaries, "transcripts": transcripts})
                summaries, transcripts = [], []
            done += sizes[number - 1]
            progress(done, total)

    def _name(self, path: str) -> str:
        """In the store, which may be moved to another machine with the Claude folder."""
        return path.removeprefix(self._top).replace(os.sep, "/")


def summarise(run: Run) -> RunSummary:
    ids = (run.key, *(request.id for request in run.requests))
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in ids)
    return RunSummary(run._replace(requests=()), subtotals(run.requests), digests)


def _results(jobs: list[_Job], total_bytes: int) -> Iterator[tuple[bytes, bytes] | OSError]:
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if total_bytes < _PARALLEL_ABOVE_BYTES or workers == 1:
        return map(_do, jobs)
    from common.workers import map_in_workers

    return map_in_workers(_do, jobs, workers)


def _do(job: _Job) -> tuple[bytes, bytes] | OSError:
    """The summary and the transcript as the store keeps them, which is also the quickest way out of a worker."""
    try:
        transcript = read_transcript(job.path, orjson.loads, earlier=job.earlier)
        mark = mark_at(job.path, job.stamp, transcript.end) if job.is_kept else Mark(job.stamp, 0, 0)
    except OSError as error:
        return error
    runs = list(map(summarise, runs_in(transcript)))
    summary = Summary(runs, transcript.origins, transcript.calls, transcript.bill, transcript.skipped_lines)
    stored = _StoredSummary(mark, job.sidecar, _starting_folder(job.path), Raw(msgpack.encode(summary)))
    return msgpack.encode(stored), msgpack.encode(_StoredTranscript(mark, transcript)) if job.is_kept else b""


def _starting_folder(path: str) -> str:
    try:
        with reading(path) as file:
            return next(filter(None, map(_cwd, islice(lines(file), _LINES_TO_A_FOLDER))), "")
    except OSError:  # named later, when it is read
        return ""


def _cwd(line: bytes) -> str:
    try:
        cwd = orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))["cwd"]
    except (ValueError, LookupError, TypeError):
        return ""
    return cwd if isinstance(cwd, str) and "\0" not in cwd else ""
