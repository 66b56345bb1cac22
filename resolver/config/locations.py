"""Locate the config files."""

from __future__ import annotations

from os import fsencode
from os.path import basename, exists, join
from typing import TYPE_CHECKING
from zlib import crc32

from claude_code.project import Project, claude_folder
from claude_code.settings import managed_folder

if TYPE_CHECKING:
    from resolver.policy_data import LayerKind


LLM_FILE = join(".moai", "config", "sections", "llm.yaml")
WORKFLOW_FILE = join(".moai", "config", "sections", "workflow.yaml")
PROJECT_FILE = join(".claude", "model-guard.yaml")


def user_config() -> str:
    return join(claude_folder(), "model-guard.yaml")


def managed_config() -> str:
    return join(managed_folder(), "model-guard.yaml")


def copy_path(path: str) -> str:
    """Return where a config file's last valid copy is kept."""
    return join(claude_folder(), "agent-model-guard", "last-sound", f"{crc32(fsencode(path)):08x}")


def layer_kind(path: str) -> LayerKind:
    if path == managed_config():
        return "managed"
    return "user" if path == user_config() else "project"


def is_shared(path: str) -> bool:
    """Return whether the file is one of MoAI-ADK's, in which most keys are not ours."""
    return basename(path) in (basename(LLM_FILE), basename(WORKFLOW_FILE))


def config_file(project: Project, name: str) -> str:
    """Return a project's config file. A linked worktree that lacks it uses the main checkout's."""
    own, inherited = join(project.root, name), join(project.main, name)
    return inherited if own != inherited and not exists(own) and exists(inherited) else own


def own_config_files(project: Project) -> list[str]:
    """Return the project's files, lowest layer first. In the home folder, the user's file is not counted twice."""
    paths = (config_file(project, name) for name in (LLM_FILE, WORKFLOW_FILE, PROJECT_FILE))
    return [path for path in paths if path != user_config()]


def config_files(project: Project, what_if_file: str = "") -> list[str]:
    """Return every layer's file, lowest first."""
    below = [path for path in (user_config(), *own_config_files(project)) if path != what_if_file]
    return [*below, what_if_file, managed_config()] if what_if_file else [*below, managed_config()]
