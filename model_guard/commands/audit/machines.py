"""Implement `audit machines`, which shows who exports to a pool and who is guarded."""

import click

from audit.history import Selection
from claude_code.project import current_project
from model_guard.commands.audit.options import paths_argument
from model_guard.commands.audit.sources import reported_history
from model_guard.commands.base import json_option
from model_guard.terminal import say, say_json
from model_guard.views.report_notes import gap_notes


@click.command()
@paths_argument
@json_option
def machines(paths: tuple[str, ...], as_json: bool) -> None:
    """List the machines whose exports are in PATHS, and whether each is guarded."""
    from audit.analysis.machines import machines_in
    from model_guard.views import machines as view

    if not paths:
        raise click.UsageError("Name the folder of your team's exports, as in `audit machines /shared/claude-usage`.")
    history = reported_history(current_project(), paths, Selection(), all_projects=False, use_store=True)
    found, gaps = machines_in(history), history.gaps
    if as_json:
        left_out = {"skipped_lines": gaps.skipped_lines, "unreadable_files": list(gaps.unreadable)}
        say_json({"v": 1, **left_out, "machines": list(map(view.as_json, found))})
    elif found:
        view.write_terminal(found)
    else:
        say("No exports were found there. Set export.to on each machine, or run `audit export --output FILE`.")
    for note in gap_notes(gaps):
        say(note, err=as_json)
