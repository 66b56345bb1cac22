"""Start the programs that belong to this copy of the code. The build imports this on Python 3.8."""

from __future__ import annotations

import os
import sys
import sysconfig
from pathlib import Path

_ROOT = Path(__file__).absolute().parents[1]
START = (_ROOT / "model_guard" / "start.py").as_posix()


def command_line(program: str) -> list[str]:
    """Return the words that start one of our programs. -E ignores a PYTHONHOME that is meant for a project."""
    return [Path(sys.executable).as_posix(), "-E", START, program]


def executable(name: str) -> str:
    """Return the path that a user can type for one of our commands. The PATH may have another program of that name."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    for folder in (Path(sysconfig.get_path("scripts", scheme)) for scheme in schemes):
        if (folder / ("agent-model-guard.exe" if os.name == "nt" else "agent-model-guard")).exists():
            return (folder / name).as_posix()
    return (_ROOT / "hooks" / "mod" / "commands" / name).as_posix()


def is_on_the_path(name: str) -> bool:
    """Return whether the name alone starts our command, from a package or from the plugin."""
    for folder in map(Path, os.get_exec_path()):
        if any(os.path.isfile(folder / f"{name}{suffix}") for suffix in ("", ".exe", ".cmd", ".bat", ".ps1")):
            return any(folder.glob("agent-model-guard*")) or (folder.parent / "launch.ps1").exists()
    return False
