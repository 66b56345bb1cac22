"""Create the `openai` client and classify its errors, for both the Responses API and Chat Completions."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation

from openai import APIStatusError, BaseModel, DefaultHttpxClient, OpenAI

from delegate.money.attempt import Failure
from delegate.money.tokens import NOT_BILLED
from delegate.sending.protocols.outcome import Outcome, failure_for_status
from delegate.sending.protocols.request import VendorRequest

# Parts of an error's type or code. The first that is found decides.
_SIGNS: dict[Failure, tuple[str, ...]] = {
    "quota": ("insufficient_quota", "credit_balance_exhausted", "billing_", "spend_limit", "usage_limit"),
    "refusal": ("_policy", "content_filter"),
    "residency": ("data_residency",),
    "reasoning_deadline": ("reasoning_deadline",),
    "too_large": ("context_length", "too_large"),
    "bad_request": ("invalid_prompt", "image"),
    "rate_limit": ("rate_limit",),
}


def connect(request: VendorRequest) -> OpenAI:
    http_client = DefaultHttpxClient(follow_redirects=False)
    return OpenAI(api_key=request.key, base_url=request.provider.url, max_retries=0, http_client=http_client)


def rejection(error: APIStatusError) -> Outcome:
    failure, words = read_error(error.body)
    return Outcome(NOT_BILLED, failure or failure_for_status(error.status_code), f"HTTP {error.status_code} {words}")


def failed_within(billed: Outcome, error: object) -> Outcome:
    """Return the outcome for an error inside an HTTP 200 reply.

    A gateway puts the upstream status in the error's code.
    """
    failure, words = read_error(error)
    code = str(_fields(error).get("code") or "")
    failure = failure or (failure_for_status(int(code)) if code.isdecimal() and len(code) == 3 else "server")
    return replace(billed, usage=billed.usage or NOT_BILLED, failure=failure, detail=words or code)


def read_error(error: object) -> tuple[Failure | None, str]:
    """Return an error's kind, if it can be recognized, and its message."""
    fields = _fields(error)
    words = str(fields.get("message") or fields.get("detail") or "")
    if words.lower().startswith("request too large"):  # coded as a rate limit, though no wait can help
        return "too_large", words
    code = f"{fields.get('type')} {fields.get('code')}"
    return next((failure for failure, signs in _SIGNS.items() if any(sign in code for sign in signs)), None), words


def stated_usd(usage: object) -> Decimal | None:
    """Return a gateway's `usage.cost`, which some give as parts with a total."""
    cost = getattr(usage, "cost", None)
    with suppress(InvalidOperation):
        usd = Decimal(str(cost.get("total_cost") if isinstance(cost, dict) else cost))
        return usd if 0 <= usd < 10**6 else None
    return None


def cached_tokens(details: object) -> tuple[int, int]:
    """Return how many of the input tokens were read from the cache, and how many written to it."""
    return getattr(details, "cached_tokens", 0) or 0, getattr(details, "cache_write_tokens", 0) or 0


def _fields(error: object) -> dict[str, object]:
    """Return an error's fields. Some servers send plain text, and a proxy's web page is not worth quoting."""
    if isinstance(error, str):
        return {} if error.lstrip().startswith("<") else {"message": error}
    return dict(error) if isinstance(error, dict | BaseModel) else {}
