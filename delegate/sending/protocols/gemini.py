"""Call Google's API through `generate_content`. The newer Interactions API retries and stores by default."""

import re
from dataclasses import replace
from math import ceil

from google.genai import Client, errors, types

from delegate.money.attempt import Failure
from delegate.money.tokens import NOT_BILLED, TokenUsage
from delegate.sending.protocols.outcome import Outcome, failure_for_status
from delegate.sending.protocols.request import VendorRequest
from delegate.turns import ThreadMessage

_CUT_SHORT = ("MAX_TOKENS", "CONTINUATION")
_FINISHED = ("", "STOP", "FINISH_REASON_UNSPECIFIED")
_BLOCKED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR", "PUP_")
_SHORTEST_DEADLINE_SECONDS = 10  # the API refuses less; we still stop waiting on time


def connect(request: VendorRequest) -> Client:
    options = types.HttpOptions(
        base_url=request.provider.url,
        api_version="v1beta",  # preview models have been missing from v1
        timeout=ceil(max(request.seconds_left, _SHORTEST_DEADLINE_SECONDS) * 1000),
        client_args={"follow_redirects": False},  # a redirect would carry the key's header along
    )
    return Client(vertexai=False, api_key=request.key, http_options=options)


def send(client: Client, request: VendorRequest) -> Outcome:
    effort = request.effort
    contents: list[types.ContentUnionDict] = [_content(turn) for turn in request.turns]
    config = types.GenerateContentConfig(
        max_output_tokens=request.max_output_tokens,
        thinking_config=types.ThinkingConfig(thinking_level=types.ThinkingLevel(effort.upper())) if effort else None,
        automatic_continuation=False,  # else the SDK sends more paid requests by itself
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    try:
        return _read(client.models.generate_content(model=request.model, contents=contents, config=config))
    except errors.APIError as error:
        message = error.message if error.message and not error.message.lstrip().startswith("<") else ""
        return Outcome(NOT_BILLED, _classify(error, request.model), f"HTTP {error.code} {message}")


def _content(turn: ThreadMessage) -> types.Content:
    media = (types.Part.from_bytes(data=media.data, mime_type=media.media_type) for media in turn.media)
    return types.Content(role="user" if turn.role == "user" else "model", parts=[*media, types.Part(text=turn.text)])


def _read(response: types.GenerateContentResponse) -> Outcome:
    billed = Outcome(_usage(response.usage_metadata), model=response.model_version or "")
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return replace(billed, failure="refusal", detail=response.prompt_feedback.block_reason.value)
    candidate = response.candidates[0] if response.candidates else types.Candidate()
    reason = candidate.finish_reason.value if candidate.finish_reason else ""
    parts = (candidate.content and candidate.content.parts) or []
    text = "".join(part.text for part in parts if part.text and not part.thought)
    if text.strip():
        return replace(billed, text=text, is_truncated=reason not in _FINISHED)
    if reason in _FINISHED:
        return replace(billed, failure="empty" if response.candidates or billed.usage else "malformed")
    if any(sign in reason for sign in _BLOCKED):
        return replace(billed, failure="refusal", detail=reason)
    return replace(billed, failure="token_cap" if reason in _CUT_SHORT else "unfinished", detail=reason)


def _usage(counts: types.GenerateContentResponseUsageMetadata | None) -> TokenUsage | None:
    if counts is None or counts.prompt_token_count is None:
        return None
    # Thinking is billed as output, but counted apart from it.
    output_tokens = (counts.candidates_token_count or 0) + (counts.thoughts_token_count or 0)
    return TokenUsage(counts.prompt_token_count, output_tokens, counts.cached_content_token_count or 0)


def _classify(error: errors.APIError, model: str) -> Failure:
    body = str(error.details)
    if error.code == 403 or "API_KEY_INVALID" in body:  # a bad key is a 400
        return "key_refused"
    if "exceeds the maximum number of tokens" in body:
        return "too_large"
    if error.code != 429:
        return failure_for_status(error.code)
    # `retryDelay` is a few seconds even where the limit is zero, so only the quota's name tells whether to wait.
    quotas = re.findall(r"'quotaId': '([^']*)'", body)
    if "spending cap" in body:
        return "quota"
    if "-pro" in model and re.search(r"-FreeTier|_free_tier_|limit: 0\b", body):  # the details may be missing
        return "free_tier"
    return "quota" if any("PerDay" in quota for quota in quotas) else "rate_limit"
