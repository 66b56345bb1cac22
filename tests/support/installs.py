"""The standalone plugin, as a person gets it."""

import io
import os
import shutil
import sys
import tarfile
import time
from contextlib import contextmanager

import pytest

from common.executables import START
from model_guard.install.managed import PACKAGES
from model_guard.install.plugin import PLUGIN
from model_guard.install.standalone import SOURCE
from tests.support import wheels
from tests.support.loopback import Response, serve


def clone_of_the_repository(box):
    clone = box.home / "받은 저장소"
    for name in (*PACKAGES, ".claude-plugin"):
        shutil.copytree(SOURCE / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "constraints.txt", "README.md", "LICENSE"):
        shutil.copy(SOURCE / name, clone)
    return clone


def install_from_a_clone(box, claude):
    clone = clone_of_the_repository(box)
    for command in (["marketplace", "add", clone], ["install", PLUGIN]):
        assert claude.command("plugin", *command).returncode == 0
    return clone


def data_folder(box):
    return box.claude_folder / "plugins/data/agent-model-guard-agent-model-guard"


def point_the_mod_at(box, executable):
    """Have the mod in `init`'s copy of the plugin start that program in place of the guard."""
    script = f'#!/bin/sh\n[ -n "$4" ] || exec {sys.executable} "$@"\nshift 3\nexec {executable} "$@"\n'  # $4: --serve
    python = box.write(box.top / "python for the mod", script)
    python.chmod(0o755)
    box.write(box.claude_folder / "agent-model-guard/plugin/installed.path", f"{python}\n{START}\n")


def prepared(path):
    """Return a path that `make test` has prepared, or skip the test."""
    if not path.exists() and not os.environ.get("CI"):
        pytest.skip(f"`make test` downloads {path.name}")
    return path


def local_index():
    """Return the variables that give pip, and so the build, our libraries from a folder. uv unpacks each only once."""
    prepared(wheels.KIT / "ready")
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels.WHEELS), "UV_CACHE_DIR": str(wheels.KIT / "cache")}


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def python_download_server(box):
    """Point uv's downloads of Python at loopback, and yield the requests. The archive starts the prepared 3.15."""
    script = f'#!/bin/sh\nexec {prepared(wheels.other_python("3.15"))} "$@"\n'
    version = box.run(wheels.other_python("3.15"), "--version").out.split()[1]
    config = "# system configuration generated and used by the sysconfig module\nbuild_time_vars = {}\n"
    files = {"bin/python3.15": script, "lib/python3.15/_sysconfigdata_.py": config}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"python/{name}")
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    requests = []
    with serve(lambda request: requests.append(request.path) or Response(archive.getvalue())) as url:
        entry = dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True))
        entry |= {"name": "cpython", "arch": {"family": os.uname().machine}, "os": "linux", "libc": "gnu"}
        catalog = box.write(box.top / "pythons.json", {"only": entry | {"url": f"{url}/python.tar.gz"}})
        box.env["UV_PYTHON_DOWNLOADS_JSON_URL"] = str(catalog)
        yield requests
