"""The cache folder, and the folders above another."""

import os
import sys
from os.path import dirname, expanduser, join, realpath


def cache_folder() -> str:
    # platformdirs knows these too, but importing it would cost a hook its whole time budget.
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    return join(os.environ.get("XDG_CACHE_HOME") or expanduser(usual), "agent-model-guard")


def upward(folder: str) -> list[str]:
    """The folder and its parents, short of the home folder, which is often a dotfiles repository."""
    home = realpath(expanduser("~"))
    folders: list[str] = []
    while folder != home and folder not in folders:
        folders.append(folder)
        folder = dirname(folder)
    return folders
