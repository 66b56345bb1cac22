"""`audit forget`: the one way to drop history."""

import sys
from contextlib import closing
from typing import Any

import click

from audit.history import History
from audit.store.database import Store, store_path
from claude_code.project import current_project
from common.errors import UserError
from model_guard.commands.audit.options import all_projects_option, selection_from, selection_options
from model_guard.commands.audit.sources import reported_history, scanned_history
from model_guard.terminal import is_shown_elsewhere, say
from model_guard.views.columns import counted


@click.command()
@all_projects_option
@selection_options
@click.option("--damaged", is_flag=True, help="Only accept what damage has taken, so that gates pass again.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even with no filter.")
def forget(damaged: bool, yes: bool, **options: Any) -> None:
    """Drop history from the store, for good. Takes this project's, or as much of it as the filters choose."""
    selection, all_projects = selection_from(options), options["all_projects"]
    if damaged:
        if selection.narrows:
            raise click.UsageError("--damaged takes no filter. Run the two apart.")
        _accept_losses()
        return
    project = current_project()
    histories = [
        scanned_history(project, selection, all_projects=all_projects, use_store=True),
        reported_history(project, (), selection, all_projects=all_projects, use_store=True),
    ]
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
    from audit.sources import forgetting

    with closing(Store(store_path())) as store:
        forgetting.forget(histories, selection, store)
    _check(store)
    say(f"Forgot {what}. Transcripts and logs were left as they are, and will not bring it back.")


def _accept_losses() -> None:
    with closing(Store(store_path())) as store:
        store.examine()
        _check(store)
        had_losses = store.accept_losses()
    _check(store)
    say("The loss is accepted, and the damaged copy removed." if had_losses else "The store has lost nothing.")


def _summary(histories: list[History]) -> str:
    runs = {(run.session_id, run.agent_id) for history in histories for run in history.runs}
    spawns = max(sum(group.count for group in history.spawns) for history in histories)
    sessions = {part.session_id for history in histories for part in history.main}
    return f"{counted(len(runs), 'run')}, {counted(spawns, 'spawn')} and {counted(len(sessions), 'main conversation')}"


def _check(store: Store) -> None:
    if store.problem:
        raise UserError(f"Nothing was forgotten in {store.path}: {store.problem}.")
