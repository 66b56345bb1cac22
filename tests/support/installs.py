"""The standalone plugin, as a person gets it."""

import shutil

from model_guard.install.managed import PACKAGES
from model_guard.install.plugin import PLUGIN
from model_guard.install.standalone import SOURCE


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
