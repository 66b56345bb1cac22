"""Define the errors that the user can fix, and the messages that they share."""

from __future__ import annotations

from collections.abc import Iterable

from common.i18n import N_, Translatable

TYPO_LIKENESS = 0.8  # for `nearest`, where a word may well be something other than a typo

# The values of `unknown`'s `kind`, and the usual texts of an OSError.
_TRANSLATED = (
    *(N_("agent"), N_("effort"), N_("ending"), N_("key"), N_("language"), N_("limit"), N_("model")),
    *(N_("profile"), N_("protocol"), N_("setting"), N_("trial"), N_("value"), N_("vendor")),
    N_("No such file or directory"),
    N_("Permission denied"),
    N_("Operation not permitted"),
    N_("Is a directory"),
    N_("Not a directory"),
    N_("Not a regular file"),
    N_("File exists"),
    N_("No space left on device"),
    N_("Disk quota exceeded"),
    N_("File too large"),
    N_("Read-only file system"),
    N_("Too many levels of symbolic links"),
    N_("A log must not be a symlink"),
    N_("File name too long"),
    N_("Too many open files"),
    N_("Input/output error"),
    N_("The file is open in another program, such as Excel"),
)


class UserError(Exception):
    """An error that is shown without a traceback, so its message names the cause and the next step."""

    exit_code = 1


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.strip().lower()[:100], spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else ""


def unknown(kind: str, word: str, choices: Iterable[str]) -> Translatable:
    """Return a message such as: unknown model 'sonet'. Did you mean 'sonnet'?"""
    choices = list(choices)
    values = {"kind": _translatable(kind), "word": word[:60]}
    if guess := nearest(word, choices):
        return Translatable("unknown {kind} {word!r}. Did you mean {guess!r}?", guess=guess, **values)
    return Translatable("unknown {kind} {word!r}. Use one of: {choices}.", choices=", ".join(choices), **values)


def located(place: str, message: str) -> Translatable:
    """Return the message prefixed with the file, line or key that it is about."""
    return Translatable("{place}: {message}", place=place, message=message)


def system_reason(error: OSError) -> str:
    """Return the operating system's reason for an error, as a `Translatable` if it is a common one."""
    if isinstance(error, TimeoutError) and not error.errno:  # raised by a file lock
        return Translatable("in use by another process")
    return _translatable(error.strerror or str(error))


def _translatable(text: str) -> str:
    return Translatable(text) if text in _TRANSLATED else text
