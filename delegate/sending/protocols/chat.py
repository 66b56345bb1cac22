"""Call the Chat Completions API, which most other vendors and local servers support."""

from dataclasses import replace

from openai import APIStatusError, OpenAI, omit
from openai.types.chat import ChatCompletion, ChatCompletionContentPartParam, ChatCompletionMessageParam

from delegate.money.attempt import Failure
from delegate.money.tokens import TokenUsage
from delegate.sending.protocols.openai_sdk import cached_tokens, failed_within, rejection, stated_usd
from delegate.sending.protocols.openai_sdk import connect as connect
from delegate.sending.protocols.outcome import Outcome, not_the_api
from delegate.sending.protocols.request import VendorRequest
from delegate.turns import Media, ThreadMessage

_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")
_WITHOUT_TEXT: dict[str, Failure] = {"stop": "empty", "length": "token_cap", "content_filter": "refusal"}


def send(client: OpenAI, request: VendorRequest) -> Outcome:
    # OpenAI refuses the cap's old name. Other servers may ignore its new one, and so write past the reservation.
    is_openai = request.provider.is_openai
    try:
        completion = client.chat.completions.create(
            model=request.model,
            messages=[_message(turn) for turn in request.turns],
            max_completion_tokens=request.max_output_tokens if is_openai else omit,
            max_tokens=omit if is_openai else request.max_output_tokens,
            reasoning_effort=request.effort or omit,
            service_tier="default" if is_openai else omit,
            timeout=request.seconds_left,
        )
    except APIStatusError as error:
        return rejection(error)
    return not_the_api(completion) if isinstance(completion, str) else _read(completion)


def _message(turn: ThreadMessage) -> ChatCompletionMessageParam:
    if turn.role == "assistant":
        return {"role": "assistant", "content": turn.text}
    if not turn.media:
        return {"role": "user", "content": turn.text}
    return {"role": "user", "content": [*map(_part, turn.media), {"type": "text", "text": turn.text}]}


def _part(media: Media) -> ChatCompletionContentPartParam:
    if media.kind == "image":
        return {"type": "image_url", "image_url": {"url": media.data_url, "detail": "high"}}
    return {"type": "file", "file": {"filename": media.name, "file_data": media.data_url}}


def _read(completion: ChatCompletion) -> Outcome:
    tier = str(completion.service_tier or "")
    stated = stated_usd(completion.usage)
    billed = Outcome(_usage(completion), model=str(completion.model or ""), service_tier=tier, stated_usd=stated)
    if error := getattr(completion, "error", None):
        return failed_within(billed, error)
    try:
        choice = completion.choices[0]
        text = _text(choice.message.content)
    except (TypeError, AttributeError, LookupError):  # the SDK does not validate what it parses
        return replace(billed, failure="malformed")
    reason = str(choice.finish_reason or "stop")
    if text.strip():
        return replace(billed, text=text, is_truncated=reason.lower() not in _FINISHED)
    if error := getattr(choice, "error", None):
        return failed_within(billed, error)
    if choice.message.refusal:
        return replace(billed, failure="refusal", detail=str(choice.message.refusal))
    return replace(billed, failure=_WITHOUT_TEXT.get(reason, "unfinished"), detail=reason)


def _text(content: str | list[dict[str, str]] | None) -> str:
    """Return the answer's text. Some servers answer in parts, which include the reasoning."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part["type"] == "text")


def _usage(completion: ChatCompletion) -> TokenUsage | None:
    usage = completion.usage
    if usage is None:
        return None
    try:
        # Some servers count the reasoning in the total alone.
        output_tokens = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
        read, written = cached_tokens(usage.prompt_tokens_details)
        read = read or getattr(usage, "prompt_cache_hit_tokens", 0) or cached_tokens(usage)[0]  # DeepSeek; Moonshot
        return TokenUsage(usage.prompt_tokens, output_tokens, read, written)
    except (ValueError, TypeError, AttributeError):
        return None
