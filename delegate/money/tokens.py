"""Define the token counts that a provider bills for one attempt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TokenUsage:
    input_tokens: int = 0  # including the cached ones
    output_tokens: int = 0  # including reasoning
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __post_init__(self) -> None:
        if not all(isinstance(count, int) and 0 <= count < 10**12 for count in vars(self).values()):
            raise ValueError("a token count is not a count")


NOT_BILLED = TokenUsage()
