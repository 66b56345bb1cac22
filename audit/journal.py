"""The journal: one append-only JSON Lines file per session, with everything that the session remembers.

Hooks, the server and commands all append to it. Every row starts with its `kind` and `key`, so a reader finds the rows
that it needs without parsing the others. Light enough for hooks. docs/reference/files.md lists the kinds.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from claude_code.project import claude_folder
from common.files import reading
from common.jsonl import append_line, timestamp
from common.state_files import file_name

FORMAT_VERSION = 1

Row = dict[str, Any]


def state_folder(name: str) -> str:
    """Return one of our folders in the Claude folder. They are not in the cache, which anyone may clear."""
    return os.path.join(claude_folder(), "agent-model-guard", name)


def journal_folder() -> str:
    return state_folder("journal")


def journal_path(session_id: str) -> str:
    return os.path.join(journal_folder(), f"{file_name(session_id)}.jsonl")


def journal_paths() -> list[str]:
    """Return the path of every session's journal."""
    folder = journal_folder()
    return (
        [entry.path for entry in os.scandir(folder) if entry.name.endswith(".jsonl")] if os.path.isdir(folder) else []
    )


def open_journal(session_id: str) -> Journal:
    """Return this process's view of a session's journal. A long-lived process reads each byte of it once."""
    return _journal_at(journal_path(session_id))


def parse_row(line: bytes, version: int | None = FORMAT_VERSION) -> Row | None:
    """Return None for a row that is torn, damaged or of another format version."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) and row.get("v") == version else None


class Journal:
    """Nothing here raises. Rows that cannot be written wait in memory, can be read, and go out with the next write."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.error: OSError | None = None  # why rows are waiting
        self._waiting: list[Row] = []
        self._restart(0)

    def append(self, kind: str, key: str = "", fields: Mapping[str, object] | None = None) -> bool:
        """Add a row, and return whether it is on disk."""
        self._waiting.append(
            {"kind": kind, "key": key, "timestamp": timestamp(), **(fields or {}), "v": FORMAT_VERSION}
        )
        return self.flush()

    def flush(self) -> bool:
        """Write the rows that are waiting, and return whether none is left."""
        try:
            if not os.path.isdir(folder := os.path.dirname(self.path)):
                os.makedirs(folder, 0o700, exist_ok=True)
            while self._waiting:
                append_line(self.path, json.dumps(self._waiting[0], separators=(",", ":")))
                del self._waiting[0]
        except OSError as error:
            self.error = error
            return False
        self.error = None
        return True

    def claim(self, kind: str, key: str) -> bool:
        """Return True for exactly one of the processes that claim a key: the one whose row comes first.

        While `error` is set, the claim is known to this process alone.
        """
        if self.last(kind, key):
            return False
        token = os.urandom(6).hex()
        self.append(kind, key, {"token": token})
        return next(iter(self.rows(kind, key)), {}).get("token") == token

    def rows(self, kind: str, key: str = "") -> list[Row]:
        """Return a key's rows, oldest first."""
        return list(self._newest_first(kind, key))[::-1]

    def last(self, kind: str, key: str = "") -> Row:
        """Return a key's newest row, or {}."""
        return next(self._newest_first(kind, key), {})

    def merged(self, kind: str, key: str = "") -> Row:
        """Return a key's rows as one, in which the later value of a field stands."""
        return {name: value for row in self.rows(kind, key) for name, value in row.items()}

    def keys(self, kind: str) -> list[str]:
        """Return the keys that have a row of this kind, in the order of their first rows."""
        written = (parse_row(b'{"v":%d,"key":%s}' % (FORMAT_VERSION, key)) for key in self._index(kind))
        waiting = (row for row in self._waiting if row["kind"] == kind)
        return list(dict.fromkeys(row["key"] for row in (*written, *waiting) if row))

    def _newest_first(self, kind: str, key: str) -> Iterator[Row]:
        yield from (row for row in reversed(self._waiting) if (row["kind"], row["key"]) == (kind, key))
        for start in reversed(self._index(kind).get(json.dumps(key).encode(), ())):
            if row := parse_row(bytes(self._content[start : self._content.index(b"\n", start)])):
                yield row

    def _index(self, kind: str) -> dict[bytes, list[int]]:
        """Return where the rows of one kind start, by their keys as JSON. Other kinds are skipped at memory speed."""
        self._read_new_rows()
        index = self._indexes.setdefault(kind, {})
        start, end = self._indexed_to.get(kind, 0), len(self._content) - 1
        if start < end:
            for match in _row_start(kind).finditer(self._content, start):
                index.setdefault(bytes(match[1]), []).append(match.start() + 1)
            self._indexed_to[kind] = end
        return index

    def _read_new_rows(self) -> None:
        try:
            status = os.stat(self.path)
            if status.st_ino != self._inode or status.st_size < len(self._content) - 1:
                self._restart(status.st_ino)
            if status.st_size > len(self._content) - 1:
                with reading(self.path, 0) as file:
                    file.seek(len(self._content) - 1)
                    self._content += file.read()
                del self._content[self._content.rindex(b"\n") + 1 :]  # a row that is still being written
        except OSError:
            self._restart(0)

    def _restart(self, inode: int) -> None:
        self._inode = inode
        self._content = bytearray(b"\n")  # so that every row follows a line break
        self._indexes: dict[str, dict[bytes, list[int]]] = {}
        self._indexed_to: dict[str, int] = {}


_journal_at = lru_cache(maxsize=64)(Journal)


def _row_start(kind: str) -> re.Pattern[bytes]:
    return re.compile(rb'\n\{"kind":"%s","key":("[^"\\\n]*(?:\\.[^"\\\n]*)*")' % kind.encode())
