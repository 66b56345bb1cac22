"""Direct a command's output, and show its progress."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

import click

from common.files import Replacing
from common.paths import is_same

if TYPE_CHECKING:
    from rich.progress import Progress

_LONG_READ_BYTES = 16 * 2**20


@contextmanager
def writing_to(output: str | None, inputs: Iterable[str]) -> Iterator[None]:
    """Send stdout to a file, if one is named."""
    if not output:
        yield
        return
    target = os.path.realpath(output)
    if any(is_same(target, os.path.realpath(path)) for path in inputs):
        raise click.UsageError(f"--output {output} is one of the files being read. Name another.")
    is_device = os.path.exists(output) and not os.path.isfile(output)
    with open(output, "wb") if is_device else Replacing(output) as file:
        with redirect_stdout(text := io.TextIOWrapper(file, "utf-8", "replace", newline="")):
            yield
        text.detach()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes how many bytes are read, and of how many. A short read shows no bar."""
    bar: Progress | None = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if total < _LONG_READ_BYTES or not sys.stderr.isatty():
            return
        bar = bar or _started_bar(label)
        task = bar.tasks[0]
        if done - task.completed >= total / 100:
            bar.update(task.id, completed=done, total=total, refresh=True)

    try:
        yield advance
    finally:
        if bar:
            bar.stop()


def _started_bar(label: str) -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    # No refresh thread, since workers may be forked from this process.
    bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task(label)
    bar.start()
    return bar
