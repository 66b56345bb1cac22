"""Distinguish secrets from the placeholders, names and words that appear in the same places."""

import re

_REFERENCE = re.compile(
    r"""
      \$\{ | \{\{ | \$\( | \#\{ | ^\{.*\}$ | \{[\w.\[\]]*\} | ^<.*> | ^\[.*\]$     # a template's blank
    | ^%\(?\w*\)?[sr]$ | ^%\w+%$ | ^@\w+@$ | ^__\w+__$
    | ^\$(?: [A-Z_][A-Z\d_]* | [a-z_][A-Za-z_]* | \d | env:\w+ )$                  # a variable
    | \.\.\. | … | \*\*\* | [xX]{6} | ^(.)\1*$                                     # a value that was taken out
    """,
    re.VERBOSE,
)
_STAND_IN = re.compile(
    r"(?i)(?<![a-z])your|example|placeholder|change[-_]?(?:me|it)|replace[-_]?(?:me|with)|redacted"
    r"|^(?:test|fake|dummy|mock)[-_][a-z_-]+$"
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}|[_./-]")
_DIGITS = re.compile(r"\d+")
_MOST_IN_WORDS = 0.6  # as a share of a random value's characters
_FEWEST_NUMBERS = 3


def is_placeholder(value: str) -> bool:
    return bool(_REFERENCE.search(value)) or (bool(_STAND_IN.search(value)) and not is_random(value))


def is_random(value: str) -> bool:
    """Return whether a value looks generated. A name like `Sha256WithRsaEncryption` is mostly words."""
    if value.isdigit() or not value.isascii():
        return False
    in_words = sum(map(len, _WORD.findall(value))) / len(value)
    numbers_among_letters = max(len(_DIGITS.findall(part)) for part in re.split(r"[_./ -]", value))
    return numbers_among_letters >= _FEWEST_NUMBERS or (in_words < _MOST_IN_WORDS and not value.islower())
