"""Define a record type for each of the store's tables.

A column is text, an integer or a MessagePack blob (see packing.py).

A table's primary key is its first `key_columns` columns. The very first is the row's owner, which is what rows are
read and checksummed by. Any change to a table raises FORMAT_VERSION and needs a migration.
"""

from __future__ import annotations

from hashlib import blake2b
from typing import ClassVar, Literal

from msgspec import Struct

FORMAT_VERSION = 3

DecisionKind = Literal["spawn", "run", "session", "request", "total"]


class Record(Struct, array_like=True, gc=False, frozen=True):
    table: ClassVar[str]
    key_columns: ClassVar[int] = 1
    bundle: ClassVar[type[Bundle] | None] = None  # for records that are stored as one row for each owner


class Bundle(Record, frozen=True):
    """One row with all of an owner's many small records. A row for each would take several times as long."""

    owner: str
    records: bytes


class ProjectRecord(Record, frozen=True):
    """A project where sessions ran, with the fields that identify it after it has been renamed."""

    table = "projects"

    id: int
    folder: str  # in the main checkout
    repository: str = ""  # its remote, or else its first commit
    subfolder: str = ""  # the project's, within the repository
    checkout: int = 0  # tells apart repositories that began from one template
    first_row: int = 0  # the digest of its log's first row
    guarded_since: int = 0


class SpanRecord(Record, frozen=True):
    """The part of a session's time that one source covers.

    A query starts here, and reads only the sessions that it finds.
    """

    table = "spans"
    key_columns = 2

    session_id: str
    source: int  # a transcript's ID, or the project's ID for the session's decisions
    project: int
    started: int  # in seconds since 1970
    ended: int
    bill: str = ""  # the same for a session and its forks
    trials: str = ""  # the IDs of the trials that assigned its spawns, one per line


class TranscriptRecord(Record, frozen=True):
    """How far a transcript was read, and what it contains besides its runs."""

    table = "transcripts"

    id: int  # the digest of its name
    name: str  # its path within Claude Code's `projects` folder, or "" once all of it is forgotten
    project: int
    reader_version: int = 0
    stamp: str = ""  # of the file and its sidecar
    bookmark: int = 0
    bookmark_checksum: int = 0
    skipped_before_bookmark: int = 0
    skipped_lines: int = 0
    calls: bytes = b""
    origins: bytes = b""
    bill: bytes = b""


class RunRecord(Record, frozen=True):
    """The usage of one agent or main conversation, as far as one transcript records it."""

    table = "runs"
    key_columns = 2

    transcript: int
    key: str
    kind: str
    session_id: str
    started: str
    ended: str
    branch: str
    failed: int
    interrupted: int
    origin: bytes
    subtotals: bytes
    identities: bytes


class RequestsRecord(Record, frozen=True):
    """A run's individual requests, which most reports do not need."""

    table = "requests"
    key_columns = 2

    transcript: int
    key: str
    columns: bytes


class DerivedRecord(Record, frozen=True):
    """A result that takes long to compute, from a run's requests or from a group of sessions."""

    table = "derived"
    key_columns = 3

    transcript: int  # or the digest of a group
    key: str  # the run's, or empty for a group
    name: str
    fingerprint: int
    content: bytes


class DecisionBundle(Bundle, frozen=True):
    table = "decisions"


class DecisionRecord(Record, frozen=True):
    """A row that the guard wrote, in a journal or a project's log or both."""

    bundle = DecisionBundle
    key_columns = 4

    session_id: str
    project: int
    kind: DecisionKind
    key: str
    own_id: str  # the ID of its agent or spawn, as reports and `audit forget` know it
    line: int
    started: int
    ended: int
    trial: str
    content: bytes  # JSON


class LogRecord(Record, frozen=True):
    """How far a journal or a project's log was read."""

    table = "logs"

    id: int  # the digest of its path
    stamp: str = ""
    bookmark: int = 0
    bookmark_checksum: int = 0
    session_id: str = ""  # these two are a journal's, whose later rows do not repeat them
    project: int = 0
    lines: int = 0  # these four count what lies before the bookmark
    blank_lines: int = 0
    skipped_lines: int = 0
    unreadable_rows: int = 0
    torn_lines: int = 0
    repeats: bytes = b""  # how often each of its latest rows without an ID has occurred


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


class LossRecord(Record, frozen=True):
    """History that was lost to damage and was in no backup. Reports mention it until the user accepts the loss."""

    table = "losses"

    description: str


TABLES: tuple[type[Record], ...] = (
    ProjectRecord,
    SpanRecord,
    TranscriptRecord,
    RunRecord,
    RequestsRecord,
    DerivedRecord,
    DecisionBundle,
    LogRecord,
    RatingRecord,
    ForgottenRecord,
    LossRecord,
)


def digest(content: object) -> int:
    """Return a 64-bit number for some bytes, or for a value's ASCII representation."""
    data = content if isinstance(content, bytes) else ascii(content).encode()
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
