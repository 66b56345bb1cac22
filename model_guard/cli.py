"""The `model-guard` command."""

import click

from model_guard.commands.audit import audit
from model_guard.commands.base import Commands
from model_guard.commands.check import check, doctor
from model_guard.commands.completion import completion
from model_guard.commands.demo import demo
from model_guard.commands.explain import explain
from model_guard.commands.init import init, uninstall
from model_guard.commands.mode import mode
from model_guard.commands.override import override
from model_guard.commands.profile import profile


@click.group(
    cls=Commands,
    commands=[init, uninstall, profile, override, mode, explain, check, doctor, demo, audit, completion],
)
def model_guard() -> None:
    """Hold Claude Code's subagents to a model policy.

    Start with `audit scan` to see what drift has cost, and then run `init`.
    """
