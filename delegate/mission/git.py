"""Ask git for a folder's changes, its new files and what it ignores."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

from common.i18n import N_
from common.paths import is_same, is_within
from delegate import messages
from delegate.vault.layout import SECRETS

# The user's config could otherwise add colour, drop the prefixes or run a program on each file.
_PLAIN_DIFF = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
)
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_NO = (b"no", b"false", b"off", b"0")
_REASONS = {
    "not a git repository": messages.NOT_A_REPOSITORY,
    **dict.fromkeys(("bad revision", "bad object", "Invalid revision", "Invalid symmetric"), N_("bad revision")),
}


class GitError(Exception):
    """A git command failed. `reason` is the message to translate, and `detail` fills its placeholder."""

    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


def diff(ref: str, limit: int) -> bytes:
    """Return the project's diff against `ref`, or its uncommitted changes for "". Stop one byte past the limit."""
    top = _top(Path.cwd())
    paths = (".", f":(exclude,glob,icase)**/{SECRETS}/**")
    return _git(_project(top), "diff", *_PLAIN_DIFF, "--end-of-options", ref or _head(top), "--", *paths, limit=limit)


def top_from_here() -> str:
    """Return the relative path from the working folder to the folder that a diff's names start from."""
    return os.path.relpath(_top(Path.cwd()), Path.cwd().resolve())


def new_files() -> list[Path]:
    """Return the project's untracked files that `git status` would show."""
    project = _project(_top(Path.cwd()))
    shown = _git(project, "config", "--default", "normal", "--get", "status.showUntrackedFiles")
    return [] if shown.strip().lower() in _NO else _paths(project, _git(project, *_UNTRACKED))


def ignored_around(folder: Path) -> set[Path] | None:
    """Return what the folder's repository ignores, with a whole folder as one entry, or None outside a repository."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    try:
        top = _top(folder)
    except GitError as error:
        if error.reason == messages.NOT_A_REPOSITORY:
            return None
        raise  # what it ignores is unknown, and may be a key
    return set(_paths(top, _git(top, *_UNTRACKED, "--ignored", "--directory")))


def _project(top: Path) -> Path:
    """Return the project's folder.

    In a dotfiles repository, which contains the home folder, it is the working folder.
    """
    return Path.cwd().resolve() if is_within(Path.home().resolve(), top) else top


def _top(folder: Path) -> Path:
    """Return the top of the folder's repository. Where git's spelling of it differs, the folder's own is kept."""
    top = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n"))).resolve()
    folder = folder.resolve()
    return next((parent for parent in (folder, *folder.parents) if is_same(parent, top)), top)


def _head(top: Path) -> str:
    """Return HEAD's hash, or the empty tree's before the first commit."""
    try:
        return _git(top, "rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:
        return _git(top, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _paths(top: Path, listing: bytes) -> list[Path]:
    return [top / os.fsdecode(name) for name in listing.split(b"\0") if name]


def _git(folder: Path, *arguments: str, limit: int | None = None) -> bytes:
    command = ["git", "-c", "core.quotepath=false", "-c", "diff.relative=false", "-C", str(folder), *arguments]
    environment = os.environ | {"LC_ALL": "C"}  # its errors are matched in English
    with TemporaryFile() as complaints:  # a pipe could fill with warnings while we read the output
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints, env=environment
            )
        except OSError:
            raise GitError(N_("git is not installed")) from None
        with process:
            assert process.stdout
            output = process.stdout.read(-1 if limit is None else limit + 1)
            if limit is not None and len(output) > limit:
                process.kill()
                return output
        if process.returncode:
            complaints.seek(0)
            detail = complaints.readline().decode(errors="replace").strip().removeprefix("fatal: ")
            reasons = (reason for start, reason in _REASONS.items() if detail.startswith(start))
            raise GitError(next(reasons, N_("git: {detail}")), detail)
    return output
