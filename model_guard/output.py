"""Where a command's output goes, and its progress on the way."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout

import click

from common.files import Replacing


@contextmanager
def writing_to(output: str | None, inputs: Iterable[str], *, as_utf8: bool) -> Iterator[None]:
    """Sends stdout to a file, if one is named. A file format is UTF-8 even on stdout, which may be redirected."""
    if not output:
        if as_utf8 and hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        yield
        return
    if os.path.realpath(output) in map(os.path.realpath, inputs):
        raise click.UsageError(f"--output {output} is one of the files being read. Name another.")
    is_device = os.path.exists(output) and not os.path.isfile(output)
    with open(output, "wb") if is_device else Replacing(output) as file:
        with redirect_stdout(text := io.TextIOWrapper(file, "utf-8", "replace", newline="")):
            yield
        text.detach()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes how much is done, and of how much."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # No refresh thread, since workers may be forked from this process.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(label)

        def advance(done: int, total: int) -> None:
            if done - bar.tasks[0].completed >= total / 100:
                bar.update(task, completed=done, total=total, refresh=True)

        yield advance
