"""Running a command of ours that the person typed after `/model-guard`."""

import io
import os
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module

import click
import msgspec

from delegate.session import act_as_the_person
from hooks.server.messages import Printed
from model_guard.commands.audit.cli import audit
from model_guard.commands.base import LazyCommands
from model_guard.commands.guard.cli import model_guard
from model_guard.terminal import fit_to

_NAME = "/model-guard"
_MAX_OUTPUT_BYTES = 4 * 1024 * 1024  # the client drops the rest of what a mod's process prints
_THE_MODS = {
    "allow": "Lift the limits for this session.",
    "setup": "See what your history cost, and choose what to do about it.",
}
# A command in one of our hints: in backticks, after a colon, or on a line of its own.
_HINT = re.compile(r"(?:(?<=`)|(?<=: )|(?<=  ))(?:model-guard (?:audit )?|audit )(?=[a-z])")


class _AllCommands(LazyCommands):
    """Those of the three executables, under one name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_THE_MODS, "delegate", *audit.list_commands(ctx), *model_guard.list_commands(ctx)})

    def load_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in _THE_MODS:
            return click.Command(name, help=_THE_MODS[name])
        if name == "delegate":
            act_as_the_person()
            delegate: click.Command = import_module("model_guard.commands.delegate.cli").delegate
            return delegate
        return audit.get_command(ctx, name) if name in audit.list_commands(ctx) else model_guard.get_command(ctx, name)


@click.group(cls=_AllCommands)
def _slash_command() -> None:
    """With no command, opens the pane. Claude sees none of this."""


def run_typed(arguments: str, columns: int) -> Printed:
    try:
        words = _split(arguments)
    except ValueError:
        return Printed("A quotation mark is not closed. Close it, and try again.", exit_code=2)
    fit_to(columns)
    screen = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", newline="", write_through=True)
    exit_code = 0
    with redirect_stdout(screen), redirect_stderr(screen):
        try:
            _slash_command.main(words, _NAME, terminal_width=min(columns, 80))
        except SystemExit as ending:
            exit_code = ending.code if isinstance(ending.code, int) else bool(ending.code)
    screen.seek(0)
    text = screen.read().rstrip()
    printed = Printed(text if "--json" in words else as_typed_here(text), int(exit_code))
    if len(msgspec.json.encode(printed)) > _MAX_OUTPUT_BYTES:
        return Printed("The output is too large to show here. Use --output FILE to save it.", exit_code=1)
    return printed


def as_typed_here(text: str) -> str:
    """With the commands that it suggests as the person would type them in Claude Code."""
    return _HINT.sub(f"{_NAME} ", text)


def _split(arguments: str) -> list[str]:
    """As a shell would, but for a Windows path's backslashes. People paste our executable's name too."""
    words = shlex.split(arguments.replace("\\", "\\\\") if os.name == "nt" else arguments)
    words = words[1:] if words[:1] == ["model-guard"] else words
    if not words or words[0].lower() == "help":
        return [*words[1:], "--help"]
    return [words[0].lower(), *map(os.path.expanduser, words[1:])]
