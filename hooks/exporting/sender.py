"""Deliver exports to the team's folder. Only this process touches it, so a hang cannot block a hook or the server.

A thread would not do: on some network file systems, a process cannot exit while one of its threads waits for a file.
"""

import errno
import os
import subprocess
import sys
from contextlib import suppress
from threading import Thread

from audit.outbox import Outbox
from claude_code.project import Project, current_project
from common.errors import UserError
from hooks.exporting.destination import outbox_of
from hooks.fail_open import describe_exception, log_error
from resolver.policy import load_policy


class Sender:
    """A sender's process. It is started early so that it is ready when needed, and it ends when its parent does."""

    def __init__(self, outbox: Outbox, catching_up_in: Project | None = None) -> None:
        arguments = [outbox.to, outbox.label, *([catching_up_in.start] if catching_up_in else [])]
        top = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        # A project may set these for its own Python, and have a package called `hooks`.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *arguments],
            env=variables | {"PYTHONPATH": top},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def begin(self) -> None:
        if self._process.stdin:
            self._process.stdin.write(b"\n")

    def finish(self, seconds: float) -> bool:
        """Wait for so long at most, then end the process. Return whether it had finished."""
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
        if self._process.stdin:
            self._process.stdin.close()
        return self._process.returncode is not None


def start_catching_up() -> Sender | None:
    """Start sending what earlier sessions have left. It goes on until it is done, or the sender is dropped."""
    try:
        project = current_project()
        if outbox := outbox_of(project, load_policy(project)):
            sender = Sender(outbox, catching_up_in=project)
            sender.begin()
            return sender
    except UserError:  # SessionStart reports it
        pass
    except Exception as error:
        log_error(None, "Export", *describe_exception(error))
    return None


def deliver(outbox: Outbox) -> int:
    """Move the waiting files to the folder, and return how many. A failure is left in the outbox as its problem."""
    from filelock import FileLock

    count = 0
    try:
        os.makedirs(outbox.folder, 0o700, exist_ok=True)
        with FileLock(os.path.join(outbox.folder, "lock")):
            if not os.path.isdir(outbox.to):  # it is never created, since it may be a share that is not mounted
                raise OSError(errno.ENOENT, "No such folder")
            for name in outbox.waiting():
                if content := outbox.read(name):
                    _write_whole(os.path.join(outbox.to, outbox.name_in_folder(name)), content)
                    count += 1
                outbox.mark_sent(name, content or b"")
    except OSError as error:
        outbox.set_problem(error.strerror or "It cannot be written")
    else:
        outbox.set_problem("")
    return count


def _write_whole(path: str, content: bytes) -> None:
    """Write a file atomically, and never through a link, which anyone who shares the folder could have made.

    The draft's name is always the same, so the next attempt clears away one that a killed sender has left.
    """
    draft = f"{path}.tmp"
    with suppress(FileNotFoundError):
        os.unlink(draft)
    try:
        with open(draft, "xb") as file:
            file.write(content)
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def _main(to: str, label: str, project_folder: str = "") -> None:
    import filelock  # noqa: F401  # while the parent is still busy

    outbox = Outbox(to, label)
    if project_folder:
        from hooks.exporting.staging import stage_all  # Windows can block an import while a thread reads stdin
    if not os.read(sys.stdin.fileno(), 1):
        return
    Thread(target=_exit_with_parent, daemon=True).start()
    deliver(outbox)
    if project_folder:
        stage_all(outbox, Project(project_folder))
        deliver(outbox)


if __name__ == "__main__":
    try:
        _main(*sys.argv[1:])
    except Exception as error:
        log_error(None, "Export", *describe_exception(error))
    os._exit(0)
