"""Find a conversation's first request without reading its whole transcript."""

from collections.abc import Iterable
from contextlib import suppress

from claude_code.billing import SHAPE_ERRORS, Tokens
from claude_code.transcript_rows import decode_row
from common.files import reading
from common.lines import lines


def first_request(transcripts: Iterable[str]) -> Tokens | None:
    """Return the tokens of the first billed request in these transcripts."""
    for path in transcripts:
        with suppress(OSError), reading(path) as file:
            for line in lines(file):
                with suppress(*SHAPE_ERRORS):
                    message = decode_row(line).message
                    if message and message.usage and (tokens := message.usage.tokens()).prompt:
                        return tokens
    return None
