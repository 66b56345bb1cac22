"""Compare paths on file systems where one file has many spellings.

macOS ignores letter case and Unicode composition, and `realpath` corrects neither. Its git prints Korean names composed
(NFC), while a folder's listing may have them decomposed (NFD).
"""

from __future__ import annotations

import os
from unicodedata import normalize

StrPath = str | os.PathLike[str]


def folded(path: StrPath) -> str:
    """Return a key that is equal for all spellings that differ only in letter case or composition."""
    return normalize("NFC", os.fspath(path)).casefold()


def is_same(first: StrPath, second: StrPath) -> bool:
    """Return whether two resolved paths are spellings of one name.

    They are, unless the disk shows two files, as Linux does for `BUILD` and `build`.
    """
    if folded(first) != folded(second):
        return False
    try:
        return os.path.samestat(os.lstat(first), os.lstat(second))
    except OSError:
        return True


def is_within(path: StrPath, folder: StrPath) -> bool:
    """Return whether a resolved path is the resolved folder or lies under it."""
    path = os.fspath(path)
    while not is_same(path, folder):
        if path == os.path.dirname(path):
            return False
        path = os.path.dirname(path)
    return True
