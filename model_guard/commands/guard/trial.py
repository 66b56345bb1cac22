"""`model-guard trial`."""

import os
from collections.abc import Sequence

import click

from audit.analysis.command_lines import guard_command
from audit.analysis.next_steps import NextStep, StepContext
from audit.analysis.trials import verdicts
from audit.analysis.trials.results import ModelChoice, TrialResult, trial_results
from audit.analysis.trials.words import summary
from audit.history import History, Selection
from claude_code.agents import Agents
from claude_code.names import EFFORTS, MODELS
from claude_code.project import Project, current_project
from common.errors import nearest
from common.i18n import Translatable
from model_guard import trials
from model_guard.commands.arguments import ConfigValue, agent_argument
from model_guard.commands.audit.sources import reported_history
from model_guard.commands.base import edit_scope_option, json_option
from model_guard.commands.guard.editing import save
from model_guard.install.scopes import wired_scopes
from model_guard.terminal import one_line, say, say_json, say_wrapped
from model_guard.views import trials as view
from model_guard.views.policy import show_outcome
from model_guard.views.report_notes import gap_notes
from model_guard.views.report_text import say_step
from resolver.config import schema
from resolver.config.edits import ConfigEdits
from resolver.policy import load_policy
from resolver.problems import require_valid

_MODEL = ConfigValue(schema.parse_family, MODELS)
_EFFORT = ConfigValue(lambda value: schema.one_of("effort", value, EFFORTS), EFFORTS)
_SHARE = ConfigValue(lambda value: str(schema.parse_share(value)), name="PERCENT")


class _ShowByDefault(click.Group):
    """`trial` and `trial EXPORTS…` mean `trial show`. A mistyped subcommand is left for click to correct."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        is_like_a_command = nearest(first, self.commands) and not os.path.exists(first)
        is_for_the_group = first in (*self.commands, *ctx.help_option_names) or is_like_a_command
        return super().parse_args(ctx, args if is_for_the_group else ["show", *args])


@click.group(cls=_ShowByDefault)
def trial() -> None:
    """Try a cheaper model or effort in a random share of the turns that use an agent.

    Alone, it shows each trial's verdict. With the paths of exports, it pools a team's runs.
    """


@trial.command()
@click.argument("exports", nargs=-1, type=click.Path(exists=True))
@click.option("--all", "with_earlier", is_flag=True, help="Also show the trials that the policy no longer lists.")
@json_option
def show(exports: tuple[str, ...], with_earlier: bool, as_json: bool) -> None:
    """Show each trial's verdict, from your runs or from those in EXPORTS."""
    project = current_project()
    if exports:  # they are other people's, so they end nothing here
        pooled = trial_results(known_history(project, exports), require_valid(load_policy(project)), project)
        results = [result for result in pooled if result.turns]
    else:
        results = [result for result in judged_trials(project) if result.entry or with_earlier]
    if as_json:
        say_json(view.as_json(results))
    elif results:
        view.show(results)
        if step := view.step_after(results) or _step_to_draw(results, project):
            say()
            say_step(step)
    elif exports:
        say("No run in these files was drawn for a trial.")
    else:
        say("There is no trial yet.\n")
        say_step(NextStep("model-guard suggest", Translatable("see which agents could try a cheaper model")))


@trial.command()
@agent_argument
@click.option("--model", type=_MODEL, help="The model to try.")
@click.option("--effort", type=_EFFORT, help="The effort to try.")
@click.option("--share", type=_SHARE, default="50", show_default=True, help="The percentage of turns that try it.")
@click.option("--dry-run", is_flag=True, help="Only say how long it would take.")
@edit_scope_option
def start(agent: str, model: str | None, effort: str | None, share: str, dry_run: bool, scope: str) -> None:
    """Start a trial for AGENT, and say how long it will take."""
    if not model and not effort:
        raise click.UsageError("Say what to try, with --model or --effort or both.")
    project = current_project()
    edits = ConfigEdits(project, scope)
    history = known_history(project, all_projects=scope == "user")
    started = trials.start(edits, agent, ModelChoice(model or "", effort or ""), history, float(share))
    if dry_run:
        view.show_forecast(started)
        say("Nothing was saved. Without --dry-run, it starts.")
        return
    save(edits)
    view.show_started([started])
    say_step(view.step_after_starting(StepContext(edits.policy(), wired_scopes(project), scope == "user")))


@trial.command()
@agent_argument
@click.option("--adopt", is_flag=True, help="Write the rule that gives every run what was on trial.")
@click.option(
    "--scope",
    type=click.Choice(("project", "user"), case_sensitive=False),
    help="Where --adopt writes the rule. Default: where the trial is.",
)
def stop(agent: str, adopt: bool, scope: str | None) -> None:
    """Stop AGENT's trial. Its results stay."""
    project = current_project()
    results, entry = trials.find(agent, judged_trials(project))
    scope = scope or entry["layer"]
    if adopt:
        edits = ConfigEdits(project, scope)
        file = trials.adopt(edits, entry, results[0])
        edits.save()
    ended = entry if entry["ended"] else verdicts.end(entry, "adopted" if adopt else "stopped", project)
    for result in results:
        result.entry = ended
    if not adopt:
        view.show(results)
        return
    show_outcome(entry["agent"], edits.policy(), Agents(project))
    for result in results:
        say_wrapped(summary(result))
    undo = guard_command("override unset", entry["agent"], is_for_user=scope == "user")
    say(f"\nSaved in {one_line(file)}\nTo undo that:\n  {one_line(undo)}")


def known_history(project: Project, paths: tuple[str, ...] = (), *, all_projects: bool = False) -> History:
    history = reported_history(project, paths, Selection(), all_projects=all_projects, use_store=True)
    for note in gap_notes(history.gaps):
        say(note, err=True)
    return history


def judged_trials(project: Project) -> list[TrialResult]:
    policy = require_valid(load_policy(project))
    results = trial_results(known_history(project, all_projects=verdicts.spans_projects(policy)), policy, project)
    verdicts.act_on_verdicts(results, policy, project)
    return results


def _step_to_draw(results: Sequence[TrialResult], project: Project) -> NextStep | None:
    """Return the step that lets the guard run an open trial, unless it does already."""
    entries = [result.entry for result in results if result.entry and not result.entry["ended"]]
    is_for_user = any(entry["layer"] == "user" for entry in entries)
    setting = StepContext(load_policy(project), wired_scopes(project), is_for_user)
    is_drawing = setting.wired_scopes and setting.policy["inject"]
    return view.step_after_starting(setting) if entries and not is_drawing else None
