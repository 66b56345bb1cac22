"""Implement `model-guard ceiling`."""

import click

from claude_code.agents import Agents
from claude_code.project import current_project
from model_guard.commands.arguments import CEILING_OR_OFF, OFF
from model_guard.commands.base import edit_scope_option
from model_guard.commands.guard.editing import save
from model_guard.terminal import say
from model_guard.views.policy import describe_ceiling, warn_of_problems
from resolver.config.edits import CEILING, ConfigEdits


@click.command()
@click.argument("model", type=CEILING_OR_OFF, required=False)
@edit_scope_option
def ceiling(model: str | None, scope: str) -> None:
    """Show or set the most expensive model that an agent may run on.

    The lowest ceiling of any scope applies. `off` removes this scope's.
    """
    edits = ConfigEdits(current_project(), scope)
    if model == OFF:
        paths = edits.unset(CEILING)
        save(edits)
        say(f"Removed from {', '.join(paths)}" if paths else f"There is no ceiling in the {scope} scope.")
    elif model:
        path = edits.set(CEILING, model)
        save(edits)
        say(f"Saved ceiling {model} in {path}")
    policy = edits.policy()
    say(f"In force: {describe_ceiling(policy)}")
    warn_of_problems(policy, Agents(edits.project))
