"""These tests run only on Windows: under Wine with `make test-windows`, or on the real thing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.sandbox import BIN, Sandbox

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]

_SYSTEM_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMDATA", "OS")


class WindowsSandbox(Sandbox):
    """A sandbox with the variables that Windows needs, and with only the system and PowerShell 7 on its PATH."""

    def __init__(self, top):
        super().__init__(top)
        self.forks = False
        self.pwsh = Path(shutil.which("pwsh"))
        self.bash = Path(os.environ.get("TEST_BASH") or Path(os.environ["PROGRAMFILES"], "Git/bin/bash.exe"))
        self.env |= {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}
        self.env |= {
            "USERPROFILE": self.env.pop("HOME"),
            "APPDATA": str(self.home / "AppData/Roaming"),
            "LOCALAPPDATA": str(self.home / "AppData/Local"),
            "PATH": os.pathsep.join(map(str, (self.bin, Path(os.environ["SYSTEMROOT"], "System32"), self.pwsh.parent))),
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
        }
        self.env |= dict.fromkeys(("TEMP", "TMP"), self.env.pop("TMPDIR"))
        del self.env["LANG"]
        for name in ("APPDATA", "LOCALAPPDATA"):
            Path(self.env[name]).mkdir(parents=True)

    def add_to_path(self, folder):
        self.env["PATH"] += f"{os.pathsep}{folder}"

    def start(self, program, *arguments, **options):
        """Start a program from the sandbox's PATH. Windows would search our own."""
        program = shutil.which(program, path=self.env["PATH"]) or program
        # It gets a hidden console, as under the client. Without one, PowerShell does nothing under Wine.
        return super().start(program, *arguments, creationflags=subprocess.CREATE_NO_WINDOW, **options)


@pytest.fixture
def box(tmp_path):
    """A sandbox in which the package is installed."""
    box = WindowsSandbox(tmp_path)
    box.add_to_path(BIN)
    return box
