"""Check the logs for when the hook last ran, and for the errors that it suppressed."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from audit import guard_logs
from audit.history import parse_time
from claude_code.billing import SHAPE_ERRORS
from claude_code.project import Project
from common.i18n import N_, tr, tr_n
from common.row_batches import json_batches
from hooks.fail_open import spare_error_log
from model_guard.doctor.finding import Finding

_RECENT = timedelta(days=7)
_MOST_SHOWN = 5


def check_activity(project: Project) -> Iterator[Finding]:
    folder = guard_logs.log_folder(project)
    yield from _check_writable(folder)
    yield _check_last_spawn(os.path.join(folder, guard_logs.SPAWNS))
    for error_log in (os.path.join(folder, guard_logs.ERRORS), spare_error_log()):
        yield from _check_errors(error_log, project)


def _check_writable(folder: str) -> Iterator[Finding]:
    logs = (os.path.join(folder, name) for name in (guard_logs.SPAWNS, guard_logs.RUNS))
    for path in filter(os.path.lexists, (os.path.dirname(folder), folder, *logs)):
        is_right_kind = os.path.isfile(path) if path.endswith(".jsonl") else os.path.isdir(path)
        if os.path.islink(path) or not is_right_kind or not os.access(path, os.W_OK):
            yield Finding(
                "fail",
                tr("The log cannot be written to {path}.", path=path),
                tr("Remove it, or make it writable and not a symlink."),
            )


def _check_last_spawn(spawn_log: str) -> Finding:
    times = [time for time, row in _dated_rows(spawn_log) if "v" in row]  # MoAI-ADK's rows have no version
    if times:
        time = f"{max(times).astimezone():%Y-%m-%d %H:%M}"
        return Finding("ok", tr("An agent was last checked at {time}.", time=time))
    return Finding(
        "warn",
        tr("No agent has been checked in this project yet."),
        tr("Nothing, if none has run. Otherwise restart Claude Code."),
    )


def _check_errors(error_log: str, project: Project) -> Iterator[Finding]:
    errors = Counter(
        (str(row.get("kind")), str(row.get("place")))
        for time, row in _dated_rows(error_log)
        if time > datetime.now(UTC) - _RECENT and row.get("project", project.main) == project.main
    )
    for (kind, place), count in errors.most_common(_MOST_SHOWN):
        text, fix = _advice_on(kind, place)
        how_often = tr_n(
            "{count:,} time in the last {days} days",
            "{count:,} times in the last {days} days",
            count,
            days=_RECENT.days,
        )
        clearing = tr("To clear this warning, delete {log}", log=error_log)
        yield Finding("warn", tr(text, kind=kind, place=place, how_often=how_often), f"{tr(fix)} {clearing}")


def _advice_on(kind: str, place: str) -> tuple[str, str]:
    """Return the messages for an error and for its fix. `place` is a path, a line of our code or an occasion."""
    if kind == "config":
        return N_("The config had an error {how_often}, in {place}."), N_(
            "Run `model-guard check` to see if it remains."
        )
    if os.path.isabs(place):
        return (
            N_("A file or folder could not be used {how_often}: {place} ({kind})."),
            N_("Check that it exists, and that you can read and write it."),
        )
    if kind.endswith("Error"):
        return (
            N_("Model Guard had an internal error {how_often}: {kind} ({place}). It did not stop your session."),
            N_("Report it as a bug, and quote the line above."),
        )
    return (
        N_("Model Guard could not finish a step {how_often}: {kind} ({place})."),
        N_("If it keeps happening, report it as a bug, and quote the line above."),
    )


def _dated_rows(path: str) -> Iterator[tuple[datetime, dict[str, Any]]]:
    with suppress(OSError):
        for row in (row for batch in json_batches(path) for row in batch):
            with suppress(*SHAPE_ERRORS):
                yield parse_time(row["timestamp"]), row
