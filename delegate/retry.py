"""The retry table. The SDKs' own retries are off, so these are the only requests that follow a first."""

from collections.abc import Collection
from dataclasses import dataclass

from delegate.providers.outcome import Failure

FREE_TIER_MODEL = "gemini-3.1-flash-lite"


@dataclass(frozen=True)
class Retry:
    model: str
    wait_seconds: float = 0


def retry_after(
    failure: Failure, earlier: Collection[Failure], model: str, *, successor: str, wait_seconds: float
) -> Retry | None:
    """None means stop. Each remedy is tried once, and none leaves the vendor."""
    if failure in earlier:
        return None
    return {
        Failure.RATE_LIMIT: Retry(model, wait_seconds),
        Failure.EMPTY: Retry(model),
        Failure.FREE_TIER: Retry(FREE_TIER_MODEL),
        Failure.NOT_FOUND: Retry(successor) if successor else None,
    }.get(failure)
