"""Saving a command's edits to the config."""

from contextlib import suppress

from claude_code.project import Project
from claude_code.settings import SCOPES
from common.errors import UserError
from model_guard.install.install import Installation
from model_guard.terminal import say
from resolver.config.edits import ConfigEdits


def save(edits: ConfigEdits) -> None:
    """Saves the edits, and says how to reach every project to someone who seems to have meant that."""
    is_first_file = edits.starts_project_policy()
    edits.save()
    if is_first_file and _is_wired_for_user_alone(edits.project):
        say("Note: this holds in this project only. To reach all of your projects, add `--scope user`.", err=True)


def _is_wired_for_user_alone(project: Project) -> bool:
    with suppress(UserError, OSError):
        return [scope for scope in SCOPES if Installation(project, scope).programs()] == ["user"]
    return False
