"""Acting on verdicts: a trial that is doing harm ends itself, and the person hears of it."""

from contextlib import suppress

from audit.analysis.command_lines import guard_command
from audit.analysis.trials import news
from audit.analysis.trials.results import TrialResult
from audit.analysis.trials.words import trouble_line, verdict_line
from claude_code.project import Project
from common.errors import UserError
from resolver.policy_data import Policy, Trial


def spans_projects(policy: Policy) -> bool:
    """Whether a trial's runs may be in any project's history."""
    return any(trial["layer"] == "user" for trial in policy["trials"].values())


def settle(results: list[TrialResult], project: Project) -> None:
    """A trial whose file cannot be written stays open, and its news says how to stop it."""
    for result in results:
        if result.entry is None or result.entry["ended"] or result.verdict == "undecided":
            continue
        if result.verdict != "cheaper":
            with suppress(OSError, UserError):
                result.entry = end(result.entry, result.verdict, project)
        with suppress(OSError):
            news.post(result.entry, result.verdict, _news_of(result))


def end(trial: Trial, why: str, project: Project) -> Trial:
    """Returns the trial as its file now has it."""
    from resolver.config.edits import ConfigEdits  # the YAML libraries load only for an edit

    edits = ConfigEdits(project, trial["layer"])
    edits.end_trial(trial["agent"], why)
    edits.save()
    return {**trial, "ended": why}


def _news_of(result: TrialResult) -> str:
    stop = guard_command("trial stop", result.agent)
    if result.verdict == "cheaper":
        adopt = guard_command("trial stop --adopt", result.agent)
        return f"{verdict_line(result)} {trouble_line(result)} To keep it: `{adopt}`"
    if result.state == "ended":
        return f"{verdict_line(result)} The trial has ended itself."
    return f"{verdict_line(result)} The trial could not end itself. Run `{stop}`."
