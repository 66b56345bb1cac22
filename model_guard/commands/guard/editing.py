"""Save a command's edits to the config."""

from model_guard.install.scopes import wired_scopes
from model_guard.terminal import say
from resolver.config.edits import ConfigEdits


def save(edits: ConfigEdits) -> None:
    """Save the edits, and mention `--scope user` if the user seems to have meant every project."""
    is_first_file = edits.starts_project_policy()
    edits.save()
    if is_first_file and wired_scopes(edits.project) == ["user"]:
        say("Note: this applies to this project only. For all of your projects, add `--scope user`.", err=True)
