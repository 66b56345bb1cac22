"""Opening files without hanging on them, and replacing them without tearing them."""

from __future__ import annotations

import errno
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

_PORTABLE_FLAGS = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def open_regular(path: str, flags: int) -> int:
    """Like `os.open`, but a FIFO or device is an error instead of a wait. New files are private."""
    descriptor = os.open(path, flags | _PORTABLE_FLAGS, 0o600)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return descriptor


def reading(path: str, buffering: int = -1) -> BinaryIO:
    return open(path, "rb", buffering, opener=open_regular)


def read_bytes(path: str, limit: int = -1) -> bytes:
    with reading(path) as file:
        return file.read(limit)


def replace(path: str, content: bytes, mode: int = 0o666) -> None:
    """Write atomically. An existing file keeps its mode, and a symlink (dotfile managers) stays one."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if os.path.exists(path):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(content)
        os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
