"""Judge the trials at SessionEnd, and announce any verdict at the next SessionStart."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks.events.context import Context


def judge(context: Context) -> None:
    """Judge the running trials by what the store contains. Call it once the session is stored."""
    policy, project = context.policy, context.project
    running = [trial["id"] for trial in policy["trials"].values() if not trial["ended"]]
    if not running:
        return
    from audit.analysis.trials.results import trial_results
    from audit.analysis.trials.verdicts import act_on_verdicts, spans_projects
    from audit.sources.histories import history_of_trials

    if history := history_of_trials(project, running, all_projects=spans_projects(policy)):
        act_on_verdicts(trial_results(history, policy, project), policy, project)


def tell_of_verdicts(context: Context) -> None:
    for trial in context.policy["trials"].values():
        from audit.analysis.trials.markers import Markers

        if news := Markers(context.project, trial).take_news():
            context.messages.append(news)
