"""Build the standalone plugin's Python environment with uv, in the plugin's data folder.

The build may run on a Python as old as 3.8, with no libraries.
"""

from __future__ import annotations

import os
import platform
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from claude_code.project_variables import project_variables
from common.executables import START
from common.version import VERSION
from model_guard.install.python_record import BASE_PYTHON, recorded_python
from model_guard.install.uv import NO_WINDOW, SCRIPTS, Uv

GUARD_PINS = Path(__file__).with_name("guard.txt")
DELEGATION_PINS = Path(__file__).with_name("delegation.txt")
# The Pythons for which every pinned library has a wheel. `make check-wheels` tests that.
PYTHONS = ">=3.11,<3.16"
PYTHONS_EVERYWHERE = ">=3.12,<3.16"  # PyYAML has no wheel for 3.11 on Windows on Arm

# No language has been chosen yet, so each cause ends in Korean. The launchers repeat the first two.
NO_PYTHON = (
    "It needs Python 3.11 to 3.15. Type /model-guard setup to let uv download one. "
    "/ Python이 필요합니다. /model-guard setup을 입력하면 uv가 내려받습니다."
)
GET_UV = "winget install astral-sh.uv" if os.name == "nt" else "curl -LsSf https://astral.sh/uv/install.sh | sh"
NO_UV = (
    f"pip could not install uv. Check the network and pip's index, or run `{GET_UV}`. Then start a new session. "
    "/ uv를 설치하지 못했습니다. 네트워크와 pip 설정을 확인하거나 위 명령을 실행한 뒤 새 세션을 열어 주세요."
)
NO_ENVIRONMENT = (
    "uv could not set up Python. Check the network, or install Python 3.13, and start a new session. "
    "/ Python을 준비하지 못했습니다. 네트워크를 확인하거나 Python 3.13을 설치한 뒤 새 세션을 열어 주세요."
)
NO_LIBRARIES = (
    "uv could not install its libraries. Check the network and your package index, and start a new session. "
    "/ 라이브러리를 받지 못했습니다. 네트워크와 패키지 인덱스 설정을 확인하고 새 세션을 열어 주세요."
)
INTERRUPTED = "The last try was interrupted. / 준비가 중단되어 다시 하고 있습니다."

_BUILT_FOR = "built-for"  # names the version of an environment's Python, which start.py checks
_LOCK_WAIT_SECONDS = 30 * 60
_PRINT_CACHE_TAG = "import sys; open(sys.argv[1], 'w').write(sys.implementation.cache_tag)"


class Build:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.record = data / f"{VERSION}.path"
        self.log = data / "build.log"
        self._environments = data / "environments"
        self._failure = data / "failure.txt"
        self._wants_delegation = data / "with-delegation"

    @classmethod
    def of_this_python(cls) -> Build | None:
        """Return the build that made the running environment, or None in an installed package."""
        environment = Path(sys.prefix)
        return cls(environment.parents[1]) if (environment / _BUILT_FOR).exists() else None

    def python(self) -> Path | None:
        """Return the Python on which the guard can run, if there is one yet."""
        return recorded_python(self.record)

    def missing_pins(self, environment: Path) -> list[Path]:
        """Return the lists of libraries that are wanted and not installed. An environment keeps a copy of each."""
        wanted = [GUARD_PINS, DELEGATION_PINS] if self._wants_delegation.exists() else [GUARD_PINS]
        return [pins for pins in wanted if _read(environment / pins.name) != _read(pins)]

    def want_delegation(self) -> None:
        if not self._wants_delegation.exists():
            self._wants_delegation.touch()

    def last_failure(self) -> str:
        return _read(self._failure)

    def is_running(self) -> bool:
        self.data.mkdir(parents=True, exist_ok=True)
        with self._lock(wait_seconds=0) as is_free:
            return not is_free

    def start(self, *, may_download: bool = False) -> subprocess.Popen[bytes]:
        """Run the build in a process that outlives the session. It first waits for any other build."""
        step = "--run-with-download" if may_download else "--run"
        return subprocess.Popen(
            [BASE_PYTHON, "-E", START, "--data", str(self.data), step],
            cwd=self.data,
            env=_users_variables(),
            stdin=subprocess.DEVNULL,  # the client waits for every process that has a hook's pipes open
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=NO_WINDOW,
        )

    def run(self, *, may_download: bool) -> None:
        with self._lock(_LOCK_WAIT_SECONDS) as has_lock:
            python = self.python()
            if not has_lock or (python and not self._needs_libraries(python)):
                return
            self._failure.write_text(INTERRUPTED, encoding="utf-8")  # stays if this process is killed
            with self.log.open("wb", buffering=0) as log:
                uv = Uv(self.data / "uv", log)
                failure = (self._add_libraries(uv) if python else self._create(uv, may_download)) if uv.get() else NO_UV
            if failure:
                self._failure.write_text(failure, encoding="utf-8")
            else:
                self._failure.unlink()

    def _needs_libraries(self, python: Path) -> bool:
        environment = python.parents[1]
        return (environment / _BUILT_FOR).exists() and bool(self.missing_pins(environment))

    def _create(self, uv: Uv, may_download: bool) -> str:
        """Build a new environment, since Windows cannot replace one that is in use. Return the cause of a failure."""
        versions = PYTHONS_EVERYWHERE if platform.machine() == "ARM64" else PYTHONS
        if not uv.has_python(versions):
            if not may_download:
                return NO_PYTHON
            versions = PYTHONS_EVERYWHERE
        self._remove_old_environments()
        environment = Path(tempfile.mkdtemp(prefix=f"{VERSION}-", dir=self._environments))
        python = environment / SCRIPTS / ("python.exe" if os.name == "nt" else "python")
        if not uv.create_environment(environment, versions, may_download=may_download):
            return NO_ENVIRONMENT
        model_guard = (python, "-E", START, "model-guard")
        is_built = (
            _install(uv, python, GUARD_PINS)
            and uv.run(python, "-c", _PRINT_CACHE_TAG, environment / _BUILT_FOR)
            and uv.run(*model_guard, "init", "--help")  # compiles what a hook imports, which then answers in time
            and uv.run(*model_guard, "--record-python", VERSION, self.record)
        )
        return self._add_libraries(uv) if is_built else NO_LIBRARIES

    def _add_libraries(self, uv: Uv) -> str:
        python = self.python()
        is_done = python and all(_install(uv, python, pins) for pins in self.missing_pins(python.parents[1]))
        return "" if is_done else NO_LIBRARIES

    def _remove_old_environments(self) -> None:
        """Keep only the last one that was finished, for the sessions that still run on it."""
        self._environments.mkdir(exist_ok=True)
        folders = sorted(self._environments.iterdir(), key=os.path.getmtime)
        finished = [folder for folder in folders if any((folder / n).exists() for n in (_BUILT_FOR, "finished"))]
        for folder in set(folders) - set(finished[-1:]):
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _lock(self, wait_seconds: float) -> Iterator[bool]:
        """Yield whether the lock was taken. SQLite has the standard library's only portable lock that a crash frees."""
        with closing(sqlite3.connect(self.data / "build.lock", timeout=wait_seconds)) as database:
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                yield False
            else:
                yield True


def _users_variables() -> dict[str, str]:
    """Return the environment without a project's settings, which could choose the index for all projects' guard."""
    here = os.getcwd()
    theirs = project_variables(here, os.environ.get("CLAUDE_PROJECT_DIR") or here) - {"PATH"}  # we have no other PATH
    return {name: value for name, value in os.environ.items() if name.upper() not in theirs}


def _install(uv: Uv, python: Path, pins: Path) -> bool:
    is_installed = uv.install(python, pins)
    if is_installed:
        shutil.copyfile(pins, python.parents[1] / pins.name)
    return is_installed


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""
