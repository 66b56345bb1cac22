"""`model-guard suggest`."""

import shlex
import sys
from typing import Any

import click

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.review import review
from audit.analysis.next_steps import Setting, Step, step_to_enforce
from claude_code.project import Project, current_project
from model_guard.commands.audit.options import all_projects_option, selection_from, selection_options, store_option
from model_guard.commands.audit.sources import scanned_history
from model_guard.commands.base import json_option
from model_guard.install.scopes import wired_scopes
from model_guard.terminal import say, say_json
from model_guard.views import suggestions as view
from model_guard.views.report_notes import gap_notes
from model_guard.views.report_text import say_step
from resolver.policy import load_policy, sound


@click.command()
@all_projects_option
@selection_options
@json_option
@click.option("--apply", is_flag=True, help="Save the suggested rules, for all three profiles.")
@click.option(
    "--scope",
    type=click.Choice(("project", "user"), case_sensitive=False),
    help="Save them in this project's policy, or in your own. Default: user with --all-projects, else project.",
)
@store_option
def suggest(all_projects: bool, as_json: bool, apply: bool, scope: str | None, use_store: bool, **filters: Any) -> None:
    """Propose a rule for each agent that has none, from how it ran."""
    project = current_project()
    selection = selection_from(filters)
    everywhere = scope == "user" if scope else all_projects
    setting = Setting(sound(load_policy(project)), wired_scopes(project), everywhere)

    # A rule of the user's reaches every project, so what any of them pins must be known.
    history = scanned_history(project, selection, all_projects=all_projects or everywhere, use_store=use_store)
    runs = [run for run in history.runs if all_projects or run.project_folder == project.main]
    advice = review(runs, history.prices, project, {run.project_folder for run in history.runs})
    applied = _apply(advice.suggestions, project, setting) if apply and advice.suggestions else None

    for note in gap_notes(history.gaps):
        say(note, err=True)
    if as_json:
        say_json(view.as_json(advice, setting.policy["profile"], applied))
    if not runs:
        remedy = "Let Claude Code use subagents for a while" if all_projects else "Try --all-projects"
        filtered = " with these filters" if selection.narrows else ""
        say(f"No history of agents' runs was found{filtered}.\n{remedy}.", err=as_json)
    elif not as_json:
        view.show(advice, setting, applied)
        to_apply = Step(shlex.join(["model-guard", *sys.argv[1:], "--apply"]), "save these rules")
        say_step(to_apply if advice.suggestions and not applied else step_to_enforce(setting))


def _apply(suggestions: list[Suggestion], project: Project, setting: Setting) -> view.Applied:
    from model_guard.commands.guard.editing import save  # the YAML libraries load only for an edit
    from resolver.config.edits import ConfigEdits

    edits = ConfigEdits(project, "user" if setting.all_projects else "project")
    for suggestion in suggestions:
        for profile, effort in suggestion.efforts.items():
            path = edits.set_cell(profile, suggestion.agent, suggestion.model, effort)
    save(edits)
    agents = [suggestion.agent for suggestion in suggestions]
    if any(agent.startswith("-") for agent in agents):
        agents.insert(0, "--")
    return view.Applied(path, f"model-guard profile unset{setting.scope_flag} {shlex.join(agents)}")
