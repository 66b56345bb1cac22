"""Trials, as text and as JSON."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from audit.analysis.command_lines import guard_command
from audit.analysis.intervals import Interval, figures_of
from audit.analysis.next_steps import NextStep, StepContext, step_to_enforce
from audit.analysis.trials.evidence import ArmTotals
from audit.analysis.trials.results import ModelChoice, TrialResult, named_in
from audit.analysis.trials.words import forecast_lines, measurements, state_line, summary, verdict_line
from audit.history import PricedRun
from claude_code.names import INHERIT
from common.i18n import Translatable
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.trials import StartedTrial
from model_guard.views.columns import count, counted, dollars

_TURN = "A turn is all that follows one prompt of yours."
_LEGEND = (
    f"{_TURN} Its whole cost is counted from this agent's first start. "
    "It had trouble if a run failed, never finished, or was stopped, redone or rated bad."
)
_ROWS = {
    "turns": ("Turns", count),
    "runs": ("Runs", count),
    "troubled": ("Turns with trouble", count),
    "failed": ("Runs that failed or never finished", count),
    "cost_per_turn_usd": ("The agent's cost a turn", dollars),
    "whole_cost_per_turn_usd": ("The whole cost a turn", dollars),
    "requests_per_run": ("Requests a run", count),
    "seconds_per_run": ("Seconds a run", count),
}


def as_json(results: Sequence[TrialResult]) -> dict[str, Any]:
    return {"schema": 1, "trials": list(map(_trial_json, results))}


def show(results: Sequence[TrialResult]) -> None:
    """Show every verdict before any detail."""
    for result in results:
        say_wrapped(verdict_line(result))
    for result in results:
        details = [*measurements(result), *filter(None, _notes(result))]
        if details or result.counted:
            against = f", against {result.control}" if str(result.control) else ""
            say("\n" + one_line(f"{result.agent} on {result.candidate}{against}") if len(results) > 1 else "")
        for line in details:
            say_wrapped(line)
        if result.counted:
            say()
            _show_arms(result)
    if any(result.counted and not result.is_drawn_by_run for result in results):
        say_wrapped(f"\n{_LEGEND}")


def show_started(trials: Sequence[StartedTrial]) -> None:
    for started in trials:
        show_forecast(started)
    say(f"Saved in {one_line(trials[0].file)}\n")


def show_forecast(started: StartedTrial) -> None:
    trial, control = started.trial, started.control
    usual = "its usual model" if control.model == INHERIT else str(control)
    candidate = f"{named_in(trial['id'])}{'' if trial['model'] else ' effort'}"
    say_wrapped(f"{trial['agent']}: {trial['share']:g}% of turns will try {candidate}, against {usual}. {_TURN}")
    for line in forecast_lines(started.pace, trial["share"]):
        say_wrapped(line)
    for overrule in started.overrules:
        say_wrapped(f"This may spoil it: {overrule.finding} {overrule.fix}")
    say()


def step_after_starting(setting: StepContext) -> NextStep:
    if setting.is_enforced:
        return NextStep("model-guard trial", Translatable("work as usual, and look whenever you like"))
    return NextStep(
        step_to_enforce(setting).command, Translatable("let the guard choose models, or no run will take part")
    )


def step_after(results: Sequence[TrialResult]) -> NextStep | None:
    """Return what the first open trial with an answer calls for."""
    open_results = [result for result in results if result.state in ("running", "paused")]
    harmed = {result.agent for result in open_results if result.is_harmful}
    for result in open_results:
        if result.verdict == "cheaper" and result.agent not in harmed:
            purpose = Translatable("if its answers are good enough, use it for every run")
            return NextStep(guard_command("trial stop --adopt", result.agent), purpose)
        if result.is_harmful or result.turns_needed == 0:
            return NextStep(guard_command("trial stop", result.agent), Translatable("end the trial"))
    return None


def _notes(result: TrialResult) -> Iterator[str]:
    if running := result.runs_running:
        waiting = counted(len(result.turns) - len(result.counted), "turn")
        yield f"Still running: {counted(running, 'run')}. The latest {waiting} will count when that is over."
    if result.state == "running" and result.left_out > sum(len(turn.runs) for turn in result.turns):
        yield (
            f"{counted(result.left_out, 'run')} since it began took no part. A run takes part only if the guard is "
            "active and its call names no model. `model-guard doctor` checks the guard."
        )
    yield "" if result.is_drawn_by_run else state_line(result)


def _show_arms(result: TrialResult) -> None:
    """Show the arms as columns, which fits a narrow screen."""
    arms = _arms_json(result).values()
    rows = [
        [label, *("-" if arm[key] is None else written(arm[key]) for arm in arms)]
        for key, (label, written) in _ROWS.items()
        if not (result.is_drawn_by_run and "turn" in label.lower())
    ]
    say_table(["", f"Usual\n{one_line(str(result.control))}", f"On trial\n{one_line(str(result.candidate))}"], rows)


def _trial_json(result: TrialResult) -> dict[str, Any]:
    entry, evidence, needed = result.entry, result.evidence, result.turns_needed
    runs_a_turn = _mean([len(turn.runs) for turn in result.turns]) or 1
    intervals = {
        "cost_ratio": evidence.own_ratio,
        "whole_cost_ratio": evidence.whole_ratio,
        "trouble_gap": evidence.trouble_gap,
        "quality_gap": evidence.quality_gap,
    }
    return {
        "agent": result.agent,
        "id": result.id,
        "state": result.state,
        "ended": (entry and entry["ended"]) or None,
        "share": entry and entry["share"],
        "verdict": result.verdict,
        "summary": summary(result),
        "turns_needed": needed,
        "runs_needed": needed and round(needed * runs_a_turn),
        "days_needed": _rounded(result.days_needed),
        "runs_running": result.runs_running,
        "runs_left_out": result.left_out,
        **dict(
            item for name, each in intervals.items() for item in _bounds(name, None if result.is_drawn_by_run else each)
        ),
        **_arms_json(result),
    }


def _bounds(name: str, interval: Interval | None) -> Iterator[tuple[str, float | None]]:
    return zip((name, f"{name}_low", f"{name}_high"), figures_of(interval), strict=True)


def _arms_json(result: TrialResult) -> dict[str, dict[str, Any]]:
    return {
        "control": _arm_json(result.control, result.evidence.control, result.runs("control")),
        "candidate": _arm_json(result.candidate, result.evidence.candidate, result.runs("candidate")),
    }


def _arm_json(choice: ModelChoice, arm: ArmTotals, runs: list[PricedRun]) -> dict[str, Any]:
    return {
        "model": choice.model,
        "effort": choice.effort,
        "turns": arm.turns,
        "runs": len(runs),
        "troubled": arm.troubled,
        "failed": sum(run.failed or run.unfinished for run in runs),
        "rated": arm.rated,
        "rated_bad": arm.rated_bad,
        "cost_per_turn_usd": _rounded(arm.own.mean),
        "whole_cost_per_turn_usd": _rounded(arm.whole.mean),
        "cost_per_run_usd": _rounded(arm.own.mean and arm.own.mean * arm.turns / len(runs)),
        "requests_per_run": _mean([run.requests for run in runs]),
        "seconds_per_run": _mean([run.seconds for run in runs if run.seconds]),
    }


def _mean(values: Sequence[float]) -> float | None:
    return _rounded(fmean(values)) if values else None


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 6)
