"""Where things are: the user's folders, the project root, and its config and logs."""

import os
import sys
from os.path import basename, dirname, exists, expanduser, isdir, isfile, join, realpath

from resolver.files import read_bytes

LLM_FILE = join(".moai", "config", "sections", "llm.yaml")
WORKFLOW_FILE = join(".moai", "config", "sections", "workflow.yaml")
PROJECT_FILE = join(".claude", "model-guard.yaml")


def claude_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or join(expanduser("~"), ".claude")


def user_config() -> str:
    return join(claude_folder(), "model-guard.yaml")


def cache_folder() -> str:
    # platformdirs knows these too, but importing it would cost a hook its whole time budget.
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    return join(os.environ.get("XDG_CACHE_HOME") or expanduser(usual), "agent-model-guard")


class Project:
    """The project around a folder. `main` is `root`, or in a linked git worktree its twin in the main checkout."""

    def __init__(self, start: str) -> None:
        self.start = realpath(start)
        self.root = next(filter(_is_root, upward(self.start)), self.start)
        self.main = _in_main_checkout(self.root)
        self.name = basename(self.main) or self.main
        self.logs = join(self.main, ".moai", "logs")

    def repository(self) -> str:
        """The top of the main checkout, which in a monorepo lies above the root."""
        return _checkout_of(self.main) or self.main

    def config_file(self, name: str) -> str:
        own, inherited = join(self.root, name), join(self.main, name)
        return inherited if own != inherited and not exists(own) and exists(inherited) else own

    def own_config_files(self) -> list[str]:
        """Lowest layer first. In the home folder, the user's file does not count a second time."""
        paths = map(self.config_file, (LLM_FILE, WORKFLOW_FILE, PROJECT_FILE))
        return [path for path in paths if path != user_config()]

    def config_files(self) -> list[str]:
        return [user_config(), *self.own_config_files()]


def current_project() -> Project:
    return Project(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())


def _is_root(folder: str) -> bool:
    return isdir(join(folder, ".moai", "config")) or exists(join(folder, ".git"))


def upward(folder: str) -> list[str]:
    """The folder and its parents, short of the home folder, which is often a dotfiles repository."""
    home = realpath(expanduser("~"))
    folders: list[str] = []
    while folder != home and folder not in folders:
        folders.append(folder)
        folder = dirname(folder)
    return folders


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
