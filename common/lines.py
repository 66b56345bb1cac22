"""Read a file's lines in bounded memory. Hooks can afford to import this."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

MAX_LINE_BYTES = 32 * 1024 * 1024

_TOO_LONG = b"\0\n"  # stands for a line past the limit, and is refused by any parser


def lines(file: BinaryIO) -> Iterator[bytes]:
    while line := file.readline(MAX_LINE_BYTES):
        yield line if len(line) < MAX_LINE_BYTES else _skip_rest(file, line)


def line_blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield blocks of whole lines, about `size` bytes at a time."""
    while block := file.read(size):
        yield block + next(lines(file), b"")


def _skip_rest(file: BinaryIO, piece: bytes) -> bytes:
    while piece and not piece.endswith(b"\n"):
        piece = file.readline(MAX_LINE_BYTES)
    return _TOO_LONG
