"""Implement `model-guard mode`."""

import click

from claude_code.project import current_project
from model_guard.commands.base import edit_scope_option, json_option
from model_guard.commands.guard.editing import save
from model_guard.terminal import say, say_json
from model_guard.views.policy import SWITCHES, describe_ceiling, switch_states, warn_if_outranked
from resolver.config.edits import ConfigEdits
from resolver.problems import require_valid


@click.command()
@click.option("--block/--no-block", default=None, help="Block an agent that is called with the wrong model.")
@click.option("--inject/--no-inject", default=None, help="Set an agent's model and effort if its call has none.")
@click.option("--advise/--no-advise", default=None, help="Warn Claude and you about a wrong or missing model.")
@click.option("--status-line/--no-status-line", default=None, help="Show the agents' cost in Claude Code.")
@edit_scope_option
@json_option
def mode(scope: str, as_json: bool, **chosen: bool | None) -> None:
    """Choose whether a wrong model is reported, corrected or blocked. A change applies from the next agent."""
    edits = ConfigEdits(current_project(), scope)
    switches = {SWITCHES[name]: is_on for name, is_on in chosen.items() if is_on is not None}
    saved = {key: edits.set_switch(key, is_on) for key, is_on in switches.items()}
    policy = require_valid(edits.policy())
    save(edits)
    for key, path in saved.items():
        warn_if_outranked(policy, key, path)
    if as_json:
        say_json(switch_states(policy))
        return
    for name, is_on in switch_states(policy).items():
        place = policy["places"].get(SWITCHES[name], "default")
        say(f"{name:6} {'on' if is_on else 'off':4}({place})")
    if policy["enforced_ceiling"] and not policy["inject"]:
        say(f"\nCeiling: {describe_ceiling(policy)}")
