"""Open files without blocking, and replace them atomically."""

from __future__ import annotations

import errno
import json
import os
import stat
from typing import Any, BinaryIO

_PORTABLE_FLAGS = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32  # Windows error codes


def open_regular(path: str, flags: int) -> int:
    """Open a file like `os.open`, but raise an error for a FIFO or device instead of waiting. New files are private."""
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


def size_of(path: str) -> int:
    """Return a file's size, or 0 if there is no such file."""
    return os.path.getsize(path) if os.path.isfile(path) else 0


def stamp_of(path: str) -> str:
    """Return a text that changes whenever the file or folder does, or "" if it is missing. Take it before reading."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def read_object(path: str) -> dict[str, Any]:
    """Read an optional JSON object. A missing or damaged file gives an empty one."""
    try:
        content = read_bytes(path)
        # `json.loads` alone refuses a stray byte of another encoding, and the client obeys settings that have one.
        return dict(json.loads(content.decode(json.detect_encoding(content), "replace")))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def remove_with_empty_folders(path: str, levels: int) -> None:
    """Remove a file if it is there, and those of the nearest `levels` folders above it that are then empty."""
    if os.path.lexists(path):
        os.unlink(path)
    for _ in range(levels):
        path = os.path.dirname(path)
        if os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path):
            os.rmdir(path)


def refuse_link_outside(path: str, project_folder: str) -> None:
    """Raise a UserError if a project's file is, or lies under, a link that leads out of the project.

    A clone brings its links along, and a write through one would change a file that is not the project's.
    """
    from pathlib import Path  # no hook comes here, and none should pay for these

    from common.errors import UserError
    from common.i18n import Translatable

    file, project = Path(path), Path(project_folder)
    for part in (*reversed(file.parents), file):
        target = Path(os.path.realpath(part))
        if part.is_relative_to(project) and not target.is_relative_to(os.path.realpath(project)):
            raise UserError(
                Translatable(
                    "{link} is a link to {target}, outside the project, so nothing was written. Remove the link, "
                    "or use --scope user.",
                    link=part,
                    target=target,
                )
            )


def replace(path: str, content: bytes, mode: int = 0o666) -> None:
    with Replacing(path, mode) as file:
        file.write(content)


class Replacing:
    """Write a file atomically. An existing file keeps its mode, and a symlink (dotfiles) stays a symlink."""

    def __init__(self, path: str, mode: int = 0o666) -> None:
        self._path = os.path.realpath(path) if os.path.islink(path) else os.path.abspath(path)
        self._draft = f"{self._path}.{os.urandom(4).hex()}.tmp"
        self._mode = mode

    def __enter__(self) -> BinaryIO:
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        try:
            self._file = open(self._draft, "xb", opener=lambda name, flags: os.open(name, flags, self._mode))
        except OSError as error:
            raise self._explained(error) from None
        if os.path.exists(self._path):
            os.chmod(self._draft, stat.S_IMODE(os.stat(self._path).st_mode))
        return self._file

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self._file.close()
            if not failure:
                os.replace(self._draft, self._path)
        except OSError as error:
            raise self._explained(error) from None
        finally:
            if os.path.lexists(self._draft):
                os.chmod(self._draft, 0o600)  # Windows does not delete a read-only file
                os.unlink(self._draft)

    def _explained(self, error: OSError) -> OSError:
        """Return the error as one about the user's file, since they never see the draft."""
        # Windows refuses to replace a file that is open, and calls that a matter of permissions.
        is_refused = getattr(error, "winerror", None) in (_ACCESS_DENIED, _SHARING_VIOLATION)
        if is_refused and os.path.isfile(self._path) and os.access(self._path, os.W_OK):
            return OSError(errno.EBUSY, "The file is open in another program, such as Excel", self._path)
        return OSError(error.errno, error.strerror, self._path)
