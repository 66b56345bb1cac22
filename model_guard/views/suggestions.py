"""What `model-guard suggest` found, as text and as JSON."""

from typing import Any, NamedTuple

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.review import Advice
from audit.analysis.next_steps import StepContext
from audit.analysis.trials.pace import Pace
from audit.analysis.trials.words import SIZES, trial_length
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.views.columns import count, counted, dollars
from resolver.profiles import PROFILES

_CAVEAT = (
    "An estimate prices the same tokens on the new model, so the real cost can be higher or lower. "
    "This advice knows nothing of the quality of the answers. "
    "A trial (A/B test) measures the cost, and the quality too if you rate its runs."
)


class Applied(NamedTuple):
    file: str
    undo: str  # a command


def as_json(advice: Advice, profile: str, applied: Applied | None) -> dict[str, Any]:
    limit = advice.run_limit
    return {
        "schema": 1,
        "profile": profile,
        "suggestions": [_suggestion_json(suggestion, profile) for suggestion in advice.suggestions],
        "take_back": [],
        "limits": {"run_usd": limit.usd} if limit else {},
        "would_have_stopped": limit.would_have_stopped if limit else None,
        "skipped": [skipped._asdict() for skipped in advice.skipped],
        "applied": applied._asdict() if applied else None,
        "note": _CAVEAT,
    }


def show(advice: Advice, setting: StepContext, applied: Applied | None, paces: dict[str, Pace]) -> None:
    if advice.suggestions:
        _show_suggestions(advice, setting.policy["profile"])
    else:
        say("Nothing to add: no agent needs a new rule.\n")
    if paces:
        rows = [[agent, *(trial_length(pace, ratio) for ratio in SIZES)] for agent, pace in paces.items()]
        say("At your pace, a trial's verdict takes about:")
        say_table(["Agent", *(f"If it costs {size}" for size in SIZES.values())], rows, text_columns=3)
        say()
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
        "basis": "repriced",
        "reason": suggestion.reason,
        "efforts": suggestion.efforts,
    }


def _show_suggestions(advice: Advice, profile: str) -> None:
    rules, amount = counted(len(advice.suggestions), "new rule"), dollars(advice.saving_usd)
    if not advice.saving_usd:
        say(f"{rules} would let the profile set the effort.\n")
    else:
        say(f"{rules} could cut about {amount}. That is an estimate.\n")
    rows = [
        [
            suggestion.agent,
            _cell(suggestion, profile),
            count(suggestion.runs),
            dollars(suggestion.cost_usd),
            dollars(suggestion.saving_usd),
        ]
        for suggestion in advice.suggestions
    ]
    say_table(["Agent", "Rule", "Runs", "Cost", "Could cut"], rows, text_columns=2)
    say()
    say_wrapped("A rule sets an agent's model and its effort (how much it thinks), written as model/effort.")
    say()
    reasons = [[suggestion.agent, suggestion.reason] for suggestion in advice.suggestions]
    say_table(["Agent", "Why"], reasons, text_columns=2)
    say_wrapped(f"\n{_CAVEAT}")
    say()


def _show_applied(suggestions: list[Suggestion], applied: Applied) -> None:
    say(f"Added under llm.profiles in {one_line(applied.file)}")
    rows = [[suggestion.agent, *(_cell(suggestion, profile) for profile in PROFILES)] for suggestion in suggestions]
    say_table(["Agent", *PROFILES], rows, text_columns=4)
    say(f"\nTo undo that:\n  {applied.undo}\n")


def _cell(suggestion: Suggestion, profile: str) -> str:
    return f"{suggestion.model}/{suggestion.efforts[profile]}"
