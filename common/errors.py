"""Faults that the user can mend, and the words for them."""

from __future__ import annotations

from collections.abc import Iterable

TYPO_LIKENESS = 0.8  # for `nearest`, where a word may well be something else than a typo


class UserError(Exception):
    """Shown without a traceback, so the message names the cause and the next step."""

    exit_code = 1


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.strip().lower()[:100], spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else ""


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    """For example: unknown model 'sonet'. Did you mean 'sonnet'?"""
    choices = list(choices)
    guess = nearest(word, choices)
    next_step = f"Did you mean {guess!r}?" if guess else f"Use one of: {', '.join(choices)}."
    return f"unknown {kind} {word[:60]!r}. {next_step}"
