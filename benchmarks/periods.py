"""Time a week's reports and a session's exit, on a year's store and on a month's."""

import json
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from audit.guard_logs import RUNS, SPAWNS
from benchmarks.generate import START, Sessions, write_rows
from benchmarks.measure import UNIQUE, Command, Result, median_seconds, peak_megabytes, ratio, variables_for
from tests.support.sandbox import BIN, Sandbox

_MONTH_MB = 25  # without prompts and results, which the store does not hold: the requests of about 100 MB


def year_against_month(box: Sandbox) -> Iterator[Result]:
    """Both have the same last month, which alone is still on disk, and a trial that began in it."""
    box.run("model-guard", "trial", "start", "Plan", "--model", "sonnet")
    trial = box.run("model-guard", "trial", "--json").json["trials"][0]["id"]
    today = (datetime.now(UTC) - START).days
    year, month = box.top / "year", box.top / "month"
    for months in range(2, 13):
        Sessions(year, box.project, first_day=today - 30 * months, text_share=0).write(_MONTH_MB)
    _log_and_store(box, year, "")
    shutil.rmtree(year / "projects")
    for folder in (year, month):
        Sessions(folder, box.project, first_day=today - 30, text_share=0).write(_MONTH_MB)
        _log_and_store(box, folder, trial)

    def on_both(*words: object, stdin: bytes = b"") -> list[Command]:
        return [Command(words, stdin, variables_for(folder)) for folder in (year, month)]

    for name in ("scan", "why", "report"):
        seconds = median_seconds(box, on_both(BIN / "audit", name, "--since", "7d"), rounds=5)
        yield ratio(f"audit {name} --since 7d, a year's store / a month's", *seconds, at_most=1.2)

    session = min(month.glob("projects/*/*.jsonl")).relative_to(month)
    event = {"hook_event_name": "SessionEnd", "session_id": UNIQUE, "cwd": str(box.project)}
    exits = [
        Command(
            ["sh", "-c", 'touch "$0" && exec "$1"', folder / session, BIN / "agent-model-guard"],
            json.dumps(event | {"transcript_path": str(folder / session)}).encode(),
            variables_for(folder),
        )
        for folder in (year, month)
    ]
    yield ratio("SessionEnd with a trial, a year's store / a month's", *median_seconds(box, exits, 5), at_most=1.2)
    yield Result(
        "audit report, the whole year, memory", peak_megabytes(box, on_both(BIN / "audit", "report")[0]), "MB", 300
    )


def _log_and_store(box: Sandbox, claude_folder: Path, trial: str) -> None:
    """Log each agent on disk as one that the guard moved, or drew for the trial, and import it all."""
    spawns, runs = [], []
    for number, path in enumerate(sorted(claude_folder.glob("projects/*/*/subagents/*.jsonl"))):
        with path.open("rb") as file:
            first = json.loads(file.readline())
        sidecar = json.loads(path.with_suffix(".meta.json").read_bytes())
        row: dict[str, Any] = {"v": 1, "timestamp": first["timestamp"], "session_id": first["sessionId"]}
        row |= {"agent": sidecar["agentType"], "tool_use_id": sidecar["toolUseId"], "unaided_model": "opus"}
        if trial and row["agent"] == "Plan":
            row |= {"trial": trial, "arm": ("control", "candidate")[number % 2], "turn_id": str(number)}
        spawns.append(row | {"verdict": "missing", "action": "injected"})
        runs.append(row | {"agent_id": first["agentId"], "served": []})
    for name, rows in ((SPAWNS, spawns), (RUNS, runs)):
        write_rows(box.project / ".moai" / "logs" / name, iter(rows))
    box.run("audit", "report", env=variables_for(claude_folder))
