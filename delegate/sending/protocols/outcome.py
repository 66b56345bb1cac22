"""Describe the outcome of a request, independently of any SDK."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from delegate.money.attempt import Failure
from delegate.money.tokens import NOT_BILLED, TokenUsage
from delegate.turns import ThreadMessage

_WINDOWS = [2**power for power in range(11, 18)]
_STATUS_FAILURES: dict[int, Failure] = {
    401: "key_refused",
    402: "quota",
    403: "forbidden",
    404: "not_found",
    408: "server",
    413: "too_large",
    429: "rate_limit",
}


@dataclass(frozen=True)
class Outcome:
    usage: TokenUsage | None  # None where the cost is unknown
    failure: Failure | None = None
    detail: str = ""  # the vendor's own words, which may quote a key or the mission
    text: str = ""
    is_truncated: bool = False
    model: str = ""
    service_tier: str = ""
    stated_usd: Decimal | None = None  # the cost, where the provider says it

    @property
    def counted_usage(self) -> TokenUsage | None:
        """Return the usage, or None if an answer came with zero counts, which means that the server does not count."""
        return None if self.text and self.usage == NOT_BILLED else self.usage


def was_read_in_part(turns: Sequence[ThreadMessage], input_tokens: int) -> bool:
    """Return whether the token count shows that a local server dropped input that did not fit its context."""
    size = sum(len(" ".join(turn.text.split()).encode()) for turn in turns)
    fills_a_window = any(0 <= window - input_tokens <= 2 for window in _WINDOWS)
    most_bytes_a_token = 5 if fills_a_window else 12  # code and prose take about 4
    return input_tokens > 0 and size > max(most_bytes_a_token * input_tokens, _WINDOWS[0])


def failure_for_status(status: int) -> Failure:
    if 400 <= status < 500:
        return _STATUS_FAILURES.get(status, "bad_request")
    return "malformed" if status < 400 else "server"


def not_the_api(body: str) -> Outcome:
    """Return the outcome for a reply that is not API JSON.

    A proxy's page is free, but broken JSON may have been billed.
    """
    if body.lstrip().startswith("<"):
        return Outcome(NOT_BILLED, "malformed", "HTML")
    return Outcome(None, "malformed")
