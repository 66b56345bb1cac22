"""Which files a folder or a glob stands for, and why the others are left out."""

import glob
import os
from collections.abc import Container, Iterator
from itertools import takewhile
from pathlib import Path

from delegate import messages
from delegate.credentials.stores import is_credential_store
from delegate.language import Message
from delegate.mission.ignoring import ignored_around
from delegate.vault.layout import is_secret

Found = tuple[Path, Message | None]  # a file to send, or a file or folder with the reason to leave it out


def is_glob(path: str) -> bool:
    """A name such as `[id].tsx` is a file's own, if there is such a file."""
    return not os.path.lexists(path) and any(sign in path for sign in "*?[")


def expand(pattern: str) -> Iterator[Found]:
    """Everything under a folder, or that a glob matches, in the order of the names."""
    if is_glob(pattern):
        base = Path(*takewhile(lambda part: part == glob.escape(part), Path(pattern).parts))
        real_base = base.resolve()
        matches = [real_base / Path(match).relative_to(base) for match in sorted(glob.glob(pattern, recursive=True))]
    else:
        real_base = Path(pattern).resolve()
        matches = [real_base]
    ignored = ignored_around(real_base) if matches else ()
    for match in matches:
        if ignored_folder := next((parent for parent in match.parents if parent in ignored), None):
            yield ignored_folder, messages.IS_IGNORED
        else:
            yield from walk(match, real_base, ignored)


def walk(path: Path, base: Path, ignored: Container[Path]) -> Iterator[Found]:
    """A link is followed only to a file under `base`: one in a cloned repository could point at anything of yours."""
    if path in ignored or path.name == ".git":
        yield path, messages.IS_IGNORED
    elif is_secret(str(path)):
        yield path, messages.IS_SECRET
    elif not Path(os.path.realpath(path)).is_relative_to(base) or (path.is_symlink() and not path.is_file()):
        yield path, messages.IS_LINK
    elif path.is_dir():
        is_other_repository = path != base and (path / ".git").exists()
        ignored = ignored_around(path) if is_other_repository else ignored
        for child in sorted(path.iterdir()):
            yield from walk(child, base, ignored)
    elif is_credential_store(str(path)):
        yield path, messages.IS_SECRET
    else:
        yield path, None if path.is_file() else messages.IS_BINARY
