"""Handle the launchers' commands while the plugin's environment is missing or out of date. This runs on Python 3.8."""

from __future__ import annotations

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from common.executables import START
from model_guard.install.build import INTERRUPTED, NO_LIBRARIES, NO_PYTHON, Build

NEEDS_CONSENT = 3  # the exit code on which the mod asks whether uv may download a Python

_HOOKS = ("agent-model-guard", "delegate-hook")
_PATIENCE_SECONDS = 120
_UNDER_WAY = (
    "agent-model-guard is setting itself up in the background, once. It starts guarding in a few seconds. "
    "/ 처음 한 번 필요한 준비를 하는 중입니다. 잠시 뒤부터 쓸 수 있습니다."
)
_RETRYING = "agent-model-guard is not guarding yet, and is trying to set itself up again. {cause} Details: {log}"
_FAILED = "agent-model-guard is not guarding yet. {cause} Details: {log}"
_UNWRITABLE = (
    "agent-model-guard is not guarding, because it cannot write to {data} ({error}). Make that writable. "
    "/ 이 폴더에 쓸 수 없어 준비하지 못했습니다. 쓰기 권한을 확인해 주세요."
)


def prepare(data: str, arguments: list[str]) -> int:
    """Start the build, and say in one line how things stand. Return the exit code."""
    build = Build(Path(data))
    option = arguments.pop(0) if arguments[0].startswith("--") else ""
    if option.startswith("--run"):
        build.run(may_download=option == "--run-with-download")
        return 0
    try:
        line = _start(build, option)
    except (OSError, sqlite3.Error) as error:
        line = _UNWRITABLE.format(data=data, error=error)
    if python := build.python():
        return subprocess.call([python, "-E", START, *arguments]) if arguments else 0
    if not arguments or arguments[0] not in _HOOKS:
        sys.stderr.buffer.write(f"{line}\n".encode(errors="replace"))  # the locale's encoding may have no Korean
        return NEEDS_CONSENT if option == "--build" and NO_PYTHON in line else 1
    if option:
        print(json.dumps({"systemMessage": line}))
    return 0


def rebuild(arguments: list[str]) -> int:
    """Give up the running environment, whose Python has been replaced by another version."""
    build = Build(Path(sys.prefix).parents[1])
    with suppress(OSError):
        build.record.unlink()
    return prepare(str(build.data), arguments)


def refresh() -> None:
    """Install any libraries that the running environment lacks, in the background."""
    from delegate.plugin_options import SWITCH

    with suppress(OSError, sqlite3.Error):
        if build := Build.of_this_python():
            if os.environ.get(SWITCH):
                build.want_delegation()
            if build.missing_pins(Path(sys.prefix)):
                build.start()


@lru_cache(maxsize=2)  # a command that fails asks a second time
def add_delegation_libraries(*, wait: bool) -> str:
    """Install the vendors' SDKs and the credential scanner if they are missing. Return the cause of a failure."""
    build = Build.of_this_python()
    if not build:
        return ""
    try:
        build.want_delegation()
        if not build.missing_pins(Path(sys.prefix)):
            return ""
        process = build.start()
    except OSError as error:
        return f"{NO_LIBRARIES} ({error})"
    if not wait:
        return ""
    process.wait()
    is_missing = build.missing_pins(Path(sys.prefix))
    return f"{build.last_failure() or NO_LIBRARIES} Details: {build.log}" if is_missing else ""


def _start(build: Build, option: str) -> str:
    """Start the build unless it is running, and wait for it if the option asks. Return the line for the user."""
    is_running = build.is_running()
    cause = "" if is_running else build.last_failure()
    # A session waits only for a first try, so that a machine with no index does not delay every session.
    if option.startswith("--build") or (option == "--wait" and cause in ("", INTERRUPTED)):
        process = build.start(may_download=option == "--build-with-download")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while process.poll() is None and not build.python() and time.monotonic() < deadline:
            time.sleep(0.05)
        has_failed = process.poll() is not None
        return _FAILED.format(cause=build.last_failure(), log=build.log) if has_failed else _UNDER_WAY
    if not is_running:
        build.start()
    return _RETRYING.format(cause=cause, log=build.log) if cause else _UNDER_WAY
