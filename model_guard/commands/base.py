"""Provide what the three commands share: one boundary for errors, `--version`, and common options."""

import errno
import sys
from typing import Any, ClassVar

import click

from common.errors import UserError
from common.i18n import localize
from common.version import VERSION
from model_guard.terminal import prepare_streams, say

_NEXT_STEPS = {errno.EBUSY: "Close it and try again.", errno.ENOSPC: "Free some space and try again."}


class Commands(click.Group):
    """A group that turns an error that the user can fix into a message and an exit code, so inner code can raise."""

    sections: ClassVar[dict[str, tuple[str, ...]]] = {}  # the commands under each heading of the help

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)
        click.version_option(VERSION, message="agent-model-guard %(version)s")(self)

    def main(self, *args: Any, **options: Any) -> Any:
        prepare_streams()
        return super().main(*args, **options)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands under their headings, each with the whole first sentence of its help."""
        commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        rows = {
            name: each.get_short_help_str(sys.maxsize) for name, each in commands.items() if each and not each.hidden
        }
        for heading, names in (*self.sections.items(), ("Other commands" if self.sections else "Commands", rows)):
            if section := [(name, rows.pop(name)) for name in list(names) if name in rows]:
                with formatter.section(heading):
                    formatter.write_dl(section)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            say(f"Error: {localize(error)}", err=True)
            ctx.exit(error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly on that
                raise
            next_step = _NEXT_STEPS.get(error.errno or 0, "Check the path and its permissions.")
            say(f"Error: {error.filename or 'a file'}: {error.strerror}. {next_step}", err=True)
            ctx.exit(1)


class LazyCommands(Commands):
    """A group that loads a subcommand on demand, so that none imports the libraries of the others."""

    def load_command(self, ctx: click.Context, name: str) -> click.Command | None:
        """Import and return one of the commands that `list_commands` names."""
        raise NotImplementedError

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a name that is not ours, click needs every command to suggest the nearest.
        names = self.list_commands(ctx)
        for name in [cmd_name] if cmd_name in names else names:
            if command := self.load_command(ctx, name):
                self.add_command(command, name)
        return super().get_command(ctx, cmd_name)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
edit_scope_option = click.option(
    "--scope",
    type=click.Choice(("project", "user"), case_sensitive=False),
    default="project",
    show_default=True,
    help="Edit this project's policy, or your own for every project.",
)
