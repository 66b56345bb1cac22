"""Store everything that a session remembers in its journal, one append-only JSON Lines file per session.

Hooks, the server and commands all append to it. Every row starts with its `kind`, `key` and `timestamp`, so a reader
finds the rows that it needs without parsing the others. Hooks can afford to import this. docs/reference/files.md lists
the kinds.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from claude_code.project import claude_folder
from common.files import reading
from common.jsonl import append_line, timestamp
from common.state_files import file_name

FORMAT_VERSION = 1
_BLOCK_BYTES = 64 * 1024
_TALLY = b'{"kind":"tally"'

JournalRow = dict[str, Any]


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


def parse_row(line: bytes, version: int | None = FORMAT_VERSION) -> JournalRow | None:
    """Return None for a row that is torn, damaged or of another format version."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) and row.get("v") == version else None


class Journal:
    """A session's journal, whose methods never raise.

    Rows that cannot be written stay readable in memory, and go out with the next write.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.error: OSError | None = None  # why rows are waiting
        self._waiting: list[JournalRow] = []
        # Each request adds a tally, so those are most of a long journal. No hook that a spawn waits for needs them.
        self._tallies, self._others = _Index(path, of_tallies=True), _Index(path, of_tallies=False)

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

    def rows(self, kind: str, key: str = "") -> list[JournalRow]:
        """Return a key's rows, oldest first."""
        return list(self._newest_first(kind, key))[::-1]

    def last(self, kind: str, key: str = "") -> JournalRow:
        """Return a key's newest row, or {}."""
        return next(self._newest_first(kind, key), {})

    def merged(self, kind: str, key: str = "") -> JournalRow:
        """Return a key's rows as one, in which the later value of a field stands."""
        return {name: value for row in self.rows(kind, key) for name, value in row.items()}

    def keys(self, kind: str) -> list[str]:
        """Return the keys that have a row of this kind, in the order of their first rows."""
        of_kind = _head(kind, "").removesuffix(b'"')
        heads = (head for head in self._lines_by_head(kind) if head.startswith(of_kind))
        written = (parse_row(head + b"}", version=None) for head in heads)
        waiting = (row for row in self._waiting if row["kind"] == kind)
        return list(dict.fromkeys(row["key"] for row in (*written, *waiting) if row))

    def _newest_first(self, kind: str, key: str) -> Iterator[JournalRow]:
        yield from (row for row in reversed(self._waiting) if (row["kind"], row["key"]) == (kind, key))
        yield from filter(None, map(parse_row, reversed(self._lines_by_head(kind).get(_head(kind, key), ()))))

    def _lines_by_head(self, kind: str) -> dict[bytes, list[bytes]]:
        index = self._tallies if kind == "tally" else self._others
        index.read_new_rows()
        return index.lines


def _head(kind: str, key: str) -> bytes:
    """Return how a row is written, up to its timestamp."""
    return f'{{"kind":"{kind}","key":{json.dumps(key)}'.encode()


class _Index:
    """An index of a journal's unparsed rows: either its tallies, or all the others."""

    def __init__(self, path: str, *, of_tallies: bool) -> None:
        self._path, self._of_tallies = path, of_tallies
        self._restart(0)

    def read_new_rows(self) -> None:
        try:
            status = os.stat(self._path)
            if status.st_ino != self._inode or status.st_size < self._read_to:
                self._restart(status.st_ino)
            if status.st_size > self._read_to:
                with reading(self._path) as file:
                    file.seek(self._read_to)
                    while self._add(file.read(_BLOCK_BYTES) + file.readline()):
                        pass
        except OSError:
            self._restart(0)

    def _add(self, block: bytes) -> bool:
        """Index a block's whole rows, and return whether more may follow. The last may still be being written."""
        *whole, unfinished = block.split(b"\n")
        self._read_to += len(block) - len(unfinished)
        for line in whole:
            if line.startswith(_TALLY) is self._of_tallies:
                self.lines.setdefault(line.partition(b',"timestamp":')[0], []).append(line)
        return bool(block) and not unfinished

    def _restart(self, inode: int) -> None:
        self._inode, self._read_to = inode, 0
        self.lines: dict[bytes, list[bytes]] = {}  # by their head


_journal_at = lru_cache(maxsize=64)(Journal)
