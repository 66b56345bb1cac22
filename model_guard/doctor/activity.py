"""What the logs say about the hook itself: when it last ran, and the faults that it swallowed."""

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
        yield from _check_faults(error_log, project)


def _check_writable(folder: str) -> Iterator[Finding]:
    logs = (os.path.join(folder, name) for name in (guard_logs.SPAWNS, guard_logs.RUNS))
    for path in filter(os.path.lexists, (os.path.dirname(folder), folder, *logs)):
        is_right_kind = os.path.isfile(path) if path.endswith(".jsonl") else os.path.isdir(path)
        if os.path.islink(path) or not is_right_kind or not os.access(path, os.W_OK):
            yield Finding("fail", f"{path} cannot be logged to.", "Remove it, or make it writable and not a symlink.")


def _check_last_spawn(spawn_log: str) -> Finding:
    times = [time for time, row in _dated_rows(spawn_log) if "v" in row]  # MoAI-ADK's rows have no version
    if times:
        return Finding("ok", f"The hook last ran on a spawn at {max(times).astimezone():%Y-%m-%d %H:%M}.")
    return Finding("warn", "The hook has logged no spawn here yet.", "Restart Claude Code, and have it use a subagent.")


def _check_faults(error_log: str, project: Project) -> Iterator[Finding]:
    faults = Counter(
        f"{row.get('kind')} at {row.get('place')}"
        for time, row in _dated_rows(error_log)
        if time > datetime.now(UTC) - _RECENT and row.get("project", project.main) == project.main
    )
    fix = f"Mend that place, or report it if it is our code. Deleting {error_log} clears this."
    for fault, count in faults.most_common(_MOST_SHOWN):
        yield Finding("warn", f"Swallowed errors in the last {_RECENT.days} days: {count} of {fault}.", fix)


def _dated_rows(path: str) -> Iterator[tuple[datetime, dict[str, Any]]]:
    with suppress(OSError):
        for row in (row for batch in json_batches(path) for row in batch):
            with suppress(*SHAPE_ERRORS):
                yield parse_time(row["timestamp"]), row
