"""The retry table. The SDKs' own retries are off, so these are the only requests that follow a first."""

from collections.abc import Collection
from dataclasses import dataclass

from delegate import messages
from delegate.language import Message
from delegate.sending.protocols.outcome import Failure

FREE_TIER_MODEL = "gemini-3.1-flash-lite"
EXPLANATIONS = {
    Failure.KEY_REFUSED: messages.KEY_REFUSED,
    Failure.FORBIDDEN: messages.FORBIDDEN,
    Failure.RATE_LIMIT: messages.RATE_LIMIT,
    Failure.QUOTA: messages.QUOTA,
    Failure.FREE_TIER: messages.FREE_TIER,
    Failure.NOT_FOUND: messages.NOT_FOUND,
    Failure.BAD_REQUEST: messages.BAD_REQUEST,
    Failure.SERVER: messages.SERVER,
    Failure.TIMEOUT: messages.TIMEOUT,
    Failure.NO_CONNECTION: messages.NO_CONNECTION,
    Failure.MALFORMED: messages.MALFORMED,
    Failure.EMPTY: messages.EMPTY,
    Failure.REFUSAL: messages.REFUSAL,
    Failure.RESIDENCY: messages.RESIDENCY,
    Failure.TOO_LARGE: messages.TOO_LARGE,
    Failure.INTERRUPTED: messages.INTERRUPTED,
    Failure.REASONING_DEADLINE: messages.REASONING_DEADLINE,
    Failure.UNFINISHED: messages.UNFINISHED,
    Failure.TOKEN_CAP: messages.TOKEN_CAP,
}


@dataclass(frozen=True)
class Retry:
    model: str
    notice: Message
    wait_seconds: float = 0


def retry_after(
    failure: Failure, earlier: Collection[Failure], model: str, *, successor: str, wait_seconds: float
) -> Retry | None:
    """None means stop. Each remedy is tried once, and none leaves the vendor."""
    if failure in earlier:
        return None
    return {
        Failure.RATE_LIMIT: Retry(model, messages.AFTER_RATE_LIMIT, wait_seconds),
        Failure.EMPTY: Retry(model, messages.AFTER_EMPTY),
        Failure.FREE_TIER: Retry(FREE_TIER_MODEL, messages.AFTER_FREE_TIER),
        Failure.NOT_FOUND: Retry(successor, messages.AFTER_NOT_FOUND) if successor else None,
    }.get(failure)
