"""Look up another process's program, parent and stdin."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_LSOF_SECONDS = 5


class Process(NamedTuple):
    program: str
    parent_id: int
    stdin: object  # equal for two that read the same pipe


def look_up(process_id: int) -> Process | None:
    """Return a process's details, or None if the system does not provide them."""
    return from_proc(process_id) if sys.platform == "linux" else from_lsof(process_id)


def from_proc(process_id: int) -> Process | None:
    folder = Path("/proc", str(process_id))
    stdin = None
    with suppress(OSError):
        stdin = (folder / "fd/0").readlink()
    try:
        program = (folder / "exe").readlink().name.partition(" ")[0]  # the process itself bears a script's name
        return Process(program, int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1]), stdin)
    except OSError:
        return None


def from_lsof(process_id: int) -> Process | None:
    """Look a process up with lsof, since macOS has no /proc. Each output line is a field's letter and its value."""
    command = ["lsof", "-nPw", "-a", "-p", str(process_id), "-d", "0", "-F", "Rcdin"]
    try:
        listing = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LSOF_SECONDS, check=True
        )
        fields = {line[:1]: line[1:] for line in listing.stdout.decode(errors="replace").splitlines()}
        return Process(fields["c"].lstrip("-"), int(fields["R"]), [fields.get(letter) for letter in "din"])
    except (OSError, subprocess.SubprocessError, KeyError, ValueError):
        return None
