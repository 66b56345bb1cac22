"""Runs our executables as forks of a Python process that has already imported what they need.

Most of a command's time goes to imports. A fork skips them, and is still a process of its own: it has its own
environment, folder, pipes and exit code, and it leaves nothing in memory for the next command.

The server never runs a command itself. Each fork reports what it had to import, and the server imports that before
the next fork, so there is no list of modules to keep up to date.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_SERVER_ENVIRONMENT = {"LANG": "C.UTF-8", "HOME": "/nonexistent"}
# Python, or a library as it is imported, reads these once. A fork would ignore them.
_READ_AT_STARTUP = ("PYTHON", "LC_", "COVERAGE_", "OPENAI_LOG")


def can_fork_with(environment):
    """Return whether a fork behaves as a new process would in this environment."""
    same_locale = environment.get("LANG") == _SERVER_ENVIRONMENT["LANG"]
    return hasattr(os, "fork") and same_locale and not any(name.startswith(_READ_AT_STARTUP) for name in environment)


class ForkServer:
    """The tests' handle on the server, which starts at the first command and ends with this process."""

    def __init__(self):
        self._lock = threading.Lock()
        self._connection = None

    def run(self, command, environment, cwd, stdin, timeout):
        """Return the command's exit code, stdout and stderr."""
        (their_stdin, our_stdin), (our_stdout, their_stdout), (our_stderr, their_stderr) = (os.pipe() for _ in range(3))
        control, their_control = socket.socketpair()
        self._hand_over([their_control.detach(), their_stdin, their_stdout, their_stderr])
        control.settimeout(timeout)
        with control, control.makefile() as replies, ThreadPoolExecutor(3) as threads:
            process_id = int(replies.readline())
            try:
                request = {"command": command, "environment": environment, "cwd": cwd}
                control.sendall(json.dumps(request, default=os.fspath).encode() + b"\n")
                threads.submit(_write_all, our_stdin, stdin)
                output = threads.map(_read_all, (our_stdout, our_stderr))
                code = int(replies.readline())
            except BaseException:
                os.kill(process_id, signal.SIGKILL)
                raise
            return code, *output

    def _hand_over(self, descriptors):
        with self._lock:
            self._connection = self._connection or self._start()
            socket.send_fds(self._connection, [b"."], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)

    def _start(self):
        ours, theirs = socket.socketpair()
        # Python sets up sys.stdin and the others by the kind of file that it finds, and a fork gets pipes.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with theirs:
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            server = subprocess.Popen(command, env=_SERVER_ENVIRONMENT, pass_fds=[theirs.fileno()], **pipes)
        atexit.register(server.communicate)
        atexit.register(ours.close)
        return ours


def _write_all(descriptor, content):
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(content)


def _read_all(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()


class _ImportLog:
    """The modules that forks have imported. As an import finder, it notes each name and finds nothing."""

    def __init__(self, file):
        self._descriptor = file.fileno()
        self._offset = 0

    def find_spec(self, name, *_):
        os.write(self._descriptor, f"{name}\n".encode())

    def import_new(self):
        names = os.pread(self._descriptor, 2**20, self._offset)
        self._offset += len(names)
        for name in dict.fromkeys(names.decode().split()):
            with suppress(Exception):  # an optional module, or an error that the next fork will show
                importlib.import_module(name)


def _serve(connection, imports):
    """Fork for each request, and tell the caller the fork's process ID and then its exit code."""
    callers = {}

    def report_exits(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(KeyError, OSError), callers.pop(ended[0]) as caller:
                    caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))

    signal.signal(signal.SIGCHLD, report_exits)
    while descriptors := socket.recv_fds(connection, 1, 4)[1]:
        control, streams = socket.socket(fileno=descriptors[0]), descriptors[1:]
        imports.import_new()
        gc.freeze()  # a collection in the fork would otherwise copy every page
        if not (process_id := os.fork()):
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (connection, *callers.values()):
                inherited.close()
            sys.meta_path.insert(0, imports)
            _become_command(control, streams)
        # The fork waits for its request, which the caller sends only after this line. So it cannot end unnoticed.
        callers[process_id] = control
        for descriptor in streams:
            os.close(descriptor)
        control.sendall(b"%d\n" % process_id)


def _become_command(control, streams):
    code = 1
    try:
        for standard, descriptor in enumerate(streams):
            os.dup2(descriptor, standard)
            os.close(descriptor)
        with control, control.makefile() as requests:
            request = json.loads(requests.readline())
        os.chdir(request["cwd"])
        os.environ.clear()
        os.environ.update(request["environment"])
        time.tzset()
        tempfile.tempdir = None
        sys.argv = request["command"]
        code = _run_script(sys.argv[0])
        # What Python does at exit, less the slow teardown of every module.
        threading._shutdown()
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(code)


def _run_script(path):
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    with tempfile.TemporaryFile("a+b") as log:
        _serve(socket.socket(fileno=int(sys.argv[1])), _ImportLog(log))
    os._exit(0)
