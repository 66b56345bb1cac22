"""Catch all of a hook's errors in one place, and log them so that the session can continue."""

from __future__ import annotations

import os
from collections.abc import Callable

from audit import guard_logs
from claude_code.events import Event, NoUsableFolder, Reply, UnreadableEvent, read_event, write_reply
from claude_code.project import Project
from common.cache import cache_folder

_PACKAGES = ("hooks", "delegate", "audit", "resolver", "claude_code", "common")


def answer_event(handle: Callable[[Event], Reply]) -> None:
    event = Event({})
    try:
        event = read_event()
        write_reply(handle(event))
    except Exception as error:
        record_exception(event, error)


def record_exception(event: Event, error: Exception) -> None:
    try:
        project = Project(event.folder())
    except (OSError, NoUsableFolder, UnreadableEvent):
        project = None
    log_error(project, event.detail("hook_event_name"), *describe_exception(error))


def describe_exception(error: Exception) -> tuple[str, str]:
    """Return the error's kind and place. Its message can quote a prompt, so that is never stored."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno), str(error.filename or _our_last_frame(error))
    return type(error).__name__, _our_last_frame(error)


def log_error(project: Project | None, occasion: str, kind: str, place: str) -> None:
    row = {"event": occasion[:40] if occasion.isalpha() else "", "kind": kind, "place": place}
    if project:
        row["project"] = project.main
        try:
            guard_logs.write_row(project, guard_logs.ERRORS, row)
        except OSError:
            pass
        else:
            return
    try:
        os.makedirs(cache_folder(), exist_ok=True)
        guard_logs.append_stamped(spare_error_log(), row)
    except OSError:  # there is nowhere left to report the error
        pass


def spare_error_log() -> str:
    """Return the log for errors with no project, or whose project's log cannot be written."""
    return os.path.join(cache_folder(), guard_logs.ERRORS)


def _our_last_frame(error: Exception) -> str:
    place, trace = "", error.__traceback__
    while trace:
        module = trace.tb_frame.f_globals.get("__name__", "")
        if module.partition(".")[0] in _PACKAGES:
            place = f"{module}:{trace.tb_lineno}"
        trace = trace.tb_next
    return place
