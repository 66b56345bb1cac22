"""What `model-guard suggest` found, for people and for programs."""

from typing import Any, NamedTuple

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.review import Advice
from audit.analysis.next_steps import Setting
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.views.columns import count, counted, dollars
from resolver.profiles import PROFILES

_CAVEAT = (
    "Savings are estimates at list price. This advice knows nothing of the quality of the answers, "
    "so watch an agent's work after a change."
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
        "limits": {"run_usd": limit.usd} if limit else {},
        "would_have_stopped": limit.would_have_stopped if limit else None,
        "skipped": [skipped._asdict() for skipped in advice.skipped],
        "applied": applied._asdict() if applied else None,
        "note": _CAVEAT,
    }


def show(advice: Advice, setting: Setting, applied: Applied | None) -> None:
    if advice.suggestions:
        _show_suggestions(advice, setting.policy["profile"])
    else:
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


def _show_suggestions(advice: Advice, profile: str) -> None:
    rules = counted(len(advice.suggestions), "new rule")
    if advice.saving_usd:
        say(f"{rules} would have saved about {dollars(advice.saving_usd)}.\n")
    else:
        say(f"{rules} would let the profile set the effort.\n")
    rows = [
        [
            suggestion.agent,
            _cell(suggestion, profile),
            suggestion.basis,
            count(suggestion.runs),
            dollars(suggestion.cost_usd),
            dollars(suggestion.saving_usd),
        ]
        for suggestion in advice.suggestions
    ]
    say_table(["Agent", "Rule", "Basis", "Runs", "Cost", "Saving"], rows, text_columns=3)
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
