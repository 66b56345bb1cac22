"""Implement the `model-guard` command."""

import sys
from importlib import import_module
from typing import Any

import click

from common.version import VERSION
from model_guard.commands.base import LazyCommands

# Each subcommand, and the module of `model_guard.commands` that defines it.
_MODULES = {
    "audit": "audit.cli",
    "ceiling": "guard.ceiling",
    "check": "guard.check",
    "completion": "guard.completion",
    "demo": "guard.demo",
    "doctor": "guard.check",
    "explain": "guard.explain",
    "init": "guard.init",
    "limits": "guard.limits",
    "mode": "guard.mode",
    "override": "guard.override",
    "profile": "guard.profile",
    "rate": "guard.rate",
    "saver": "guard.saver",
    "schema": "guard.schema",
    "suggest": "guard.suggest",
    "trial": "guard.trial",
    "uninstall": "guard.init",
}
_TAKE_PATHS = ("audit", "check", "demo", "init", "trial", "uninstall")


HELP_SECTIONS = {
    "Get started": ("setup", "init", "demo", "doctor"),
    "See what you spend": ("audit", "scan", "why", "report"),
    "Spend less": ("saver", "limits", "allow", "suggest", "trial", "rate"),
    "Choose each agent's model": ("profile", "override", "ceiling", "mode", "explain", "check"),
}


class _GuardCommands(LazyCommands):
    sections = HELP_SECTIONS

    def main(self, *args: Any, **options: Any) -> Any:
        """Run the command.

        On Windows click expands wildcards as a shell would, which must not happen to an agent's glob.
        """
        takes_paths = any(name in _TAKE_PATHS for name in sys.argv[1:2])
        return super().main(*args, windows_expand_args=takes_paths, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def load_command(self, ctx: click.Context, name: str) -> click.Command:
        command: click.Command = getattr(import_module(f"model_guard.commands.{_MODULES[name]}"), name)
        return command


def _record_python(ctx: click.Context, _option: click.Parameter, request: tuple[str, str] | None) -> None:
    """Offer this installation to the plugin's launcher, which gives its version and the file to write."""
    if request:
        from common import files
        from model_guard.install import python_record

        version, record = request
        is_ours = version == VERSION and record.endswith(f"{VERSION}.path")  # no other file may be replaced this way
        if is_ours:
            files.replace(record, python_record.of_this_python())
        ctx.exit(int(not is_ours))


@click.group(cls=_GuardCommands)
@click.option("--record-python", nargs=2, hidden=True, expose_value=False, callback=_record_python)
def model_guard() -> None:
    """See what Claude Code costs, limit it, and choose which model each agent uses.

    Start with `audit scan` to see what you pay. Then `init` installs the hooks, `saver` and `limits` cut the bill, and
    `suggest --trial` tries cheaper models on your own work.
    """
