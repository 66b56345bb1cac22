"""Telling whether a file is as it was, has only grown, or must be read again."""

import os
from typing import NamedTuple
from zlib import crc32

from common.files import reading

_CHECKED_BYTES = 16 * 1024

Stamp = tuple[int, int, int, int]  # a file's inode, size and two times, taken before it is read


class Mark(NamedTuple):
    """How far a file was read."""

    stamp: Stamp
    offset: int
    checksum: int


def stamp_of(path: str) -> Stamp:
    """A missing file has one too."""
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0, 0, 0
    inode = status.st_ino % 2**63  # Windows can have 128 bits of it
    return inode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def mark_at(path: str, stamp: Stamp, offset: int) -> Mark:
    """The checksum covers both ends of what was read: all of it would take too long."""
    with reading(path, 0) as file:
        head = file.read(min(offset, _CHECKED_BYTES))
        tail_start = file.seek(max(len(head), offset - _CHECKED_BYTES))
        return Mark(stamp, offset, crc32(file.read(offset - tail_start), crc32(head)))


def has_only_grown(path: str, stamp: Stamp, mark: Mark) -> bool:
    inode, size, *_ = stamp
    return inode == mark.stamp[0] and size > mark.offset and mark_at(path, mark.stamp, mark.offset) == mark
