"""Spawns and runs from logs and exports, each counted once."""

import csv
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from audit import logs, moai_rows
from audit.export import run_from_export
from audit.moai_rows import Batch
from audit.prices import PriceList
from audit.records import Gaps, Run, Spawn, assess, parse_time
from audit.row_files import BLANK, row_batches
from audit.transcripts import SHAPE_ERRORS
from resolver.errors import UserError
from resolver.names import DEFAULT_AGENT
from resolver.places import Project
from resolver.verdicts import ACTIONS, VERDICTS

_KNOWN = frozenset((verdict, action) for verdict in VERDICTS for action in ACTIONS)
_BAD_ROW = (*SHAPE_ERRORS, ArithmeticError)


def log_files(project: Project) -> list[str]:
    return [path for name in (logs.SPAWNS, logs.RUNS) if os.path.lexists(path := os.path.join(project.logs, name))]


def files_at(path: str) -> list[str]:
    """A file itself; a project's logs; or the logs and exports in a folder."""
    folder = Path(path)
    if not os.path.lexists(path):
        raise UserError(f"{path} does not exist. Give a project's folder, a log or an export.")
    if not folder.is_dir():
        return [path]
    project = Project(path)
    if (folder / ".moai").is_dir() or project.root == project.start != project.main or (folder / ".git").exists():
        return log_files(project)
    found = sorted(str(file) for file in folder.iterdir() if file.suffix.lower() in (".jsonl", ".csv"))
    return [file for file in found if not file.endswith(logs.ERRORS)] or log_files(project)


class LogRecords:
    """Files with runs are read twice, first to find each agent's fullest row, so that no run is held in memory."""

    knows_the_guard = True

    def __init__(self, paths: Iterable[str], prices: PriceList) -> None:
        self.gaps = Gaps()
        self.paths = list(dict.fromkeys(map(os.path.abspath, paths)))
        self._prices = prices
        self._seen_spawns: set[int] = set()
        self._fullest_runs: dict[int, tuple[int, int, int]] = {}  # to its size, file and line
        self._files_with_runs: set[int] = set()

    def spawns(self) -> Iterator[list[Spawn]]:
        for number in range(len(self.paths)):
            yield from moai_rows.without_twins(self._batches(number))

    def runs(self) -> Iterator[Run]:
        for number in sorted(self._files_with_runs):
            project = _project_of(self.paths[number])
            rows = (row for batch in self._read(self.paths[number]) for row in batch)
            for line, row in enumerate(rows, 1):
                try:
                    if _is_run(row) and self._fullest_runs[_run_identity(row)][1:] == (number, line):
                        yield self._run(row, project)
                except _BAD_ROW:
                    self.gaps.skipped_lines += 1

    def _run(self, row: dict[str, Any], project: str) -> Run:
        if "kind" in row:
            return run_from_export(row)
        run = assess(row, self._prices, project)
        run.unguarded = all(
            hash((run.session_id, id_)) not in self._seen_spawns for id_ in (run.tool_use_id, run.agent_id)
        )
        return run

    def _batches(self, number: int) -> Iterator[Batch]:
        path, line, skipped_before = self.paths[number], 0, self.gaps.skipped_lines
        project, seen, has_rows = _project_of(path), self._seen_spawns, False
        for rows in self._read(path):
            batch = Batch([], [])
            for row in rows:
                line += 1
                try:
                    if row is BLANK:
                        continue
                    if (destination := self._sort(row, batch, number, line)) is not None:
                        row["time"] = parse_time(row["timestamp"])
                        if "kind" not in row:
                            row["project"], row["label"] = project, ""
                        if (identity := hash((row["session_id"], row["spawn_id"]))) not in seen:
                            seen.add(identity)
                            destination.append(row)
                    has_rows = True
                except _BAD_ROW:
                    self.gaps.skipped_lines += 1
            yield batch
        if not has_rows and self.gaps.skipped_lines > skipped_before:
            self.gaps.unreadable[path] = "no line is a row of ours; logs and exports are UTF-8 JSON Lines or CSV"

    def _sort(self, row: Any, batch: Batch, number: int, line: int) -> list[Spawn] | None:
        """The list in which a spawn belongs. None for any other sound row."""
        if "action" in row and row.get("kind", "spawn") == "spawn":
            row["spawn_id"] = row.get("spawn_id") or row.get("tool_use_id") or row.get("agent_id") or _place(row, line)
            destination = batch.ours
            if "kind" in row and not isinstance(row["project"] + row["label"], str):
                raise TypeError
        elif _is_run(row):
            self._rank_run(row, number, line)
            return None
        elif row.keys() >= moai_rows.FIELDS and not row.keys() & moai_rows.OTHER_KINDS:
            row["verdict"] = moai_rows.NEWER_VERDICTS.get(row["verdict"], row["verdict"])
            row |= {"action": "none", "spawn_id": _place(row, line), "agent": row["agent"] or DEFAULT_AGENT}
            destination = batch.theirs
        elif row.keys() >= {"timestamp", "session_id"}:
            return None
        else:
            raise TypeError
        if (row["verdict"], row["action"]) not in _KNOWN or not type(row["agent"]) is type(row["session_id"]) is str:
            raise TypeError
        return destination

    def _rank_run(self, row: dict[str, Any], number: int, line: int) -> None:
        size = int(row["requests"]) if "kind" in row else sum(len(served["requests"]) for served in row["served"])
        identity = _run_identity(row)
        self._fullest_runs[identity] = max((size, number, line), self._fullest_runs.get(identity, (0, 0, 0)))
        self._files_with_runs.add(number)

    def _read(self, path: str) -> Iterator[list[Any]]:
        try:
            yield from row_batches(path)
        except OSError as error:
            self.gaps.unreadable[path] = error.strerror or "cannot be read"
        except (UnicodeDecodeError, csv.Error):
            self.gaps.unreadable[path] = "is not CSV in UTF-8 to its end; save it as CSV UTF-8"


def _is_run(row: Any) -> bool:
    return isinstance(row, dict) and ("served" in row or row.get("kind") == "run")


def _run_identity(row: dict[str, Any]) -> int:
    return hash((row["session_id"], row["agent_id"]))


def _place(row: dict[str, Any], line: int) -> str:
    """An identity for a row that has none. Logs only grow, so it stays the same from one export to the next."""
    return f"{row['timestamp']}#{line}"


def _project_of(path: str) -> str:
    folders = Path(path).parents
    return folders[2].name if folders[0].parts[-2:] == (".moai", "logs") else folders[0].name
