"""Detect whether a changed file has only grown, or must be read again."""

from zlib import crc32

from common.files import reading

_CHECKED_BYTES = 16 * 1024


def checksum_of_ends(path: str, length: int) -> int:
    """Return a checksum of both ends of the file's first `length` bytes, or 0 if empty. A full one is too slow."""
    if not length:
        return 0
    with reading(path, 0) as file:
        head = file.read(min(length, _CHECKED_BYTES))
        tail_start = file.seek(max(len(head), length - _CHECKED_BYTES))
        return crc32(file.read(length - tail_start), crc32(head))
