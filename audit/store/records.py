"""The store's tables. A record has its table's columns, in order, between an ID and a checksum.

A new column goes last, with a default, and raises FORMAT_VERSION. Any other change also needs a migration.
"""

from __future__ import annotations

from hashlib import blake2b
from typing import ClassVar

from msgspec import Struct, structs

FORMAT_VERSION = 2


class Record(Struct, gc=False, frozen=True):
    table: ClassVar[str]
    key_columns: ClassVar[int] = 1  # so many of the first columns tell one record from another

    @classmethod
    def id_of(cls, *key: object) -> int:
        """Rows are found by this alone, so there is no index that damage could lead astray."""
        return digest(ascii((cls.table, *key)).encode())

    @property
    def id(self) -> int:
        return self.id_of(*structs.astuple(self)[: self.key_columns])


class TranscriptRecord(Record, frozen=True):
    """How far a transcript was read, and what it tells beside its runs."""

    table = "transcripts"

    name: str  # its path within Claude Code's `projects` folder, which may be moved to another machine
    folder: str  # these four are a `Place`
    project: str
    repository: str
    subfolder: str
    reader_version: int = 0
    stamp: str = ""  # of the file and its sidecar
    bookmark: int = 0
    bookmark_checksum: int = 0
    skipped_before_bookmark: int = 0
    skipped_lines: int = 0
    run_keys: bytes = b""  # see packing.py for each blob
    calls: bytes = b""
    origins: bytes = b""
    bill: bytes = b""


class RunRecord(Record, frozen=True):
    """A run, or as much of one as a transcript has. It needs no other record to be counted."""

    table = "runs"
    key_columns = 2

    transcript: str
    key: str
    folder: str
    project: str
    repository: str
    subfolder: str
    kind: str
    session_id: str
    started: str
    ended: str
    branch: str
    failed: int
    interrupted: int
    agent: str
    tool_use_id: str
    named_model: str
    has_no_call: int
    is_fork: int
    retry_of: str
    subtotals: bytes
    identities: bytes


class RequestsRecord(Record, frozen=True):
    table = "requests"
    key_columns = 2

    transcript: str
    key: str
    columns: bytes


class LogRecord(Record, frozen=True):
    """How far one of the guard's logs was kept."""

    table = "logs"

    path: str
    project: str
    repository: str = ""
    subfolder: str = ""
    first_row: int = 0  # its digest, by which a renamed project is known again
    kept_bytes: int = 0
    kept_checksum: int = 0
    kept_lines: int = 0
    has_lost_rows: int = False


class LogRowRecord(Record, frozen=True):
    table = "log_rows"
    key_columns = 2

    path: str
    digest: int
    line: int
    session_id: str
    own_id: str  # its agent's for a run, and else its spawn's
    content: bytes  # JSON


class RatingRecord(Record, frozen=True):
    table = "ratings"
    key_columns = 2

    session_id: str
    agent_id: str
    rating: str
    time: str


class ForgottenRecord(Record, frozen=True):
    """What `audit forget` dropped of a session, so that a transcript or a log does not bring it back."""

    table = "forgotten"

    session_id: str
    ids: bytes
    spans: bytes


class DerivedRecord(Record, frozen=True):
    """Something that takes long to work out, and can be worked out again."""

    table = "derived"
    key_columns = 3

    file: str  # the log or export that it is of, if any
    name: str
    part: str
    fingerprint: int
    content: bytes


class LossRecord(Record, frozen=True):
    """Records that damage took. One whose ID is known is made good when that record is written again."""

    table = "losses"

    record_id: int
    lost_from: str  # the table
    count: int  # or 0 if that is not known
    name: str


class TallyRecord(Record, frozen=True):
    """SQLite does not notice every row that it loses."""

    table = "tallies"

    of_table: str
    count: int


# The order fixes each table's first page, which a salvage relies on. The tallies are first, to outlast a cut.
TABLES: tuple[type[Record], ...] = (
    TallyRecord,
    LossRecord,
    TranscriptRecord,
    RunRecord,
    RequestsRecord,
    LogRecord,
    LogRowRecord,
    RatingRecord,
    ForgottenRecord,
    DerivedRecord,
)


def digest(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)
