"""Get uv, and run it with the package index that the user has set up for pip. This runs on Python 3.8 too."""

from __future__ import annotations

import configparser
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

PINNED = "uv==0.13.15"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

_STEP_SECONDS = 20 * 60
# A project may set these for its own Python. They would put our libraries elsewhere, or choose other ones.
_IGNORED_PREFIXES = ("PYTHON", "PIP_PREFIX", "PIP_ROOT", "PIP_REQUIRE", "PIP_CONSTRAINT", "UV_REQUIRE", "UV_CONSTRAINT")
_TYPED_KEYS = "CLAUDE_PLUGIN_OPTION_"
_IGNORED = ("PIP_PYTHON", "UV_PYTHON", "UV_OVERRIDE", "UV_EXCLUDE", "UV_WORKING_DIR", "UV_PROJECT", "VIRTUAL_ENV")
_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
_VARIABLE_OF_PIP_SETTING = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


class Uv:
    """The uv on the PATH, or else one that is installed into `folder`. Each method returns whether it worked."""

    def __init__(self, folder: Path, log: BinaryIO) -> None:
        self._folder = folder
        self._log = log
        self._pip_settings = pip_settings()
        self._variables = _uv_variables(self._pip_settings)
        self._program = shutil.which("uv") or self._own_program()

    def get(self) -> bool:
        """Install uv with this Python's pip, unless there is one."""
        if self._program:
            return True
        python = sys.executable
        if not find_spec("pip"):  # Debian packages pip and venv separately
            self.run(python, "-m", "venv", "--clear", self._folder / "pip")
            python = str(self._folder / "pip" / SCRIPTS / "python")
        options = ("--no-user", "--no-input", "--disable-pip-version-check", "--only-binary", ":all:", "--upgrade")
        self.run(python, "-m", "pip", "install", *options, "--target", self._folder / "package", PINNED)
        self._program = self._own_program()
        return bool(self._program)

    def has_python(self, versions: str) -> bool:
        return self._uv("python", "find", "--no-python-downloads", "--no-project", "--system", versions)

    def create_environment(self, folder: Path, versions: str, *, may_download: bool) -> bool:
        downloads = () if may_download else ("--no-python-downloads",)
        return self._uv("venv", *downloads, "--no-project", "--python", versions, folder)

    def install(self, python: Path, pins: Path) -> bool:
        """Install exactly the pinned libraries, from wheels."""
        sources = [word for link in self._pip_settings.get("find-links", "").split() for word in ("--find-links", link)]
        if self._pip_settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            sources.append("--no-index")
        # uv would end a requirements file's path at a space.
        options = ("--directory", pins.parent, "--requirement", pins.name, "--no-deps", "--only-binary", ":all:")
        return self._uv("pip", "install", "--python", python, *options, *sources)

    def run(self, *command: str | Path) -> bool:
        try:
            subprocess.run(
                command,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                timeout=_STEP_SECONDS,
                creationflags=NO_WINDOW,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            self._log.write(f"{command[0]}: {type(error).__name__}\n".encode(errors="replace"))
            return False
        return True

    def _own_program(self) -> str | None:
        folders = (str(self._folder / "package" / name) for name in ("bin", "Scripts"))
        return shutil.which("uv", path=os.pathsep.join(folders))

    def _uv(self, *arguments: str | Path) -> bool:
        if self._program == self._own_program():  # uninstalling the plugin then removes all that this uv downloaded
            self._variables.setdefault("UV_CACHE_DIR", str(self._folder / "cache"))
            self._variables.setdefault("UV_PYTHON_INSTALL_DIR", str(self._folder / "python"))
        return self.run(str(self._program), *arguments)


def pip_settings() -> dict[str, str]:
    """Return the settings that `pip install` would use. pip itself may be absent, so its files are read."""
    parser = configparser.RawConfigParser(strict=False)
    for path in _pip_files():
        with suppress(configparser.Error, UnicodeError):
            parser.read(path)
    pairs = [pair for section in ("global", "install") if section in parser for pair in parser.items(section)]
    pairs += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value.strip() for name, value in pairs if value.strip()}


def _pip_files() -> list[Path]:
    """Return pip's configuration files, the weakest first."""
    variable, home = os.environ.get, Path.home()
    if variable("PIP_CONFIG_FILE") == os.devnull:
        return []
    if os.name == "nt":
        name = "pip.ini"
        folders = [Path(variable("PROGRAMDATA", "C:/ProgramData"), "pip"), home / "pip"]
        folders += [Path(variable("APPDATA", home), "pip")]
    else:
        name = "pip.conf"
        folders = [Path(folder, "pip") for folder in (variable("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
        folders += [Path("/etc"), Path("/Library/Application Support/pip"), home / ".pip"]
        folders += [Path(variable("XDG_CONFIG_HOME") or home / ".config", "pip")]
        folders += [home / "Library/Application Support/pip"]
    return [*(folder / name for folder in (*folders, Path(sys.prefix))), Path(variable("PIP_CONFIG_FILE", os.devnull))]


def _uv_variables(settings: dict[str, str]) -> dict[str, str]:
    """Return the environment for uv, which ignores pip's settings. The user's own variables for uv win."""
    own = {
        name: value
        for name, value in os.environ.items()
        if name not in _IGNORED and not name.startswith((*_IGNORED_PREFIXES, _TYPED_KEYS))
    }
    passed_on = {
        variable: " ".join(settings[name].splitlines())
        for name, variable in _VARIABLE_OF_PIP_SETTING.items()
        if name in settings
    }
    if any(name in own for name in _INDEX_VARIABLES):
        passed_on.pop("UV_DEFAULT_INDEX", None)
    if "extra-index-url" in settings:  # like pip, look further when the first index lacks the pinned version
        passed_on["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    # pip trusts the system's certificates, which a company's proxy relies on. Older uvs know only the second name.
    return {"UV_SYSTEM_CERTS": "1", "UV_NATIVE_TLS": "1", **passed_on, **own}
