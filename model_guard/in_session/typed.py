"""Run a command of ours that the user typed after `/model-guard`."""

import io
import os
import shlex
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module

import click
import msgspec

from common.i18n import tr
from delegate.session import act_as_user
from hooks.server.messages import Printed
from hooks.slash_command import SLASH_COMMAND, with_slash_commands
from model_guard.commands.audit.cli import audit
from model_guard.commands.base import LazyCommands
from model_guard.commands.guard.cli import HELP_SECTIONS, model_guard
from model_guard.terminal import fit_to

_MAX_OUTPUT_BYTES = 4 * 1024 * 1024  # the client drops the rest of what a mod's process prints
_MOD_COMMANDS = {
    "allow": "Turn off the limits for this session.",
    "setup": "See what your recent sessions cost, and choose how to spend less.",
}


class _AllCommands(LazyCommands):
    """Offers the commands of the three executables under one name."""

    sections = HELP_SECTIONS

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_MOD_COMMANDS, "delegate", *audit.list_commands(ctx), *model_guard.list_commands(ctx)})

    def load_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in _MOD_COMMANDS:
            return click.Command(name, help=_MOD_COMMANDS[name])
        if name == "delegate":
            act_as_user()
            delegate: click.Command = import_module("model_guard.commands.delegate.cli").delegate
            return delegate
        return audit.get_command(ctx, name) if name in audit.list_commands(ctx) else model_guard.get_command(ctx, name)


@click.group(cls=_AllCommands)
def _slash_command() -> None:
    """With no command, opens a pane with this session's cost. Claude does not see the output."""


def run_typed(arguments: str, columns: int) -> Printed:
    try:
        words = _split(arguments)
    except ValueError:
        return Printed(tr("A quotation mark is not closed. Close it, and try again."), exit_code=2)
    fit_to(columns)
    screen = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", newline="", write_through=True)
    exit_code = 0
    with redirect_stdout(screen), redirect_stderr(screen):
        try:
            _slash_command.main(words, SLASH_COMMAND, terminal_width=min(columns, 80))
        except SystemExit as ending:
            exit_code = ending.code if isinstance(ending.code, int) else bool(ending.code)
    screen.seek(0)
    text = screen.read().rstrip()
    printed = Printed(text if "--json" in words else with_slash_commands(text), int(exit_code))
    if len(msgspec.json.encode(printed)) > _MAX_OUTPUT_BYTES:
        return Printed(tr("The output is too large to show here. Use --output FILE to save it."), exit_code=1)
    return printed


def _split(arguments: str) -> list[str]:
    """Split the arguments as a shell would, but keep a Windows path's backslashes. Drop a pasted `model-guard`."""
    words = shlex.split(arguments.replace("\\", "\\\\") if os.name == "nt" else arguments)
    words = words[1:] if words[:1] == ["model-guard"] else words
    if not words or words[0].lower() == "help":
        return [*words[1:], "--help"]
    return [words[0].lower(), *map(os.path.expanduser, words[1:])]
