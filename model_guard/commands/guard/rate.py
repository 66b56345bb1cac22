"""Implement `model-guard rate`."""

from collections.abc import Sequence
from heapq import nlargest

import click

from audit.analysis.trials.words import summary
from audit.history import PricedRun
from audit.sources import ratings
from claude_code.names import agent_key
from claude_code.project import current_project
from common.errors import UserError
from model_guard.commands.guard.trial import judged_trials, known_history
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.views.columns import counted

_LAST = "last"
_RATINGS = ("good", "bad")
_RUNS_LISTED = 10


@click.command()
@click.argument("run", required=False)
@click.argument("rating", required=False, type=click.Choice(_RATINGS, case_sensitive=False), metavar="[good|bad]")
@click.option("--session", "is_session", is_flag=True, help="RUN names a session, and all of its runs are rated.")
def rate(run: str | None, rating: str | None, is_session: bool) -> None:
    """Say whether an agent's run was good or bad, for its trial.

    RUN is the start of its ID, or `last`. Alone, it lists the latest runs.
    """
    project = current_project()
    if run is None:
        _list_latest(known_history(project).agent_runs)
        return
    if rating is None or not run.strip():
        raise click.UsageError("Name a run and then its rating, as in `model-guard rate last bad`.")
    chosen = _choose(known_history(project).agent_runs, run, is_session)
    if not chosen and run.lower() != _LAST:
        chosen = _choose(known_history(project, all_projects=True).agent_runs, run, is_session)
    if not chosen:
        subject = "session with an agent's run" if is_session else "run"
        raise UserError(f"No {subject} matches {run!r}. `model-guard rate` lists the latest runs.")

    ratings.rate(chosen, rating)
    rated = counted(len(chosen), "run") if is_session else f"{chosen[0].agent}'s run {chosen[0].agent_id}"
    say(f"Rated {one_line(rated)} {rating}.")
    if drawn_for := {(agent_key(each.agent), each.trial) for each in chosen if each.trial}:
        for result in judged_trials(project):
            if (agent_key(result.agent), result.id) in drawn_for:
                say_wrapped(summary(result))


def _choose(runs: Sequence[PricedRun], name: str, is_session: bool) -> list[PricedRun]:
    def id_of(run: PricedRun) -> str:
        return run.session_id if is_session else run.agent_id

    start = name.strip().removeprefix("agent-")
    if name.lower() == _LAST and runs:
        start = id_of(max(reversed(runs), key=lambda run: run.timestamp))
    exact = [run for run in runs if id_of(run) == start]
    chosen = exact or [run for run in runs if start and id_of(run).lower().startswith(start.lower())]
    if len(ids := sorted(set(map(id_of, chosen)))) > 1:
        raise UserError(f"{name!r} is the start of {len(ids):,} IDs, such as {ids[0]} and {ids[1]}. Type more of it.")
    return chosen


def _list_latest(runs: Sequence[PricedRun]) -> None:
    """List them without their model or cost, which would sway the rating."""
    if not runs:
        say("No agent has run in this project yet.")
        return
    latest = nlargest(_RUNS_LISTED, runs, key=lambda run: run.timestamp)
    rows = [[run.agent_id, run.agent, f"{run.timestamp.astimezone():%m-%d %H:%M}", run.rating] for run in latest]
    say_table(["Run", "Agent", "Time", "Rating"], rows, text_columns=4)
    say(f"\nTo rate one:\n  model-guard rate {one_line(latest[0].agent_id[:8])} bad")
