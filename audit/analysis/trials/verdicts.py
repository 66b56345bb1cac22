"""Acting on verdicts: a trial that does harm stops drawing, and the next session tells the user."""

from contextlib import suppress

from audit.analysis.command_lines import guard_command
from audit.analysis.trials.markers import Markers
from audit.analysis.trials.results import TrialResult
from audit.analysis.trials.words import state_line, summary
from claude_code.project import Project
from common.errors import UserError
from common.i18n import Translatable
from resolver.policy_data import Policy, Trial


def spans_projects(policy: Policy) -> bool:
    """Return whether a trial's runs may be in any project's history."""
    return any(trial["layer"] == "user" for trial in policy["trials"].values())


def act_on_verdicts(results: list[TrialResult], policy: Policy, project: Project) -> None:
    """End a harmful trial in the user's own file. One in a project's file, which a team shares, is only paused here."""
    for trial in policy["trials"].values():
        own = [result for result in results if result.entry == trial]
        if trial["ended"] or not own:
            continue
        decisive = max(own, key=lambda result: (result.is_harmful, result.verdict != "undecided"))
        markers, entry = Markers(project, trial), trial
        with suppress(OSError, UserError):
            if decisive.is_harmful and trial["layer"] == "user":
                entry = end(trial, decisive.verdict, project)
        with suppress(OSError):
            markers.set_paused(is_paused=decisive.is_harmful and not entry["ended"])
        for result in own:
            result.entry, result.is_paused_here = entry, markers.is_paused
        ending = state_line(decisive) or _next_step(decisive)
        with suppress(OSError):
            markers.post(decisive.verdict, Translatable("{text} {caveat}", text=summary(decisive), caveat=ending))


def end(trial: Trial, why: str, project: Project) -> Trial:
    """End a trial in its file, and return it as the file now has it."""
    from resolver.config.edits import ConfigEdits  # the YAML libraries load only for an edit

    edits = ConfigEdits(project, trial["layer"])
    edits.end_trial(trial["agent"], why)
    edits.save()
    return {**trial, "ended": why}


def _next_step(result: TrialResult) -> str:
    if result.is_harmful:
        return Translatable("To stop the trial: `{command}`", command=guard_command("trial stop", result.agent))
    return Translatable(
        "To use it for every run: `{command}`", command=guard_command("trial stop --adopt", result.agent)
    )
