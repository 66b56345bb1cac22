"""Identify a checkout's repository by a name that all its clones share."""

import re

FIRST_COMMIT = "commit "  # begins the name of one that has no remote

_GIT_SECONDS = 5


def repository_name(checkout: str) -> str:
    """Return the repository's remote, else its first commit, else ""."""
    remotes = dict(re.findall(r"^(\S+)\t(.+?) \(fetch\)", _git(checkout, "remote", "-v"), re.MULTILINE))
    return remote_name(remotes.get("origin") or next(iter(remotes.values()), "")) or first_commit_name(checkout)


def first_commit_name(checkout: str) -> str:
    """Return the name that a repository has while it has no remote, or ""."""
    roots = _git(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD").split()
    return FIRST_COMMIT + roots[-1][:12] if roots else ""


def remote_name(url: str) -> str:
    """Return `host/owner/name`, without credentials, for any form of address. A local folder gives ""."""
    from urllib.parse import urlsplit

    if "://" not in url:  # user@host:path, where a single letter would be a Windows drive
        url = re.sub(r"^([^/]{2,}?):/?", r"ssh://\1/", url)
    try:
        address = urlsplit(url)
    except ValueError:
        return ""
    if not address.hostname:
        return ""
    path = address.path.rpartition("@")[2].strip("/").removesuffix(".git")  # a password may have a slash in it
    return (path if "@" in address.path else f"{address.hostname}/{path}").lower()


def _git(checkout: str, *arguments: str) -> str:
    """Run git and return its output, or "" if it fails. Naming `.git` stops it from searching parent folders."""
    import subprocess  # a command that finds nothing new does not pay for it

    command = ["git", "--git-dir", f"{checkout}/.git", *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
