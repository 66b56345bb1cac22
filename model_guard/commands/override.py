"""`model-guard override`."""

import click

from claude_code.agents import Agents
from claude_code.project import current_project
from model_guard.commands.arguments import EFFORT, MODEL, agent_argument
from model_guard.commands.base import edit_scope_option
from model_guard.terminal import say
from resolver.catalog import proper_name
from resolver.config.edits import ConfigEdits
from resolver.policy import describe
from resolver.resolution import resolve


@click.group()
def override() -> None:
    """Give one agent a model of its own, whatever the profile."""


@override.command("set")
@agent_argument
@click.argument("model", type=MODEL)
@click.option("--effort", type=EFFORT, help="Without it, the agent keeps the effort that it would have anyway.")
@edit_scope_option
def set_override(agent: str, model: str, effort: str | None, scope: str) -> None:
    """Save an override for AGENT."""
    project = current_project()
    edits, agents = ConfigEdits(project, scope), Agents(project)
    name = _known(agent, edits, agents)
    path = edits.set_override(name, model, effort)
    edits.save()
    say(f"Saved in {path}\n{_outcome(name, edits, agents)}")


@override.command("unset")
@agent_argument
@edit_scope_option
def unset_override(agent: str, scope: str) -> None:
    """Remove AGENT's override."""
    project = current_project()
    edits, agents = ConfigEdits(project, scope), Agents(project)
    if paths := edits.unset_override(agent):  # any name, so that a misspelt one can be taken out
        edits.save()
        say(f"Removed from {', '.join(paths)}")
    else:
        say(f"{_known(agent, edits, agents)} has no override in the {scope} scope.")
    say(_outcome(agent, edits, agents))


def _known(agent: str, edits: ConfigEdits, agents: Agents) -> str:
    try:
        return proper_name(agent, edits.policy(), agents)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="AGENT") from error


def _outcome(agent: str, edits: ConfigEdits, agents: Agents) -> str:
    resolution = resolve(edits.policy(), agent, agents.pins_model)
    if resolution.fault:
        return f"It has no effect until this is fixed: {describe(resolution.fault)}"
    place = resolution.rules[0]["place"] if resolution.rules else ""
    return f"{agent} now resolves to {resolution} ({', '.join(filter(None, (resolution.source, place)))})."
