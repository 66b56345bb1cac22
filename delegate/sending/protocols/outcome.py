"""What came of a request, in terms that belong to no SDK."""

from dataclasses import dataclass
from enum import StrEnum

from delegate.money.tokens import NOT_BILLED, Usage


class Failure(StrEnum):
    KEY_REFUSED = "key_refused"
    FORBIDDEN = "forbidden"
    RESIDENCY = "residency"
    RATE_LIMIT = "rate_limit"
    QUOTA = "quota"
    FREE_TIER = "free_tier"
    NOT_FOUND = "not_found"
    BAD_REQUEST = "bad_request"
    TOO_LARGE = "too_large"
    SERVER = "server"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"
    NO_CONNECTION = "no_connection"
    MALFORMED = "malformed"
    EMPTY = "empty"
    REFUSAL = "refusal"
    TOKEN_CAP = "token_cap"
    REASONING_DEADLINE = "reasoning_deadline"
    UNFINISHED = "unfinished"


_STATUS_FAILURES = {
    401: Failure.KEY_REFUSED,
    402: Failure.QUOTA,
    403: Failure.FORBIDDEN,
    404: Failure.NOT_FOUND,
    408: Failure.SERVER,
    413: Failure.TOO_LARGE,
    429: Failure.RATE_LIMIT,
}


@dataclass(frozen=True)
class Outcome:
    usage: Usage | None  # None where the cost is unknown
    failure: Failure | None = None
    detail: str = ""  # the vendor's own words, which may quote a key or the mission
    text: str = ""
    is_truncated: bool = False
    model: str = ""
    service_tier: str = ""

    @property
    def counted_usage(self) -> Usage | None:
        """An answer takes tokens, so zeros beside one come from a server that does not count."""
        return None if self.text and self.usage == NOT_BILLED else self.usage


def failure_for_status(status: int) -> Failure:
    if 400 <= status < 500:
        return _STATUS_FAILURES.get(status, Failure.BAD_REQUEST)
    return Failure.MALFORMED if status < 400 else Failure.SERVER


def not_the_api(body: str) -> Outcome:
    """A web page comes from a proxy, before any billing. Broken JSON may be what is left of a paid answer."""
    if body.lstrip().startswith("<"):
        return Outcome(NOT_BILLED, Failure.MALFORMED, "HTML")
    return Outcome(None, Failure.MALFORMED)
