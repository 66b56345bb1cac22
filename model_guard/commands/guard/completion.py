"""Implement `model-guard completion`."""

import click
from click.shell_completion import get_completion_class

from model_guard.terminal import say


@click.command()
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the tab completion for model-guard, audit and delegate.

    For bash, add this to ~/.bashrc: eval "$(model-guard completion bash)"
    """
    script = get_completion_class(shell)
    assert script, "click supports every shell offered"
    for name in ("model-guard", "audit", "delegate"):
        say(script(ctx.find_root().command, {}, name, f"_{name.replace('-', '_').upper()}_COMPLETE").source())
