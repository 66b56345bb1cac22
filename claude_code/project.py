"""Locate Claude Code's own folder, and the project that a session runs in."""

from __future__ import annotations

import os
from functools import lru_cache
from os.path import basename, dirname, exists, expanduser, isdir, isfile, join, realpath

from common.files import read_bytes

_real_home = lru_cache(realpath)  # a hook asks five times, and the plugin's build imports this on Python 3.8


def claude_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or join(expanduser("~"), ".claude")


class Project:
    """The project around a folder.

    `main` is `root` or, in a linked git worktree, the same folder in the main checkout.
    """

    def __init__(self, start: str) -> None:
        self.start = realpath(start)
        self.root = next(filter(_is_root, upward(self.start)), self.start)
        self.main = _in_main_checkout(self.root)
        self.name = basename(self.main) or self.main

    def checkout(self) -> str:
        """Return the top of the checkout or worktree that the session started in, or "" outside git."""
        return _checkout_of(self.start)

    def repository(self) -> str:
        """Return the top of the main checkout, which in a monorepo lies above the root."""
        return _checkout_of(self.main) or self.main


def current_project() -> Project:
    """Return the project that a command was run in."""
    try:
        return Project(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())
    except FileNotFoundError:
        from common.errors import UserError
        from common.i18n import Translatable  # imported late, since it needs a newer Python than the build may have

        raise UserError(
            Translatable("The working folder no longer exists. Change to one that does, and run this again.")
        ) from None


def upward(folder: str) -> list[str]:
    """Return the folder and its parents below the home folder, which is often a dotfiles repository."""
    home = _real_home(expanduser("~"))
    folders: list[str] = []
    while folder != home and folder not in folders:
        folders.append(folder)
        folder = dirname(folder)
    return folders


def _is_root(folder: str) -> bool:
    return isdir(join(folder, ".moai", "config")) or exists(join(folder, ".git"))


def _checkout_of(folder: str) -> str:
    return next((parent for parent in upward(folder) if exists(join(parent, ".git"))), "")


def _in_main_checkout(root: str) -> str:
    checkout = _checkout_of(root)
    if not checkout or not isfile(join(checkout, ".git")):
        return root
    try:
        git_folder = join(checkout, _pointer(join(checkout, ".git")).removeprefix("gitdir: "))
        shared = realpath(join(git_folder, _pointer(join(git_folder, "commondir"))))
    except (OSError, ValueError):  # a submodule has no commondir
        return root
    is_bare = basename(shared) != ".git"
    return root if is_bare else realpath(join(dirname(shared), os.path.relpath(root, checkout)))


def _pointer(path: str) -> str:
    return os.fsdecode(read_bytes(path, 4096)).strip()
