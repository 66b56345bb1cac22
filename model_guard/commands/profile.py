"""`model-guard profile`."""

import click

from claude_code.agents import Agents
from claude_code.project import current_project
from model_guard.commands.arguments import PROFILE
from model_guard.commands.base import edit_scope_option, json_option
from model_guard.terminal import say, say_json
from model_guard.views.policy import show_policy, warn_if_outranked, warn_of_problems
from resolver.catalog import resolved_table
from resolver.config.edits import ConfigEdits
from resolver.policy import load_policy, sound


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def profile(ctx: click.Context, as_json: bool) -> None:
    """Show each agent's model and effort, or set the profile."""
    if ctx.invoked_subcommand:
        return
    project = current_project()
    policy, agents = sound(load_policy(project)), Agents(project)
    if as_json:
        say_json({"profile": policy["profile"], "backend": policy["backend"], "agents": resolved_table(policy, agents)})
        warn_of_problems(policy, agents)
    else:
        show_policy(policy, agents)


@profile.command("set")
@click.argument("name", type=PROFILE)
@edit_scope_option
def set_profile(name: str, scope: str) -> None:
    """Choose the active profile."""
    project = current_project()
    edits = ConfigEdits(project, scope)
    path = edits.set_profile(name)
    edits.save()
    say(f"Saved profile {name} in {path}\n")
    warn_if_outranked(policy := edits.policy(), "profile", path)
    show_policy(sound(policy), Agents(project))
