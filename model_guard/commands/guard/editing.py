"""Saving a command's edits to the config."""

from model_guard.install.scopes import wired_scopes
from model_guard.terminal import say
from resolver.config.edits import ConfigEdits


def save(edits: ConfigEdits) -> None:
    """Saves the edits, and says how to reach every project to someone who seems to have meant that."""
    is_first_file = edits.starts_project_policy()
    edits.save()
    if is_first_file and wired_scopes(edits.project) == ["user"]:
        say("Note: this applies to this project only. For all of your projects, add `--scope user`.", err=True)
