"""What the logs say about the hook itself: when it last ran, and the faults that it swallowed."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from audit import guard_logs
from audit.history import parse_time
from claude_code.project import Project
from claude_code.transcripts import SHAPE_ERRORS
from common.row_batches import json_batches
from hooks.fail_open import spare_error_log
from model_guard.doctor.finding import Finding

_RECENT = timedelta(days=7)
_MOST_SHOWN = 5


def check_activity(project: Project) -> Iterator[Finding]:
    folder = guard_logs.log_folder(project)
    spawn_log, error_log = (os.path.join(folder, name) for name in (guard_logs.SPAWNS, guard_logs.ERRORS))
    for path in (
        os.path.dirname(folder),
        folder,
        spawn_log,
        os.path.join(folder, guard_logs.RUNS),
    ):
        is_right_kind = os.path.isfile(path) if path.endswith(".jsonl") else os.path.isdir(path)
        if os.path.lexists(path) and (os.path.islink(path) or not is_right_kind or not os.access(path, os.W_OK)):
            yield Finding("fail", f"{path} cannot be logged to.", "Remove it, or make it writable and not a symlink.")
    if last := max((time for time, row in _dated_rows(spawn_log) if "v" in row), default=None):
        yield Finding("ok", f"The hook last ran on a spawn at {last.astimezone():%Y-%m-%d %H:%M}.")
    else:
        yield Finding(
            "warn", "The hook has logged no spawn here yet.", "Restart Claude Code, and have it use a subagent."
        )
    for path in (error_log, spare_error_log()):
        faults = Counter(
            f"{row.get('kind')} at {row.get('place')}"
            for time, row in _dated_rows(path)
            if time > datetime.now(UTC) - _RECENT and row.get("project", project.main) == project.main
        )
        for fault, count in faults.most_common(_MOST_SHOWN):
            text = f"Swallowed errors in the last {_RECENT.days} days: {count} of {fault}."
            yield Finding(
                "warn", text, f"Mend that place, or report it if it is our code. Deleting {path} clears this."
            )


def _dated_rows(path: str) -> Iterator[tuple[datetime, dict[str, Any]]]:
    with suppress(OSError):
        for row in (row for batch in json_batches(path) for row in batch):
            with suppress(*SHAPE_ERRORS):
                yield parse_time(row["timestamp"]), row
