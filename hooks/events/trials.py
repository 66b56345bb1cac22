"""SessionEnd judges the trials, and the next SessionStart tells of a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks.events.context import Context


def settle(context: Context) -> None:
    """Reads the history, so call it last, once the session's runs are on record."""
    policy = context.policy
    if all(trial["ended"] for trial in policy["trials"].values()):
        return
    from audit.analysis.trials import settling
    from audit.analysis.trials.results import trial_results
    from audit.sources.histories import reported_history

    history = reported_history(context.project, all_projects=settling.spans_projects(policy))
    settling.settle(trial_results(history.baseline, policy), context.project)


def tell_of_verdicts(context: Context) -> None:
    for trial in context.policy["trials"].values():
        from audit.analysis.trials import news

        context.messages += news.take(trial)
