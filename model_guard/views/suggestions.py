"""What `model-guard suggest` found, for people and for programs."""

from typing import Any, NamedTuple

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.review import Advice
from audit.analysis.advice.undoing import Regret
from audit.analysis.next_steps import Setting
from audit.analysis.trials.pace import pace_of
from audit.analysis.trials.words import SIZES, trial_length
from audit.history import PricedRun, cached_key
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.trials import start_command
from model_guard.views.columns import count, counted, dollars
from model_guard.views.savings import change_name
from resolver.profiles import PROFILES

_CAVEAT = (
    "An estimate reprices the same tokens, and the real cost can go either way. "
    "This advice knows nothing of the quality of the answers. A trial measures both."
)


class Applied(NamedTuple):
    file: str
    undo: str  # a command


def as_json(advice: Advice, regrets: list[Regret], profile: str, applied: Applied | None) -> dict[str, Any]:
    limit = advice.run_limit
    return {
        "schema": 1,
        "profile": profile,
        "suggestions": [_suggestion_json(suggestion, profile) for suggestion in advice.suggestions],
        "take_back": list(map(_regret_json, regrets)),
        "limits": {"run_usd": limit.usd} if limit else {},
        "would_have_stopped": limit.would_have_stopped if limit else None,
        "skipped": [skipped._asdict() for skipped in advice.skipped],
        "applied": applied._asdict() if applied else None,
        "note": _CAVEAT,
    }


def show(
    advice: Advice, regrets: list[Regret], setting: Setting, applied: Applied | None, runs: list[PricedRun]
) -> None:
    for regret in regrets:
        _show_regret(regret)
    if advice.suggestions:
        _show_suggestions(advice, setting.policy["profile"])
        if not applied:
            _show_trial_lengths(advice.suggestions, runs)
    elif not regrets:
        say("Nothing to add: no agent needs a new rule.\n")
    if advice.skipped:
        say_table(["Left alone", "Why"], advice.skipped, text_columns=2)
        say()
    limit = advice.run_limit
    has_limit = any(known["key"] == "run_usd" and not known["agent"] for known in setting.policy["limits"])
    if limit and not has_limit:
        stopped = f"{count(limit.would_have_stopped)} of {counted(limit.runs, 'run')}"
        say_wrapped(f"A limit of ${limit.usd:,} a run would have stopped {stopped}. To set it:")
        say(f"  model-guard limits set run_usd {limit.usd}{setting.scope_flag}\n")
    if applied:
        _show_applied(advice.suggestions, applied)


def _suggestion_json(suggestion: Suggestion, profile: str) -> dict[str, Any]:
    return {
        "agent": suggestion.agent,
        "model": suggestion.model,
        "effort": suggestion.efforts[profile],
        "runs": suggestion.runs,
        "cost_usd": round(suggestion.cost_usd, 6),
        "saving_usd": round(suggestion.saving_usd, 6),
        "basis": suggestion.basis,
        "reason": suggestion.reason,
        "efforts": suggestion.efforts,
    }


def _regret_json(regret: Regret) -> dict[str, Any]:
    comparison = regret.comparison
    figures = (round(usd, 6) for usd in comparison.saved_usd)
    return {
        "agent": comparison.agent,
        "runs": comparison.costs.runs,
        **dict(zip(("saved_usd", "saved_low_usd", "saved_high_usd"), figures, strict=True)),
        "saved_basis": comparison.baseline.basis,
        "undo": regret.undo,
    }


def _show_regret(regret: Regret) -> None:
    comparison = regret.comparison
    extra = f"{dollars(-comparison.saved_usd.estimate)} more in {counted(comparison.costs.runs, 'run')}"
    each = f"{dollars(comparison.costs.mean)} a run, against {dollars(comparison.baseline.costs.mean)}"
    say_wrapped(f"Putting {change_name(comparison)} has cost {extra}: {each}.")
    if comparison.finding == "too early":
        trial = start_command(comparison.agent, comparison.change.before)
        say(f"It is too early to tell. To settle it:\n  {one_line(trial)}")
    say("To take it back:")
    say(f"  {one_line(regret.undo)}\n")


def _show_suggestions(advice: Advice, profile: str) -> None:
    rules, amount = counted(len(advice.suggestions), "new rule"), dollars(advice.saving_usd)
    if not advice.saving_usd:
        say(f"{rules} would let the profile set the effort.\n")
    elif advice.is_measured:
        say(f"{rules} would have saved about {amount}, as measured on past runs.\n")
    else:
        say(f"{rules} could cut about {amount}. That is an estimate.\n")
    rows = [
        [
            suggestion.agent,
            _cell(suggestion, profile),
            "measured" if suggestion.basis == "measured" else "estimate",
            count(suggestion.runs),
            dollars(suggestion.cost_usd),
            dollars(suggestion.saving_usd),
        ]
        for suggestion in advice.suggestions
    ]
    say_table(["Agent", "Rule", "Basis", "Runs", "Cost", "Could cut"], rows, text_columns=3)
    say()
    reasons = [[suggestion.agent, suggestion.reason] for suggestion in advice.suggestions]
    say_table(["Agent", "Why"], reasons, text_columns=2)
    say_wrapped(f"\n{_CAVEAT}")
    say()


def _show_trial_lengths(suggestions: list[Suggestion], runs: list[PricedRun]) -> None:
    rows = []
    for suggestion in suggestions:
        pace = pace_of([run for run in runs if cached_key(run.agent) == cached_key(suggestion.agent)])
        rows.append([suggestion.agent, *(trial_length(pace, ratio) for ratio in SIZES)])
    say("At your pace, a trial's verdict takes about:")
    say_table(["Agent", *(f"If it costs {size}" for size in SIZES.values())], rows, text_columns=3)
    say()


def _show_applied(suggestions: list[Suggestion], applied: Applied) -> None:
    say(f"Added under llm.profiles in {one_line(applied.file)}")
    rows = [[suggestion.agent, *(_cell(suggestion, profile) for profile in PROFILES)] for suggestion in suggestions]
    say_table(["Agent", *PROFILES], rows, text_columns=4)
    say(f"\nTo undo that:\n  {applied.undo}\n")


def _cell(suggestion: Suggestion, profile: str) -> str:
    return f"{suggestion.model}/{suggestion.efforts[profile]}"
