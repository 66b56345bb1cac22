"""`model-guard suggest`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.review import review
from audit.analysis.command_lines import guard_command
from audit.analysis.next_steps import NextStep, StepContext, step_to_enforce
from audit.analysis.trials.pace import Pace, past_pace
from audit.analysis.trials.results import ModelChoice, usual_choice
from audit.history import History
from claude_code.names import agent_key
from claude_code.project import Project, current_project
from common.i18n import Translatable
from model_guard.commands.audit.options import all_projects_option, selection_from, selection_options, store_option
from model_guard.commands.audit.sources import reported_history
from model_guard.commands.base import json_option
from model_guard.install.scopes import wired_scopes
from model_guard.terminal import one_line, say, say_json
from model_guard.trials import StartedTrial, start, start_command
from model_guard.views import suggestions as view
from model_guard.views.report_notes import gap_notes
from model_guard.views.report_text import say_step
from model_guard.views.trials import show_started, step_after_starting
from resolver.policy import load_policy
from resolver.problems import require_valid

if TYPE_CHECKING:
    from resolver.config.edits import ConfigEdits


@click.command()
@all_projects_option
@selection_options
@json_option
@click.option("--trial", is_flag=True, help="Try each suggestion in half of the turns that use its agent.")
@click.option("--apply", is_flag=True, help="Save the suggested rules, for all three profiles.")
@click.option(
    "--scope",
    type=click.Choice(("project", "user"), case_sensitive=False),
    help="Save them in this project's config, or in your own. Default: user with --all-projects, else project.",
)
@store_option
def suggest(
    all_projects: bool, as_json: bool, trial: bool, apply: bool, scope: str | None, use_store: bool, **filters: Any
) -> None:
    """Suggest a model for each agent that has no rule, with the estimated saving."""
    if trial and apply:
        raise click.UsageError("Choose one: --trial tries the rules in half of the turns, and --apply gives them all.")
    project = current_project()
    selection = selection_from(filters)
    everywhere = scope == "user" if scope else all_projects
    setting = StepContext(require_valid(load_policy(project)), wired_scopes(project), everywhere)

    # A rule of the user's reaches every project, so what any of them pins must be known.
    history = reported_history(project, (), selection, all_projects=all_projects or everywhere, use_store=use_store)
    runs = [run for run in history.scanned_runs if all_projects or run.project_folder == project.main]
    advice = review(runs, history.prices, project, {run.project_folder for run in history.scanned_runs})
    applied = _apply(advice.suggestions, project, setting) if apply and advice.suggestions else None
    started = _try(advice.suggestions, history, project, setting) if trial and advice.suggestions else []

    for note in gap_notes(history.gaps):
        say(note, err=True)
    if as_json:
        trials = [each.trial["agent"] for each in started]
        say_json(view.as_json(advice, setting.policy["profile"], applied) | {"trials_started": trials})
    if not runs:
        remedy = "Let Claude Code use subagents for a while" if all_projects else "Try --all-projects"
        filtered = " with these filters" if selection.narrows else ""
        say(f"No history of agents' runs was found{filtered}.\n{remedy}.", err=as_json)
    elif started and not as_json:
        show_started(started)
        say_step(step_after_starting(setting))
    elif not as_json:
        paces = {} if applied else {each.agent: past_pace(history, each.agent) for each in advice.suggestions}
        view.show(advice, setting, applied, paces)
        say_step(_step_to_take(paces.values()) if paces else step_to_enforce(setting))


def _step_to_take(paces: Iterable[Pace]) -> NextStep:
    this_command = shlex.join(["model-guard", *sys.argv[1:]])
    if not any(pace.ends_in_time() for pace in paces):
        return NextStep(
            f"{this_command} --apply",
            Translatable("save these rules untried, since a trial would take over two months"),
        )
    return NextStep(
        f"{this_command} --trial", Translatable("try them in half of your turns (or --apply saves them untried)")
    )


def _apply(suggestions: list[Suggestion], project: Project, setting: StepContext) -> view.Applied:
    with _editing(project, setting) as edits:
        for suggestion in suggestions:
            for profile, effort in suggestion.efforts.items():
                path = edits.set_cell(profile, suggestion.agent, suggestion.model, effort)
    agents = (suggestion.agent for suggestion in suggestions)
    return view.Applied(path, guard_command("profile unset", *agents, is_for_user=setting.all_projects))


def _try(suggestions: list[Suggestion], history: History, project: Project, setting: StepContext) -> list[StartedTrial]:
    started = []
    with _editing(project, setting) as edits:
        for each in suggestions:
            candidate = ModelChoice(each.model, each.efforts[setting.policy["profile"]])
            if (
                usual_choice(run for run in history.agent_runs if agent_key(run.agent) == agent_key(each.agent))
                == candidate
            ):
                _say_it_is_no_change(each.agent, candidate, setting)
            else:
                started.append(start(edits, each.agent, candidate, history))
    return started


def _say_it_is_no_change(agent: str, candidate: ModelChoice, setting: StepContext) -> None:
    command = one_line(start_command(agent, ModelChoice("sonnet"), is_for_user=setting.all_projects))
    say(f"{one_line(agent)} runs on {candidate} already. To try a cheaper model:\n  {command}\n", err=True)


@contextmanager
def _editing(project: Project, setting: StepContext) -> Iterator[ConfigEdits]:
    from model_guard.commands.guard.editing import save  # the YAML libraries load only for an edit
    from resolver.config.edits import ConfigEdits

    edits = ConfigEdits(project, "user" if setting.all_projects else "project")
    yield edits
    save(edits)
