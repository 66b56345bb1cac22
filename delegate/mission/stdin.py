"""Read input that arrives on stdin without an option, and work out whether it is meant for this call."""

import os
import select
import stat
import sys
from contextlib import suppress
from typing import Literal

from delegate.background import in_background
from delegate.mission.processes import look_up

if sys.platform == "win32":
    from delegate.mission import windows

# typed:     `command | delegate` or `delegate < file`
# shared:    a pipe that a shell reads too, such as the list of a `while read` loop
# begun:     a file that another has begun to read, and will read on
# chance:    what a program, cron or CI gave us, which is mostly empty, and may never be closed
# inherited: a shell's own stdin. That is chance, unless the shell runs a loop itself, as for `done < <(ls)`
StdinSource = Literal["typed", "shared", "begun", "chance", "inherited"]

_UNIX_SHELLS = ("sh", "bash", "dash", "busybox", "zsh", "ksh", "fish", "csh", "tcsh")
_SHELLS = (*_UNIX_SHELLS, "nu", "pwsh", "powershell", "cmd")


def stdin_source() -> StdinSource | None:
    """Return where stdin comes from, or None for a terminal, the null device or no stdin."""
    try:
        status = os.fstat(sys.stdin.fileno())
    except (OSError, AttributeError, ValueError):
        return None
    if stat.S_ISREG(status.st_mode):
        return "begun" if os.lseek(0, 0, os.SEEK_CUR) else "typed"
    if stat.S_ISFIFO(status.st_mode):
        return _source_of_pipe()
    return "chance" if stat.S_ISSOCK(status.st_mode) else None


def read_stdin(limit: int, *, first_byte_seconds: float, seconds: float) -> bytes | None:
    """Read stdin. Return None if nothing arrives, and raise TimeoutError if it starts but does not end."""
    if sys.platform == "win32":
        has_spoken = windows.wait_for_stdin(first_byte_seconds)
    else:
        has_spoken = bool(select.select([0], [], [], first_byte_seconds)[0])
    return in_background(lambda: _read(limit)).result(seconds) if has_spoken else None


def _source_on_windows(lineage: list[str]) -> StdinSource:
    """Classify a pipe by the programs from ours up to the one that created it.

    Windows does not tell who else reads a pipe, so Git Bash's `command | delegate` looks the same as its loop.
    """
    if not lineage:
        return "inherited"
    has_unix_shell = any(program in _UNIX_SHELLS for program in lineage)
    if lineage[-1] in _SHELLS:
        return "shared" if has_unix_shell else "typed"
    return "inherited" if has_unix_shell else "chance"


def _source_of_pipe() -> StdinSource:
    """Classify a pipe by walking up through the processes that inherited it, to the one that created it."""
    if sys.platform == "win32":
        return _source_on_windows(windows.pipe_lineage())
    if not (heir := look_up(os.getpid())):
        return "inherited"  # which neither sends it nor waits long for it
    has_shell_heir = False
    while (process := look_up(heir.parent_id)) and process.stdin == heir.stdin:
        has_shell_heir |= process.program in _SHELLS
        heir = process
    if process and process.program in _SHELLS:
        return "shared" if has_shell_heir else "typed"
    return "inherited" if has_shell_heir else "chance"


def _read(limit: int) -> bytes:
    content = bytearray()
    with suppress(OSError):  # `nohup` leaves a stdin that cannot be read
        while len(content) < limit and (chunk := os.read(0, 1 << 16)):
            content += chunk
    return bytes(content)
