"""OpenAI, through the Responses API."""

import time
from contextlib import suppress
from dataclasses import replace

from openai import APIConnectionError, APIError, APIStatusError, DefaultHttpxClient, OpenAI, omit
from openai.types.responses import Response

from delegate.providers.outcome import NOT_BILLED, Failure, Outcome, Request, Usage, failure_for_status, not_the_api

_BILLING_CODES = ("insufficient_quota", "credit_balance_exhausted", "billing_", "spend_limit", "usage_limit")
_FAILED_CODES = {"rate_limit_exceeded": Failure.RATE_LIMIT, "invalid_prompt": Failure.BAD_REQUEST}
_PENDING = ("queued", "in_progress")
_LONGEST_POLL_SECONDS = 5


def connect(request: Request) -> OpenAI:
    http_client = DefaultHttpxClient(follow_redirects=False)
    return OpenAI(api_key=request.key, base_url=request.url, max_retries=0, http_client=http_client)


def send(client: OpenAI, request: Request) -> Outcome:
    try:
        response = client.responses.create(
            model=request.model,
            input=request.packet,
            max_output_tokens=request.max_output_tokens,
            store=False,
            service_tier="default",  # a project set to priority would cost more than we have reserved
            background=True if "-pro" in request.model else omit,  # these think for longer than a connection lasts
            timeout=request.seconds_left,
        )
    except APIStatusError as error:
        return Outcome(NOT_BILLED, _classify(error), _describe(error))
    if isinstance(response, str):
        return not_the_api(response)
    return _collect(client, response.id, request) if response.status in _PENDING else _read(response)


def _collect(client: OpenAI, response_id: str, request: Request) -> Outcome:
    """The call is being paid for, so a failed poll is no reason to give it up, or to send it again."""
    request.on_queued(response_id)
    pause = 0.25
    while time.monotonic() + pause < request.deadline:
        time.sleep(pause)
        try:
            polled = client.responses.retrieve(response_id, timeout=request.seconds_left)
            if isinstance(polled, Response) and polled.status not in (*_PENDING, None):
                return _read(polled)
        except APIStatusError as error:
            if _classify(error) not in (Failure.SERVER, Failure.RATE_LIMIT):
                return Outcome(None, Failure.SERVER, _describe(error))
        except (APIConnectionError, ValueError):
            pass
        pause = max(0.1, min(2 * pause, _LONGEST_POLL_SECONDS, request.seconds_left / 2))
    with suppress(APIError, ValueError):
        client.responses.cancel(response_id)
    return Outcome(None, Failure.TIMEOUT)


def _read(response: Response) -> Outcome:
    billed = Outcome(_usage(response), model=str(response.model or ""), service_tier=str(response.service_tier or ""))
    if response.error:
        failure = _FAILED_CODES.get(response.error.code, Failure.SERVER)
        failure = Failure.QUOTA if _is_billing(response.error.code) else failure
        return replace(billed, usage=billed.usage or NOT_BILLED, failure=failure, detail=str(response.error.message))
    try:
        # `output_text` would also join in the model's running commentary.
        messages = [item for item in response.output if item.type == "message" and item.phase != "commentary"]
        parts = [part for message in messages for part in message.content]
        text = "".join(part.text for part in parts if part.type == "output_text")
        refusal = " ".join(part.refusal for part in parts if part.type == "refusal")
    except (TypeError, AttributeError):  # the SDK does not validate what it parses
        return replace(billed, failure=Failure.MALFORMED, detail="no output")
    reason = response.incomplete_details.reason if response.incomplete_details else None
    if text.strip():
        return replace(billed, text=text, is_truncated=response.status == "incomplete")
    if refusal or reason == "content_filter":
        return replace(billed, failure=Failure.REFUSAL, detail=refusal or "content_filter")
    if response.status == "cancelled":
        return replace(billed, failure=Failure.SERVER, detail="cancelled")
    return replace(billed, failure=Failure.TOKEN_CAP if reason == "max_output_tokens" else Failure.EMPTY)


def _usage(response: Response) -> Usage | None:
    try:
        usage = response.usage
        if usage is None:
            return None
        cached = (getattr(usage.input_tokens_details, f"{name}_tokens", 0) or 0 for name in ("cached", "cache_write"))
        return Usage(usage.input_tokens, usage.output_tokens, *cached)  # output_tokens already has the reasoning
    except (ValueError, AttributeError):
        return None


def _classify(error: APIStatusError) -> Failure:
    if _is_billing(f"{error.type} {error.code}"):
        return Failure.QUOTA
    return Failure.FORBIDDEN if error.status_code == 403 else failure_for_status(error.status_code)


def _is_billing(code: object) -> bool:
    return any(sign in str(code) for sign in _BILLING_CODES)


def _describe(error: APIStatusError) -> str:
    return f"HTTP {error.status_code} {error.body.get('message', '') if isinstance(error.body, dict) else ''}"
