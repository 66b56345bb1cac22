"""Implement `model-guard override`."""

from datetime import date, datetime

import click

from claude_code.agents import Agents
from claude_code.names import is_glob
from claude_code.project import current_project
from model_guard.commands.arguments import DAY, EFFORT, MODEL, agent_argument, known_agent
from model_guard.commands.base import edit_scope_option
from model_guard.commands.guard.editing import save
from model_guard.terminal import say
from model_guard.views.policy import show_outcome
from resolver.config.edits import ConfigEdits


@click.group()
def override() -> None:
    """Give an agent a model of its own, whatever the profile."""


@override.command("set")
@agent_argument
@click.argument("model", type=MODEL)
@click.option("--effort", type=EFFORT, help="Without it, the policy leaves the agent's effort alone.")
@click.option("--until", type=DAY, help="The last day on which it applies.")
@click.option("--reason", help="Why, for whoever reads the file or runs `explain`.")
@edit_scope_option
def set_override(agent: str, model: str, effort: str | None, until: str | None, reason: str | None, scope: str) -> None:
    """Save an override for AGENT.

    AGENT may be a quoted glob, such as '*' or 'my-kit:*'. A glob is saved under llm.profiles.all, and reaches the
    agents that have no rule and whose own file pins no model.
    """
    last_day = date.fromisoformat(until) if until else None
    if last_day and last_day < datetime.now().astimezone().date():
        raise click.BadParameter(f"{last_day} is past, so the override would never apply.", param_hint="--until")
    edits = ConfigEdits(current_project(), scope)
    name = known_agent(agent, edits)
    path = edits.set_override(name, model, effort or None, last_day, " ".join((reason or "").split()) or None)
    save(edits)
    say(f"Saved in {path}")
    show_outcome(name, edits.policy(), Agents(edits.project))


@override.command("unset")
@agent_argument
@edit_scope_option
def unset_override(agent: str, scope: str) -> None:
    """Remove AGENT's override, or a glob that `override set` saved."""
    edits = ConfigEdits(current_project(), scope)
    if paths := edits.unset_override(agent):  # any name, so that a misspelt one can be taken out
        save(edits)
        say(f"Removed from {', '.join(paths)}")
    elif is_glob(agent):
        say(f"{agent} is not under llm.profiles.all in the {scope} scope. `profile unset` looks in each profile too.")
    else:
        say(f"{known_agent(agent, edits)} has no override in the {scope} scope.")
    show_outcome(agent, edits.policy(), Agents(edits.project))
