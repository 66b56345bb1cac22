"""Implement `model-guard profile`."""

import click

from claude_code.agents import Agents
from claude_code.project import current_project
from model_guard.commands.arguments import PROFILE, complete_agent
from model_guard.commands.base import edit_scope_option, json_option
from model_guard.commands.guard.editing import save
from model_guard.terminal import say, say_json
from model_guard.views.policy import show_outcome, show_policy, warn_if_outranked, warn_of_lost_rules, warn_of_problems
from resolver.catalog import resolved_table
from resolver.config.edits import ConfigEdits
from resolver.policy import load_policy
from resolver.problems import require_valid


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def profile(ctx: click.Context, as_json: bool) -> None:
    """Show each agent's model and effort, or set the profile."""
    if ctx.invoked_subcommand:
        return
    project = current_project()
    policy = require_valid(load_policy(project))
    agents = Agents(project)
    if as_json:
        say_json({"profile": policy["profile"], "backend": policy["backend"], "agents": resolved_table(policy, agents)})
        warn_of_problems(policy, agents)
    else:
        show_policy(policy, agents)


@profile.command("set")
@click.argument("name", type=PROFILE)
@edit_scope_option
def set_profile(name: str, scope: str) -> None:
    """Choose the active profile, and name the agents that it leaves without a rule."""
    edits = ConfigEdits(current_project(), scope)
    agents = Agents(edits.project)
    before = edits.policy()
    path = edits.set_profile(name)
    save(edits)
    say(f"Saved profile {name} in {path}\n")
    after = edits.policy()
    warn_if_outranked(after, "profile", path)
    show_policy(require_valid(after), agents)
    warn_of_lost_rules(before, after, agents)


@profile.command("unset")
@click.argument("names", metavar="AGENT...", nargs=-1, required=True, shell_complete=complete_agent)
@edit_scope_option
def unset_cells(names: tuple[str, ...], scope: str) -> None:
    """Remove each AGENT's rules from every profile. AGENT may be a quoted glob."""
    edits = ConfigEdits(current_project(), scope)
    removed = {name: edits.unset_cells(name) for name in names}
    save(edits)
    policy = edits.policy()
    agents = Agents(edits.project)
    for name, paths in removed.items():
        say(f"Removed {name} from {', '.join(paths)}" if paths else f"{name} has no rule in the {scope} scope.")
        show_outcome(name, policy, agents)
