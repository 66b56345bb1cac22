"""Share work among processes, without losing any of it or leaving a process behind.

The pool is the standard library's. joblib's would replace this file, but it takes 0.4 s longer to start, which is a
quarter of a first scan.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import parent_process
from threading import Thread
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_JOBS_AT_ONCE = 16  # with more, one worker is left alone at the end


def map_in_workers(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int) -> Iterator[Result]:
    """Yield the results in order. If a worker is killed, or none can start, this process does the rest."""
    done = 0
    jobs_at_once = min(_MOST_JOBS_AT_ONCE, len(jobs) // (8 * workers) + 1)
    with (
        suppress(BrokenExecutor, OSError, NotImplementedError),
        ProcessPoolExecutor(workers, initializer=_watch_parent) as pool,
    ):
        for result in pool.map(work, jobs, chunksize=jobs_at_once):
            done += 1
            yield result
    yield from map(work, jobs[done:])


def _watch_parent() -> None:
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Exit when the parent does. Otherwise a killed command's workers would wait forever and keep its output open."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
