"""What goes to a vendor's module and what comes back, in terms that belong to no SDK."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from time import monotonic


class Failure(StrEnum):
    KEY_REFUSED = "key_refused"
    FORBIDDEN = "forbidden"
    RATE_LIMIT = "rate_limit"
    QUOTA = "quota"
    FREE_TIER = "free_tier"
    NOT_FOUND = "not_found"
    BAD_REQUEST = "bad_request"
    SERVER = "server"
    TIMEOUT = "timeout"
    NO_CONNECTION = "no_connection"
    MALFORMED = "malformed"
    EMPTY = "empty"
    REFUSAL = "refusal"
    TOKEN_CAP = "token_cap"


@dataclass(frozen=True)
class Request:
    model: str
    packet: str = field(repr=False)
    key: str = field(repr=False)
    url: str
    max_output_tokens: int
    deadline: float  # on the monotonic clock
    on_queued: Callable[[str], None]  # gets the vendor's ID for a call that runs in the background

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - monotonic(), 0.001)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0  # including the cached ones
    output_tokens: int = 0  # including reasoning
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __post_init__(self) -> None:
        if not all(isinstance(count, int) and 0 <= count < 10**12 for count in vars(self).values()):
            raise ValueError("a token count is not a count")


NOT_BILLED = Usage()


@dataclass(frozen=True)
class Outcome:
    usage: Usage | None  # None where the cost is unknown
    failure: Failure | None = None
    detail: str = ""  # the vendor's own words, which may quote a key or the mission
    text: str = ""
    is_truncated: bool = False
    model: str = ""
    service_tier: str = ""


def failure_for_status(status: int) -> Failure:
    known = {401: Failure.KEY_REFUSED, 402: Failure.QUOTA, 404: Failure.NOT_FOUND, 429: Failure.RATE_LIMIT}
    if 400 <= status < 500 and status != 408:
        return known.get(status, Failure.BAD_REQUEST)
    return Failure.MALFORMED if status < 400 else Failure.SERVER


def not_the_api(body: str) -> Outcome:
    """A web page comes from a proxy, before any billing. Broken JSON may be what is left of a paid answer."""
    is_page = body.lstrip().startswith("<")
    return Outcome(NOT_BILLED if is_page else None, Failure.MALFORMED, "HTML" if is_page else "broken JSON")
