"""Expand a folder or a glob into the files to send, with a reason for each one that is left out."""

import glob
import os
from collections.abc import Container, Iterator
from itertools import takewhile
from pathlib import Path

from common.paths import is_within
from delegate import messages
from delegate.credentials.stores import is_credential_store
from delegate.mission.ignoring import Ignored
from delegate.vault.layout import is_secret

FoundPath = tuple[Path, str | None]  # a file to send, or a file or folder with the reason to leave it out


def is_glob(path: str) -> bool:
    """Return whether a path is a glob. A name such as `[id].tsx` is not, if that file exists."""
    return not os.path.lexists(path) and any(sign in path for sign in "*?[")


def expand(pattern: str) -> Iterator[FoundPath]:
    """Yield everything under a folder, or that a glob matches, sorted by name."""
    if is_glob(pattern):
        base = Path(*takewhile(lambda part: part == glob.escape(part), Path(pattern).parts))
        real_base = base.resolve()
        matches = [real_base / Path(match).relative_to(base) for match in sorted(glob.glob(pattern, recursive=True))]
    else:
        real_base = Path(pattern).resolve()
        matches = [real_base]
    ignored = Ignored(real_base)
    for match in matches:
        if ignored_folder := next((parent for parent in reversed(match.parents) if parent in ignored), None):
            yield ignored_folder, messages.IS_IGNORED
        else:
            yield from _walk(match, ignored)


def expand_new(path: Path) -> Iterator[FoundPath]:
    """Expand a path that git lists as new: a file that it does not ignore, or a whole nested repository."""
    if not is_within(path, Path.cwd().resolve()):
        return iter([(path, messages.IS_ELSEWHERE)])
    return _walk(path, Ignored(path) if path.is_dir() else ())


def _walk(path: Path, ignored: Container[Path]) -> Iterator[FoundPath]:
    """Yield the files under a path. Links are not followed: one in a cloned repository could point at any file."""
    if path.is_symlink() or Path(os.path.realpath(path)) != path:
        yield path, messages.IS_LINK
    elif path in ignored:
        yield path, messages.IS_IGNORED
    elif is_secret(str(path)):
        yield path, messages.IS_SECRET
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            yield from _walk(child, ignored)
    elif is_credential_store(str(path)):
        yield path, messages.IS_SECRET
    else:
        yield path, None if path.is_file() else messages.IS_BINARY
