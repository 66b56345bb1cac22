"""SessionEnd judges the trials, and the next SessionStart tells of a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks.events.context import Context


def settle(context: Context) -> None:
    """Judge the running trials by what the store holds. Call it once the session is stored."""
    policy = context.policy
    running = [trial["id"] for trial in policy["trials"].values() if not trial["ended"]]
    if not running:
        return
    from audit.analysis.trials import settling
    from audit.analysis.trials.results import trial_results
    from audit.sources.histories import runs_of_trials

    if runs := runs_of_trials(context.project, running, all_projects=settling.spans_projects(policy)):
        settling.settle(trial_results(runs, policy), context.project)


def tell_of_verdicts(context: Context) -> None:
    for trial in context.policy["trials"].values():
        from audit.analysis.trials import news

        context.messages += news.take(trial)
