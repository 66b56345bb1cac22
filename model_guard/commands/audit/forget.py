"""Implement `audit forget`, which is the only way to drop history."""

import sys
from itertools import chain
from typing import Any

import click

from audit.history import History, PricedRun, SpawnGroup
from claude_code.project import current_project
from common.errors import UserError
from model_guard.commands.audit.options import all_projects_option, selection_from, selection_options
from model_guard.terminal import is_shown_elsewhere, one_line, say
from model_guard.views.columns import counted


@click.command()
@all_projects_option
@selection_options
@click.option("--damaged", is_flag=True, help="Only accept the loss from a damaged database, so that gates pass again.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even with no filter.")
def forget(damaged: bool, yes: bool, **options: Any) -> None:
    """Permanently delete this project's history, or the part of it that matches the filters."""
    from audit.sources.forgetting import Forgetting, accept_losses

    selection, all_projects = selection_from(options), options["all_projects"]
    if damaged:
        if selection.narrows:
            raise click.UsageError("--damaged takes no filter. Run them as two commands.")
        say("The loss is accepted, and the damaged copy removed." if accept_losses() else "The store has lost nothing.")
        return
    forgetting = Forgetting(current_project(), selection, all_projects=all_projects)
    histories = forgetting.histories
    if not any(history.runs or history.main or history.spawns for history in histories):
        say("Nothing matches, so nothing was forgotten.")
        return
    what = _summary(histories)
    if not yes and sys.stdin.isatty():
        click.confirm(f"Forget {what}? This cannot be undone.", abort=True)
    elif not yes and is_shown_elsewhere():
        raise UserError(f"This would forget {what}, and cannot be undone. Add --yes if you mean that.")
    elif not (yes or selection.narrows):
        raise UserError(f"With no filter, this would forget {what}. Add --yes if you mean that.")
    forgetting.carry_out()
    say(f"Forgot {what}. Transcripts and logs were left as they are, and will not bring it back.")


def _summary(histories: list[History]) -> str:
    runs = {(run.session_id, run.agent_id) for history in histories for run in history.runs}
    spawns = max(sum(group.count for group in history.spawns) for history in histories)
    sessions = {part.session_id for history in histories for part in history.main}
    projects = {
        record.project
        for history in histories
        for record in chain[PricedRun | SpawnGroup](history.runs, history.main, history.spawns)
    }
    agents = f"{counted(len(runs), 'run')}, {counted(spawns, 'agent start')}"
    return f"{agents} and {counted(len(sessions), 'main conversation')} of {one_line(', '.join(sorted(projects)))}"
