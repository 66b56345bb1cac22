"""Import journals and project logs, which only grow. If `git clean` removes a log, the store keeps its rows."""

import io
from collections import Counter
from contextlib import suppress

from msgspec import msgpack, structs

from audit import guard_logs, journal
from audit.guard_logs import MAIN_AGENT
from audit.history import Gaps
from audit.pricing.price_list import usd
from audit.row_formats import KEYS_OF_OUR_ROWS
from audit.sources.forgotten import Forgotten
from audit.sources.log_paths import logs_of
from audit.sources.projects import Projects, first_row_of
from audit.store.decisions import add_decisions, journal_decision, logged_decision
from audit.store.records import DecisionRecord, LogRecord, ProjectRecord, digest
from audit.store.tables import Tables
from claude_code.billing import SHAPE_ERRORS
from claude_code.project import Project
from common.file_marks import checksum_of_ends
from common.files import reading, stamp_of
from common.lines import line_blocks
from common.row_batches import BLANK, is_plain_json_lines, json_batches_in

BLOCK_BYTES = 1 << 20

_REPEATS_KEPT = 100  # rows that are alike were written within one second, so they lie close together
_JOURNAL_ROWS = (
    *(b'{"kind":"%s"' % kind for kind in (b"session", b"spawn", b"run", b"request")),
    b'{"kind":"tally","key":"%s"' % MAIN_AGENT.encode(),
)


def importable_logs(project: Project) -> list[str]:
    """Return a project's logs, apart from one that is linked, re-encoded or unreadable. A report reads that itself."""
    logs = []
    for path in logs_of(project) if guard_logs.is_plain(project) else ():
        with suppress(OSError):
            logs += [path] * is_plain_json_lines(path)
    return logs


def note_gaps(tables: Tables, paths: list[str], gaps: Gaps) -> None:
    """Add the lines of these logs that could not be imported."""
    logs = {record.id: record for record in tables.read(LogRecord, map(digest, paths))}
    for path in paths:
        if log := logs.get(digest(path)):
            rows = log.lines + log.torn_lines - log.blank_lines
            gaps.add_file(path, rows, log.skipped_lines + log.torn_lines, log.unreadable_rows)


class LogImport:
    def __init__(self, tables: Tables, projects: Projects, forgotten: Forgotten) -> None:
        self._tables, self._projects, self._forgotten = tables, projects, forgotten
        self._described: dict[int, ProjectRecord] = {}

    def changed(self, paths: list[str]) -> list[str]:
        stamps = {record.id: record.stamp for record in self._tables.read(LogRecord, map(digest, paths))}
        return [path for path in paths if stamps.get(digest(path)) != stamp_of(path)]

    def read_block(self, path: str, project: Project | None = None) -> bool:
        """Import the next stretch of a project's log, or else of a journal. Return whether more is left."""
        with suppress(OSError), self._tables.transaction():
            stamp = stamp_of(path)
            log = next(iter(self._tables.read(LogRecord, [digest(path)])), None)
            if log is None or checksum_of_ends(path, log.bookmark) != log.bookmark_checksum:
                log = LogRecord(digest(path))
            with reading(path) as file:
                file.seek(log.bookmark)
                block = next(line_blocks(file, BLOCK_BYTES), b"")
                end, has_more = file.tell(), bool(file.read(1))
            whole, newline, torn = block.rpartition(b"\n")
            log = self._add(whole + newline, log, path, project)
            # A last line without its line feed counts if it is complete, and is read again in case it is not.
            with_torn = self._add(torn, log, path, project)
            log = structs.replace(
                log,
                stamp="" if has_more else stamp,
                bookmark=end - len(torn),
                bookmark_checksum=checksum_of_ends(path, end - len(torn)),
                torn_lines=with_torn.skipped_lines - log.skipped_lines,
            )
            self._tables.write([log])
            return has_more
        return False

    def _add(self, block: bytes, log: LogRecord, path: str, project: Project | None) -> LogRecord:
        """Store the rows of some lines, and return the log's record with those lines counted."""
        if not block:
            return log
        repeats = Counter[str](msgpack.decode(log.repeats) if log.repeats else {})
        if project:
            log, decisions = self._log_rows(block, log, self._project_id(project), repeats)
        else:
            log, decisions = self._journal_rows(block, log, repeats)
        if decisions := [decision for decision in decisions if not self._forgotten.covers_decision(decision)]:
            add_decisions(self._tables, decisions)
            self._note_project(decisions, path if project else "")
        return structs.replace(log, repeats=msgpack.encode(dict(list(repeats.items())[-_REPEATS_KEPT:])))

    def _log_rows(
        self, block: bytes, log: LogRecord, project: int, repeats: Counter[str]
    ) -> tuple[LogRecord, list[DecisionRecord]]:
        rows = [row for batch in json_batches_in(io.BytesIO(block)) for row in batch]
        decisions, invalid = [], []
        for line, row in enumerate(rows, log.lines):
            try:
                if row is not BLANK and (decision := logged_decision(row, project, line, repeats)):
                    decisions.append(decision)
            except SHAPE_ERRORS:
                invalid.append(row)
        unreadable = sum(isinstance(row, dict) and not KEYS_OF_OUR_ROWS.isdisjoint(row) for row in invalid)
        counts = {
            "lines": log.lines + len(rows),
            "blank_lines": log.blank_lines + rows.count(BLANK),
            "skipped_lines": log.skipped_lines + len(invalid),
            "unreadable_rows": log.unreadable_rows + unreadable,
        }
        return structs.replace(log, **counts), decisions

    def _journal_rows(
        self, block: bytes, log: LogRecord, repeats: Counter[str]
    ) -> tuple[LogRecord, list[DecisionRecord]]:
        lines, decisions = block.splitlines(), []
        for number, line in enumerate(lines, log.lines):
            with suppress(*SHAPE_ERRORS):
                if not (line.startswith(_JOURNAL_ROWS) and (row := journal.parse_row(line))):
                    continue
                if row["kind"] == "session":
                    project = self._project_id(self._projects.at(row["project"]))
                    log = structs.replace(log, session_id=str(row["session_id"]), project=project)
                elif row["kind"] == "tally":
                    row = {"kind": "total", "key": "", "timestamp": row["timestamp"], "cost_usd": usd(row["billed"])}
                if log.session_id:
                    decisions.append(
                        journal_decision({"session_id": log.session_id} | row, log.project, number, repeats)
                    )
        return structs.replace(log, lines=log.lines + len(lines)), list(filter(None, decisions))

    def _project_id(self, project: Project) -> int:
        record = self._projects.describe(project)
        return self._described.setdefault(record.id, record).id

    def _note_project(self, decisions: list[DecisionRecord], log_path: str) -> None:
        """Store the rows' project, with when the guard first saw it and how its log begins."""
        for project_id in {decision.project for decision in decisions} - {0}:
            stored = self._tables.read(ProjectRecord, [project_id])
            if project := next(iter(stored), self._described.get(project_id)):
                ours = [each.started for each in decisions if each.kind != "spawn" or b'"action"' in each.content]
                since = min(filter(None, (project.guarded_since, *ours)), default=0)
                is_first = log_path.endswith(guard_logs.SPAWNS) or (log_path and not project.first_row)
                first_row = first_row_of(log_path) if is_first else project.first_row
                self._tables.write([structs.replace(project, guarded_since=since, first_row=first_row)])
