"""The retry table. The SDKs' own retries are off, so these are the only requests that follow a first."""

from collections.abc import Collection
from dataclasses import dataclass

from delegate import messages
from delegate.language import Message
from delegate.money.attempt import Failure

FREE_TIER_MODEL = "gemini-3.1-flash-lite"
EXPLANATIONS: dict[Failure, Message] = {
    "key_refused": messages.KEY_REFUSED,
    "forbidden": messages.FORBIDDEN,
    "rate_limit": messages.RATE_LIMIT,
    "quota": messages.QUOTA,
    "free_tier": messages.FREE_TIER,
    "not_found": messages.NOT_FOUND,
    "bad_request": messages.BAD_REQUEST,
    "server": messages.SERVER,
    "timeout": messages.TIMEOUT,
    "no_connection": messages.NO_CONNECTION,
    "malformed": messages.MALFORMED,
    "empty": messages.EMPTY,
    "refusal": messages.REFUSAL,
    "residency": messages.RESIDENCY,
    "too_large": messages.TOO_LARGE,
    "interrupted": messages.INTERRUPTED,
    "reasoning_deadline": messages.REASONING_DEADLINE,
    "unfinished": messages.UNFINISHED,
    "token_cap": messages.TOKEN_CAP,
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
    remedies: dict[Failure, Retry | None] = {
        "rate_limit": Retry(model, messages.AFTER_RATE_LIMIT, wait_seconds),
        "empty": Retry(model, messages.AFTER_EMPTY),
        "free_tier": Retry(FREE_TIER_MODEL, messages.AFTER_FREE_TIER),
        "not_found": Retry(successor, messages.AFTER_NOT_FOUND) if successor else None,
    }
    return remedies.get(failure)
