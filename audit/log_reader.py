"""Spawns and runs from logs and exports, each counted once."""

import csv
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import orjson
from msgspec import convert
from msgspec.json import Decoder

from audit import moai_rows
from audit.assessment import assess
from audit.export import run_from_export
from audit.log_files import project_name
from audit.moai_rows import Batch
from audit.prices import PriceList
from audit.records import FIRST, LAST, Gaps, Run, Spawn
from claude_code.names import DEFAULT_AGENT
from claude_code.transcripts import SHAPE_ERRORS
from common.row_batches import BLANK, Decode, row_batches
from resolver.verdicts import VERDICTS

_NOT_OURS = "no line is a row of ours. Logs and exports are UTF-8, with a row on each line and a CSV header first"
_BAD_ROW = (*SHAPE_ERRORS, ArithmeticError)


class _Line(Spawn, kw_only=True):
    """With the keys by which a spawn's row is told from MoAI-ADK's rows of other kinds."""

    kind: Any = None
    event: Any = None
    served_model: Any = None
    served_models: Any = None


_LINE_DECODER = Decoder(_Line)


class LogRecords:
    """Files with runs are read twice, first to find each agent's fullest row, so that no run is held in memory."""

    knows_the_guard = True

    def __init__(self, paths: Iterable[str], prices: PriceList) -> None:
        self.gaps = Gaps()
        self.paths = list(dict.fromkeys(map(os.path.abspath, paths)))
        self._prices = prices
        self._seen_spawns: set[int] = set()
        self._fullest_runs: dict[int, tuple[int, int, str]] = {}  # to its number of requests, line and file

    def spawns(self) -> Iterator[list[Spawn]]:
        for path in self.paths:
            yield from moai_rows.without_twins(self._batches(path))

    def runs(self) -> Iterator[Run]:
        wanted: dict[str, set[int]] = {}
        while self._fullest_runs:
            _, line, path = self._fullest_runs.popitem()[1]
            wanted.setdefault(path, set()).add(line)
        for path in filter(wanted.__contains__, self.paths):
            project = project_name(path)
            for line, row in enumerate(chain.from_iterable(self._read(path))):
                try:
                    if line in wanted[path]:
                        yield run_from_export(row) if "kind" in row else self._run(row, project)
                except _BAD_ROW:
                    self.gaps.skipped_lines += 1

    def _run(self, row: dict[str, Any], project: str) -> Run:
        run = assess(row, self._prices, project)
        identities = (hash((run.session_id, spawn_id)) for spawn_id in (run.tool_use_id, run.agent_id))
        run.unguarded = self._seen_spawns.isdisjoint(identities)
        return run

    def _batches(self, path: str) -> Iterator[Batch]:
        """A report spends its time in this loop, so a row of ours passes through it without a call."""
        project, seen, line, blanks = project_name(path), self._seen_spawns, -1, 0
        skipped_before = self.gaps.skipped_lines
        for rows in self._read(path, _LINE_DECODER.decode):
            batch = Batch([], [])
            for line, item in enumerate(rows, line + 1):  # noqa: B020
                try:
                    blanks += item is BLANK
                    spawn = item if type(item) is _Line else self._sort_out(item, line, path)
                    if not spawn or (not (is_ours := spawn.action) and not _adopt_moai_row(spawn)):
                        continue
                    if spawn.verdict not in VERDICTS or not FIRST < spawn.timestamp < LAST:
                        raise ValueError
                except _BAD_ROW:
                    self.gaps.skipped_lines += 1
                    continue
                if not spawn.kind:  # an export's rows have these already
                    spawn.project, spawn.spawn_id = project, spawn.tool_use_id or spawn.agent_id or _place(spawn, line)
                if (identity := hash((spawn.session_id, spawn.spawn_id))) not in seen:
                    seen.add(identity)
                    (batch.ours if is_ours else batch.theirs).append(spawn)
            yield batch
        if 0 < self.gaps.skipped_lines - skipped_before == line + 1 - blanks:
            self.gaps.unreadable[path] = _NOT_OURS

    def _sort_out(self, row: Any, line: int, path: str) -> _Line | None:
        """For a line that did not decode as a spawn. One that is no row of these logs at all is an error."""
        if row is BLANK:
            return None
        if "served" in row or row.get("kind") == "run":
            self._rank_run(row, line, path)
        elif "action" in row or not row.keys() >= {"timestamp", "session_id"}:
            return convert(row, _Line)
        return None

    def _rank_run(self, row: dict[str, Any], line: int, path: str) -> None:
        size = int(row["requests"]) if "kind" in row else sum(len(served["requests"]) for served in row["served"])
        identity = hash((row["session_id"], row["agent_id"]))
        self._fullest_runs[identity] = max((size, line, path), self._fullest_runs.get(identity, (0, 0, "")))

    def _read(self, path: str, decode: Decode = orjson.loads) -> Iterator[list[Any]]:
        try:
            yield from row_batches(path, decode)
        except OSError as error:
            self.gaps.unreadable[path] = error.strerror or "cannot be read"
        except (UnicodeDecodeError, csv.Error):
            self.gaps.unreadable[path] = "it is not UTF-8 CSV that starts with its header. Export it again"


def _adopt_moai_row(row: _Line) -> bool:
    """Puts it in our terms, and returns whether it is about a spawn."""
    row.verdict = moai_rows.NEWER_VERDICTS.get(row.verdict, row.verdict)
    row.agent, row.action = row.agent or DEFAULT_AGENT, "none"
    is_another_kind = row.agent_id or row.kind or row.event or row.served_model or row.served_models
    return row.verdict in VERDICTS and not is_another_kind


def _place(spawn: Spawn, line: int) -> str:
    """An identity for a row that has none. Logs only grow, so it stays the same from one export to the next."""
    return f"{int(spawn.timestamp.timestamp())}#{line}"
