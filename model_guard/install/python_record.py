"""Manage the file that tells the launchers which Python has our libraries.

Its first line is that Python. It is valid while the path on each of its lines exists.
"""

import os
import sys
from pathlib import Path

from common.version import VERSION

BASE_PYTHON: str = getattr(sys, "_base_executable", sys.executable)  # outside any virtual environment


def of_this_python(script: str = "") -> bytes:
    """Return a record that stops being valid when this Python or our package in it is removed.

    The plugin brings its own code, and needs this version's libraries. A record that ends with the package's `script`
    runs whichever version is there, so that an upgrade does not stop the guard.
    """
    packages = [os.path.join(folder, f"agent_model_guard-{VERSION}.dist-info") for folder in sys.path]
    paths = [sys.executable, script] if script else filter(os.path.exists, (sys.executable, BASE_PYTHON, *packages))
    return b"".join(os.fsencode(Path(path).as_posix()) + b"\n" for path in paths)


def recorded_python(record: Path) -> "Path | None":
    """Return the Python of a valid record."""
    try:
        paths = [Path(os.fsdecode(line)) for line in record.read_bytes().splitlines()]
    except OSError:
        return None
    return paths[0] if paths and all(map(os.path.exists, paths)) else None
