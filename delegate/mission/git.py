"""What git knows about a folder: its changes, its new files and what it ignores."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

from delegate.vault.layout import SECRETS

# The user's config could otherwise add colour, drop the prefixes or run a program on each file.
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


class GitError(Exception):
    pass


def diff(ref: str, limit: int) -> bytes:
    """The current repository against `ref`, or "" for its uncommitted changes. At most one byte past the limit."""
    top = _top(Path.cwd())
    without_secrets = f":(exclude,glob,icase)**/{SECRETS}/**"
    return _git(top, "diff", *_PLAIN_DIFF, "--end-of-options", ref or _head(top), "--", without_secrets, limit=limit)


def new_files() -> list[Path]:
    top = _top(Path.cwd())
    return _paths(top, _git(top, *_UNTRACKED))


def ignored_around(folder: Path) -> set[Path]:
    """What the folder's repository ignores, a whole folder as one entry. Nothing, outside a repository."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return set()
    try:
        top = _top(folder)
    except GitError as error:
        if str(error).startswith("not a git repository"):
            return set()
        raise  # what it ignores is unknown, and may be a key
    return set(_paths(top, _git(top, *_UNTRACKED, "--ignored", "--directory")))


def _top(folder: Path) -> Path:
    return Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n"))).resolve()


def _head(top: Path) -> str:
    """Before the first commit, the empty tree stands in for it."""
    try:
        return _git(top, "rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:
        return _git(top, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _paths(top: Path, listing: bytes) -> list[Path]:
    return [top / os.fsdecode(name) for name in listing.split(b"\0") if name]


def _git(folder: Path, *arguments: str, limit: int | None = None) -> bytes:
    command = ["git", "-c", "core.quotepath=false", "-C", str(folder), *arguments]
    environment = os.environ | {"LC_ALL": "C"}  # its errors are matched in English
    with TemporaryFile() as complaints:  # a pipe could fill with warnings while we read the output
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints, env=environment
            )
        except OSError:
            raise GitError("git is not installed") from None
        with process:
            assert process.stdout
            output = process.stdout.read(-1 if limit is None else limit + 1)
            if limit is not None and len(output) > limit:
                process.kill()
                return output
        if process.returncode:
            complaints.seek(0)
            raise GitError(complaints.readline().decode(errors="replace").strip().removeprefix("fatal: "))
    return output
