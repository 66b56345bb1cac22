"""Trials, for people and for programs."""

from collections.abc import Callable, Sequence
from typing import Any

from audit.analysis.command_lines import guard_command
from audit.analysis.intervals import Interval
from audit.analysis.next_steps import Setting, Step, step_to_enforce
from audit.analysis.trials.evidence import Arm
from audit.analysis.trials.results import Choice, TrialResult, named_in
from audit.analysis.trials.words import forecast_lines, range_line, trouble_line, verdict_line
from claude_code.names import INHERIT
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.trials import Started
from model_guard.views.columns import count, counted, dollars

_ENDINGS = {
    "worse": "The trial has ended itself.",
    "dearer": "The trial has ended itself.",
    "stopped": "The trial is stopped.",
    "adopted": "You have adopted it.",
}


def as_json(results: Sequence[TrialResult]) -> dict[str, Any]:
    return {"schema": 1, "trials": list(map(_trial_json, results))}


def show(results: Sequence[TrialResult]) -> None:
    """Every verdict comes before any detail."""
    for result in results:
        say_wrapped(verdict_line(result))
    for result in results:
        details = list(filter(None, (range_line(result), trouble_line(result), _state_line(result))))
        if len(results) > 1 and (details or result.evidence.runs):
            say(f"\n{one_line(result.agent)}")
        for line in details:
            say_wrapped(line)
        if result.evidence.runs:
            say()
            _show_arms(result)
    if any(result.evidence.runs for result in results):
        say_wrapped("\nA run had trouble if it failed, or was stopped, redone or rated bad.")


def show_started(trials: Sequence[Started]) -> None:
    for started in trials:
        show_forecast(started)
    say(f"Saved in {one_line(trials[0].file)}\n")


def show_forecast(started: Started) -> None:
    trial, control = started.trial, started.control
    usual = "its usual model" if control.model == INHERIT else str(control)
    candidate = f"{named_in(trial['id'])}{'' if trial['model'] else ' effort'}"
    say_wrapped(f"{trial['agent']}: {trial['share']:g}% of new runs will try {candidate}, against {usual}.")
    for line in forecast_lines(started.pace, trial["share"]):
        say_wrapped(line)
    for doubt in started.doubts:
        say_wrapped(f"This may spoil it: {doubt.finding} {doubt.fix}")
    say()


def step_after_starting(setting: Setting) -> Step:
    if setting.is_enforced:
        return Step("model-guard trial", "work as usual, and look whenever you like")
    return Step(step_to_enforce(setting).command, "let the guard choose models, or no run will take part")


def step_after(results: Sequence[TrialResult]) -> Step | None:
    """What the first verdict that is still open calls for."""
    for result in results:
        if result.state not in ("running", "paused"):
            continue
        if result.verdict == "cheaper":
            return Step(guard_command("trial stop --adopt", result.agent), "if its work will do, give it every run")
        if result.verdict != "undecided" or result.runs_needed == 0:
            return Step(guard_command("trial stop", result.agent), "stop the trial")
    return None


def _state_line(result: TrialResult) -> str:
    if result.state == "paused":
        return f"No run is being drawn, since {result.obstacle}."
    if result.left_out > result.evidence.runs:
        return (
            f"{counted(result.left_out, 'run')} since it began took no part. A run is drawn only where the guard is "
            "at work, and its call names no model. `model-guard doctor` checks the guard."
        )
    return _ENDINGS.get(result.entry["ended"], "") if result.entry else "It is not a trial of this policy."


def _show_arms(result: TrialResult) -> None:
    """The arms are columns, which fits a narrow screen."""
    arms = result.evidence.control, result.evidence.candidate
    figures: list[tuple[str, Callable[[Arm], float | None], Callable[[float], str]]] = [
        ("Runs", lambda arm: arm.runs, count),
        ("Had trouble", lambda arm: arm.troubled, count),
        ("Cost a run", lambda arm: arm.cost_per_run_usd, dollars),
        ("Requests a run", lambda arm: arm.requests_per_run, count),
        ("Seconds a run", lambda arm: arm.seconds_per_run, count),
    ]
    rows = [
        [label, *("-" if (value := read(arm)) is None else written(value) for arm in arms)]
        for label, read, written in figures
    ]
    say_table(["", f"Usual\n{one_line(str(result.control))}", f"On trial\n{one_line(str(result.candidate))}"], rows)


def _trial_json(result: TrialResult) -> dict[str, Any]:
    entry, evidence = result.entry, result.evidence
    return {
        "agent": result.agent,
        "id": result.id,
        "state": result.state,
        "ended": (entry and entry["ended"]) or None,
        "share": entry and entry["share"],
        "verdict": result.verdict,
        "summary": verdict_line(result),
        "runs_needed": result.runs_needed,
        "days_needed": _rounded(result.days_needed),
        "runs_left_out": result.left_out,
        **_interval_json("cost_ratio", evidence.cost_ratio),
        **_interval_json("trouble_gap", evidence.trouble_gap),
        "control": _arm_json(result.control, evidence.control),
        "candidate": _arm_json(result.candidate, evidence.candidate),
    }


def _interval_json(name: str, interval: Interval | None) -> dict[str, float | None]:
    figures = map(_rounded, interval or (None, None, None))
    return dict(zip((name, f"{name}_low", f"{name}_high"), figures, strict=True))


def _arm_json(choice: Choice, arm: Arm) -> dict[str, Any]:
    return {
        "model": choice.model,
        "effort": choice.effort,
        "runs": arm.runs,
        "cost_per_run_usd": _rounded(arm.cost_per_run_usd),
        "requests_per_run": _rounded(arm.requests_per_run),
        "seconds_per_run": _rounded(arm.seconds_per_run),
        "troubled": arm.troubled,
    }


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 6)
