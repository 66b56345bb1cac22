"""What the Responses API and Chat Completions share: the `openai` client, and its errors."""

from openai import APIStatusError, DefaultHttpxClient, OpenAI

from delegate.money.tokens import NOT_BILLED
from delegate.sending.protocols.outcome import Failure, Outcome, failure_for_status
from delegate.sending.protocols.parcel import Parcel

# Parts of an error's type or code. The first that is found decides.
_SIGNS = {
    Failure.QUOTA: ("insufficient_quota", "credit_balance_exhausted", "billing_", "spend_limit", "usage_limit"),
    Failure.REFUSAL: ("_policy", "content_filter"),
    Failure.RESIDENCY: ("data_residency",),
    Failure.REASONING_DEADLINE: ("reasoning_deadline",),
    Failure.TOO_LARGE: ("context_length", "too_large"),
    Failure.BAD_REQUEST: ("invalid_prompt", "image"),
    Failure.RATE_LIMIT: ("rate_limit",),
}


def connect(parcel: Parcel) -> OpenAI:
    http_client = DefaultHttpxClient(follow_redirects=False)
    return OpenAI(api_key=parcel.key, base_url=parcel.provider.url, max_retries=0, http_client=http_client)


def failure_for_error(code: str, message: str) -> Failure | None:
    """What an error says of itself, whether it came with an HTTP status or inside a reply."""
    if message.lower().startswith("request too large"):  # coded as a rate limit, though no wait can help
        return Failure.TOO_LARGE
    return next((failure for failure, signs in _SIGNS.items() if any(sign in code for sign in signs)), None)


def rejection(error: APIStatusError) -> Outcome:
    body = error.body if isinstance(error.body, dict) else {}
    message = str(body.get("message") or body.get("detail") or "")
    failure = failure_for_error(f"{error.type} {error.code}", message) or failure_for_status(error.status_code)
    return Outcome(NOT_BILLED, failure, f"HTTP {error.status_code} {message}")


def cached_tokens(details: object) -> tuple[int, int]:
    """How many of the input tokens were read from the cache, and how many written to it."""
    return getattr(details, "cached_tokens", 0) or 0, getattr(details, "cache_write_tokens", 0) or 0
