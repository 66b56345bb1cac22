"""The standalone plugin's one-time build of its environment.

The launcher runs this file before any of our packages is installed, so it imports only the standard library:

    python -I bootstrap.py hook|command|build DATA_FOLDER VERSION

`hook` and `command` start a `build` in the background, and say in one line how things stand.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_SOURCE = Path(__file__).parents[2]
_LOCK_WAIT_SECONDS = 2
_STEP_SECONDS = 20 * 60

_UNDER_WAY = "agent-model-guard is setting itself up in the background, once. It starts guarding in about a minute."
_RETRYING = "agent-model-guard is not guarding yet, and is trying to set itself up again. {cause} Details: {log}"
_INTERRUPTED = "The last try was interrupted. Leave this machine on for a minute."
_NO_VENV = (
    "Python could not make a virtual environment. Install its venv module (python3-venv), and start a new session."
)
_NO_DOWNLOAD = "pip could not install its libraries. Check the network and pip's index, and start a new session."


class Build:
    def __init__(self, data: Path, version: str) -> None:
        self._data = data
        self._version = version
        self._environment = data / "environments" / version
        self._scripts = self._environment / ("Scripts" if os.name == "nt" else "bin")
        self._finished = self._environment / "finished"
        self._failure = data / "failure.txt"
        self._log = data / "build.log"

    def start(self) -> str:
        """Start the build unless it is running. Returns the line for the person."""
        self._data.mkdir(parents=True, exist_ok=True)
        with self._lock(wait_seconds=0) as is_free:
            if not is_free:
                return _UNDER_WAY
            cause = self._failure.read_text(encoding="utf-8") if self._failure.exists() else ""
        subprocess.Popen(
            [sys.executable, "-I", __file__, "build", self._data, self._version],
            cwd=self._data,
            stdin=subprocess.DEVNULL,  # the client waits for whoever holds a hook's pipes
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        return _RETRYING.format(cause=cause, log=self._log) if cause else _UNDER_WAY

    def run(self) -> None:
        with self._lock(_LOCK_WAIT_SECONDS) as is_ours:
            if not is_ours:
                return
            is_built = self._finished.exists() and shutil.which("python", path=self._scripts)
            if is_built or self._build():
                (self._data / f"{self._version}.path").write_bytes(os.fsencode(self._scripts.as_posix()) + b"\n")
                self._remove_old_environments()

    def _build(self) -> bool:
        """A cause of failure is on disk throughout, so that a build that is killed leaves one too."""
        self._failure.write_text(_INTERRUPTED, encoding="utf-8")
        constraints = _SOURCE / "constraints.txt"
        pins = ["--constraint", str(constraints)] if constraints.exists() else []
        install = ["-m", "pip", "install", "--no-input", "--disable-pip-version-check", *pins, str(_SOURCE)]
        steps = {
            _NO_VENV: [sys.executable, "-I", "-m", "venv", "--clear", str(self._environment)],
            _NO_DOWNLOAD: [str(self._scripts / "python"), "-I", *install],
        }
        with self._log.open("wb") as log:
            for cause, command in steps.items():
                try:
                    subprocess.run(command, stdout=log, stderr=log, timeout=_STEP_SECONDS, check=True)
                except (OSError, subprocess.SubprocessError):
                    self._failure.write_text(cause, encoding="utf-8")
                    return False
        self._finished.touch()
        self._failure.unlink()
        return True

    def _remove_old_environments(self) -> None:
        """The one before this stays, for the sessions that still run on it."""
        others = [folder for folder in self._environment.parent.iterdir() if folder != self._environment]
        for folder in sorted(others, key=os.path.getmtime)[:-1]:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _lock(self, wait_seconds: float) -> Iterator[bool]:
        """Yields whether it was had. SQLite's is the standard library's one portable lock that ends with its holder."""
        with closing(sqlite3.connect(self._data / "build.lock", timeout=wait_seconds)) as database:
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                yield False
            else:
                yield True


def main(role: str, data: str, version: str) -> None:
    build = Build(Path(data), version)
    if role == "build":
        build.run()
        return
    try:
        line = build.start()
    except (OSError, sqlite3.Error) as error:
        line = f"agent-model-guard is not guarding, because it cannot write to {data} ({error}). Make that writable."
    print(json.dumps({"systemMessage": line}) if role == "hook" else line)


if __name__ == "__main__":
    main(*sys.argv[1:])
