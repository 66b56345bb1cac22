"""The standalone plugin's one-time build of its environment.

The launcher runs this file before any of our packages is installed, so it imports only the standard library:

    python -I bootstrap.py ROLE DATA_FOLDER VERSION

`hook`, `command` and `refresh` start a `build` in the background, and say in one line how things stand. `wait` is
`hook` with some patience.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_SOURCE = Path(__file__).parents[2]
_PINS = _SOURCE / "constraints.txt"
_LOCK_WAIT_SECONDS = 2
_STEP_SECONDS = 20 * 60
_PATIENCE_SECONDS = 120
# A project may set these for its own pip. They would put our libraries elsewhere, or leave them out.
_MISLEADING = ("PYTHON", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_USER", "PIP_PYTHON", "PIP_NO_DEP", "PIP_REQUIRE")

# No language has been chosen yet, so each line ends in Korean.
_UNDER_WAY = (
    "agent-model-guard is setting itself up in the background, once. It starts guarding in about a minute. "
    "/ 처음 한 번 필요한 준비를 하는 중입니다. 1~2분 뒤부터 쓸 수 있습니다."
)
_RETRYING = "agent-model-guard is not guarding yet, and is trying to set itself up again. {cause} Details: {log}"
_FAILED = "agent-model-guard is not guarding yet. {cause} Details: {log}"
_UNWRITABLE = (
    "agent-model-guard is not guarding, because it cannot write to {data} ({error}). Make that writable. "
    "/ 이 폴더에 쓸 수 없어 준비하지 못했습니다. 쓰기 권한을 확인해 주세요."
)
_INTERRUPTED = (
    "The last try was interrupted. Leave this machine on for a minute. "
    "/ 준비가 중단되어 다시 하고 있습니다. 1~2분 기다려 주세요."
)
_NO_VENV = (
    "Python could not make a virtual environment. Install its venv module (python3-venv), and start a new session. "
    "/ 가상 환경을 만들지 못했습니다. python3-venv를 설치하고 새 세션을 열어 주세요."
)
_NO_DOWNLOAD = (
    "pip could not install its libraries. Check the network and pip's index, and start a new session. "
    "/ 라이브러리를 받지 못했습니다. 네트워크와 pip 설정을 확인하고 새 세션을 열어 주세요."
)


class Build:
    def __init__(self, data: Path, version: str) -> None:
        self._data = data
        self._version = version
        self._environment = data / "environments" / version
        self._scripts = self._environment / ("Scripts" if os.name == "nt" else "bin")
        self._finished = self._environment / "finished"  # holds the pins that were installed
        self._remembered = data / f"{version}.path"
        self._failure = data / "failure.txt"
        self._log = data / "build.log"

    def start(self) -> str:
        """Start the build unless it is running. Returns the line for the person."""
        self._data.mkdir(parents=True, exist_ok=True)
        with self._lock(wait_seconds=0) as is_free:
            if not is_free:
                return _UNDER_WAY
            cause = self._cause()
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

    def start_and_wait(self) -> str:
        """Only a first try is waited for, so that a machine with no index does not delay every session."""
        has_failed = self._cause() not in ("", _INTERRUPTED)
        line = self.start()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not has_failed and not self._remembered.exists() and time.monotonic() < deadline:
            time.sleep(0.2)
            if (cause := self._cause()) not in ("", _INTERRUPTED):
                return _FAILED.format(cause=cause, log=self._log)
        return line

    def _cause(self) -> str:
        try:
            return self._failure.read_text(encoding="utf-8")
        except FileNotFoundError:
            return ""

    def run(self) -> None:
        with self._lock(_LOCK_WAIT_SECONDS) as is_ours:
            if not is_ours:
                return
            is_usable = self._finished.exists() and bool(shutil.which("python", path=self._scripts))
            is_current = is_usable and self._finished.read_bytes() == _PINS.read_bytes()
            if is_current or self._build(anew=not is_usable):
                self._remembered.write_bytes(os.fsencode(self._scripts.as_posix()) + b"\n")
                self._remove_old_environments()

    def _build(self, *, anew: bool) -> bool:
        """A cause of failure is on disk throughout, so that a build that is killed leaves one too."""
        self._failure.write_text(_INTERRUPTED, encoding="utf-8")
        install = ["-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--constraint", str(_PINS)]
        steps = {_NO_VENV: [sys.executable, "-I", "-m", "venv", "--clear", str(self._environment)]} if anew else {}
        steps[_NO_DOWNLOAD] = [str(self._scripts / "python"), "-I", *install, str(_SOURCE)]
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_MISLEADING)}
        with self._log.open("wb") as log:
            for cause, command in steps.items():
                try:
                    subprocess.run(command, env=variables, stdout=log, stderr=log, timeout=_STEP_SECONDS, check=True)
                except (OSError, subprocess.SubprocessError):
                    self._failure.write_text(cause, encoding="utf-8")
                    return False
        self._finished.write_bytes(_PINS.read_bytes())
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
        line = build.start_and_wait() if role == "wait" else build.start()
    except (OSError, sqlite3.Error) as error:
        line = _UNWRITABLE.format(data=data, error=error)
    shown = line if role == "command" else json.dumps({"systemMessage": line})
    sys.stdout.buffer.write(f"{shown}\n".encode(errors="replace"))  # the locale's encoding may have no Korean


if __name__ == "__main__":
    main(*sys.argv[1:])
