"""Telling whether a file that has changed has only grown, or must be read again."""

from zlib import crc32

from common.files import reading

_CHECKED_BYTES = 16 * 1024


def checksum_of_ends(path: str, length: int) -> int:
    """Of both ends of the file's first `length` bytes, since all of them would take too long. 0 for none."""
    if not length:
        return 0
    with reading(path, 0) as file:
        head = file.read(min(length, _CHECKED_BYTES))
        tail_start = file.seek(max(len(head), length - _CHECKED_BYTES))
        return crc32(file.read(length - tail_start), crc32(head))
