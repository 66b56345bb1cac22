"""Call OpenAI's Responses API."""

from contextlib import suppress
from dataclasses import replace

from openai import APIConnectionError, APIError, APIStatusError, OpenAI, omit
from openai.types.responses import EasyInputMessageParam, Response, ResponseInputContentParam

from delegate.background import in_background
from delegate.money.attempt import Failure
from delegate.money.tokens import TokenUsage
from delegate.sending.protocols.openai_sdk import cached_tokens, failed_within, rejection, stated_usd
from delegate.sending.protocols.openai_sdk import connect as connect
from delegate.sending.protocols.outcome import Outcome, not_the_api
from delegate.sending.protocols.request import VendorRequest
from delegate.turns import Media, ThreadMessage

_PENDING = ("queued", "in_progress")
_LONGEST_POLL_SECONDS = 5
_INCOMPLETE: dict[str, Failure] = {
    "": "empty",
    "max_output_tokens": "token_cap",
    "content_filter": "refusal",
    "reasoning_deadline_exceeded": "reasoning_deadline",
}


def send(client: OpenAI, request: VendorRequest) -> Outcome:
    first, *others = request.turns
    try:
        response = client.responses.create(
            model=request.model,
            input=[_message(turn) for turn in request.turns] if others or first.media else first.text,
            max_output_tokens=request.max_output_tokens,
            reasoning={"effort": request.effort} if request.effort else omit,
            store=False,
            # A project set to priority would cost more than we have reserved.
            service_tier="default" if request.provider.is_openai else omit,
            background=True if request.runs_in_background else omit,
            timeout=request.seconds_left,
        )
    except APIStatusError as error:
        return rejection(error)
    if isinstance(response, str):
        return not_the_api(response)
    return _collect(client, response.id, request) if response.status in _PENDING else _read(response)


def _message(turn: ThreadMessage) -> EasyInputMessageParam:
    if not turn.media:
        return {"role": turn.role, "content": turn.text}
    return {"role": turn.role, "content": [*map(_part, turn.media), {"type": "input_text", "text": turn.text}]}


def _part(media: Media) -> ResponseInputContentParam:
    if media.kind == "image":  # `auto` may keep an image at its full size, past what we have reserved
        return {"type": "input_image", "image_url": media.data_url, "detail": "high"}
    return {"type": "input_file", "filename": media.name, "file_data": media.data_url}


def _collect(client: OpenAI, response_id: str, request: VendorRequest) -> Outcome:
    """Wait for a call that runs in the background, and cancels it at the deadline or on an interrupt."""
    request.on_queued(response_id)
    polling = in_background(lambda: _poll(client, response_id, request))
    request.wait_for(polling)
    if polling.done() and (outcome := polling.result()):
        return outcome
    with suppress(APIError, ValueError):
        client.responses.cancel(response_id)
    return Outcome(None, "timeout")


def _poll(client: OpenAI, response_id: str, request: VendorRequest) -> Outcome | None:
    """Poll until the call ends. It is already being billed, so a failed poll neither abandons nor resends it."""
    pause = 0.25
    while not request.interrupt.wait(pause) and not request.is_given_up:
        try:
            polled = client.responses.retrieve(response_id, timeout=request.seconds_left)
            if isinstance(polled, Response) and polled.status not in (*_PENDING, None):
                return _read(polled)
        except APIStatusError as error:
            rejected = rejection(error)
            if rejected.failure not in ("server", "rate_limit"):
                return Outcome(None, "server", rejected.detail)
        except (APIConnectionError, ValueError):
            pass
        pause = max(0.1, min(2 * pause, _LONGEST_POLL_SECONDS, request.seconds_left / 2))
    return None


def _read(response: Response) -> Outcome:
    tier, stated = str(response.service_tier or ""), stated_usd(response.usage)
    billed = Outcome(_usage(response), model=str(response.model or ""), service_tier=tier, stated_usd=stated)
    if response.error:
        return failed_within(billed, response.error)
    try:
        # `output_text` would also join in the model's running commentary.
        messages = [item for item in response.output if item.type == "message" and item.phase != "commentary"]
        parts = [part for message in messages for part in message.content]
        text = "".join(part.text for part in parts if part.type == "output_text")
        refusal = " ".join(part.refusal for part in parts if part.type == "refusal")
    except (TypeError, AttributeError):  # the SDK does not validate what it parses
        return replace(billed, failure="malformed")
    if text.strip():
        return replace(billed, text=text, is_truncated=response.status == "incomplete")
    if refusal:
        return replace(billed, failure="refusal", detail=refusal)
    if response.status == "cancelled":
        return replace(billed, failure="unfinished", detail="cancelled")
    reason = str(response.incomplete_details.reason or "") if response.incomplete_details else ""
    return replace(billed, failure=_INCOMPLETE.get(reason, "unfinished"), detail=reason)


def _usage(response: Response) -> TokenUsage | None:
    usage = response.usage
    if usage is None:
        return None
    try:
        return TokenUsage(usage.input_tokens, usage.output_tokens, *cached_tokens(usage.input_tokens_details))
    except (ValueError, AttributeError):
        return None
