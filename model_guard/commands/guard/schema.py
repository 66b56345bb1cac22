"""Implement `model-guard schema`."""

import click

from model_guard.config_schema import config_schema
from model_guard.terminal import say_json


@click.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor to complete and check."""
    say_json(config_schema())
