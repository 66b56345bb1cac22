"""A copy of the guard's logs in the store, since `git clean` removes them with all else that git ignores."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec import json

from audit import guard_logs
from audit.history import SpawnKey, parse_time
from audit.sources import moai
from audit.sources.forgotten import Forgotten
from audit.sources.log_paths import logs_of
from audit.store.database import Store
from audit.store.places import display_name, place_of
from audit.store.records import LogRecord, LogRowRecord, Record, digest
from claude_code.billing import SHAPE_ERRORS
from claude_code.project import Project
from claude_code.repositories import FIRST_COMMIT
from common.file_marks import checksum_of_ends
from common.files import reading
from common.lines import lines

_FIELDS_OF_MOAI = ("timestamp", "session_id", "agent", "declared_model", "resolved_model", "verdict", "tool_use_id")
_TAIL_BYTES = 1 << 20


def keep_logs(project: Project, store: Store, forgotten: Forgotten) -> None:
    """Adds the rows that are new. A log that cannot be read is named by the report that needs it."""
    for path in logs_of(project) if guard_logs.is_plain(project) else ():
        known = next(iter(store.get(LogRecord, [LogRecord.id_of(display_name(path))]).values()), None)
        with suppress(OSError):
            store.write(_new_records(path, known, project, forgotten))


def rescued_rows(logs: Iterable[LogRecord], live_paths: Iterable[str], store: Store) -> dict[str, bytes]:
    """The kept rows that the files at `live_paths` lack, as JSON Lines, by the path of the log that they were in."""
    live_paths = list(live_paths)
    live_names = set(map(display_name, live_paths))
    bereft = {log.path for log in logs if log.has_lost_rows or log.path not in live_names}
    if not bereft:
        return {}
    seen: set[int] = set()
    for path in live_paths:
        with suppress(OSError), reading(path) as file:
            seen.update(number for number, _ in _with_digests(lines(file)))
    rescued: dict[str, list[bytes]] = {}
    for row in sorted(store.read(LogRowRecord), key=lambda row: (row.path, row.line)):
        if row.path in bereft and row.digest not in seen:
            seen.add(row.digest)
            rescued.setdefault(row.path, []).append(row.content)
    return {path: b"\n".join([*rows, b""]) for path, rows in rescued.items()}


def first_rows_of(project: Project) -> Iterator[int]:
    for path in logs_of(project):
        with suppress(OSError):
            yield _first_row(path)


def has_draws(project: Project) -> bool:
    """Whether a trial has drawn a spawn there of late."""
    with suppress(OSError), reading(os.path.join(guard_logs.log_folder(project), guard_logs.SPAWNS)) as file:
        file.seek(max(file.seek(0, io.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
        return b'"control"' in tail or b'"candidate"' in tail
    return False


def _new_records(path: str, known: LogRecord | None, project: Project, forgotten: Forgotten) -> list[Record]:
    name = display_name(path)
    has_only_grown = known is not None and checksum_of_ends(path, known.kept_bytes) == known.kept_checksum
    start, first_line = (known.kept_bytes, known.kept_lines) if known and has_only_grown else (0, 0)
    with reading(path) as file:
        file.seek(start)
        new_lines = list(lines(file))
        torn = new_lines.pop() if new_lines and not new_lines[-1].endswith(b"\n") else b""
        end = file.tell() - len(torn)
    if has_only_grown and not new_lines:
        return []
    numbered = enumerate(_with_digests(new_lines), first_line)
    rows = (_row(name, number, line_number, line) for line_number, (number, line) in numbered)
    has_remote = known and known.repository and not known.repository.startswith(FIRST_COMMIT)
    place = known if known and has_remote else place_of(project)  # which starts git
    log = LogRecord(
        path=name,
        project=place.project,
        repository=place.repository,
        subfolder=place.subfolder,
        first_row=_first_row(path),
        kept_bytes=end,
        kept_checksum=checksum_of_ends(path, end),
        kept_lines=first_line + len(new_lines),
        has_lost_rows=known is not None and (bool(known.has_lost_rows) or not has_only_grown),
    )
    return [log, *(row for row in rows if row and not forgotten.covers(row.session_id, row.own_id))]


def _with_digests(log_lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """MoAI-ADK's rows have no ID, so two spawns within a second are alike in every byte."""
    repeats: Counter[int] = Counter()
    for line in log_lines:
        number = digest(line.strip())
        yield number ^ repeats[number], line
        repeats[number] += 1


def _first_row(path: str) -> int:
    with reading(path) as file:
        line = next(lines(file), b"").strip()
    return digest(line) if line else 0


def _row(path: str, number: int, line_number: int, line: bytes) -> LogRowRecord | None:
    """None for a line that is no spawn or run. Of another tool's row, only the fields that we know are kept."""
    try:
        fields: dict[str, Any] = json.decode(line.decode("utf-8-sig"))
        session_id = fields["session_id"]
        key = SpawnKey(parse_time(fields["timestamp"]), session_id, fields.get("tool_use_id", ""), line_number)
        if "served" in fields:
            own_id = fields["agent_id"]
        elif "action" in fields:
            own_id = key.own_id or fields.get("agent_id") or key.id
        elif "verdict" in fields and not any(map(fields.get, moai.SIGNS_OF_ANOTHER_KIND)):
            own_id = key.id
            fields = {name: fields[name] for name in _FIELDS_OF_MOAI if name in fields} | {"spawn_id": own_id}
        else:
            return None
    except SHAPE_ERRORS:
        return None
    return LogRowRecord(path, number, line_number, str(session_id), str(own_id), json.encode(fields))
