"""Rewrite the commands that a message suggests, so that they work inside Claude Code."""

import re

SLASH_COMMAND = "/model-guard"

# In every language, a suggested command is in backticks, after a colon, or on an indented line of its own.
_SUGGESTED_COMMAND = r"(?:(?<=`)|(?<=: )|(?<=  ))(?:model-guard (?:audit )?|audit )(?=[a-z])"


def with_slash_commands(text: str) -> str:
    """Return the text with each `model-guard …` and `audit …` written as `/model-guard …`."""
    return re.sub(_SUGGESTED_COMMAND, f"{SLASH_COMMAND} ", text)
