"""What a conversation has cost so far.

A step's usage comes at once, but lacks fast mode, the advisor and the like. The transcripts have all that `audit
report` will count, but are written a moment late. So a tally takes the transcripts' figure whenever they are complete.
"""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from audit.pricing.price_list import Picodollars
from audit.usage import runs_in
from claude_code.billing import Request, Tokens, fuller
from claude_code.transcripts import Transcript, read_transcript
from common.jsonl import timestamp
from hooks.server.limits.spending import Tally
from hooks.server.messages import Usage


class Reading(NamedTuple):
    """Some of a conversation's requests."""

    requests: int = 0
    cost: Picodollars = 0
    last_at: int = 0  # in milliseconds since the epoch
    earlier_cost: Picodollars = 0  # before today


def with_step(tally: Tally, step: Reading) -> Tally:
    """A step that was counted before, or that was found in a transcript, changes nothing."""
    if step.last_at <= tally.counted_until:
        return tally
    return replace(tally, requests=tally.requests + 1, cost=tally.cost + step.cost, counted_until=step.last_at)


def with_transcripts(tally: Tally, saved: Reading, step: Reading | None = None) -> Tally:
    """`step` is the one that has just ended, which `saved` may lack. A transcript that lacks more lowers nothing."""
    if step and step.last_at > saved.last_at:
        saved = Reading(saved.requests + 1, saved.cost + step.cost, step.last_at, saved.earlier_cost)
    is_complete = saved.requests >= tally.requests
    return replace(
        tally,
        requests=max(tally.requests, saved.requests),
        cost=saved.cost if is_complete else max(tally.cost, saved.cost),
        counted_until=max(tally.counted_until, saved.last_at),
        earlier_cost=max(tally.earlier_cost, saved.earlier_cost),
    )


def after(tally: Tally, last: Request) -> Tally:
    """With the model and the context of its last request."""
    return replace(tally, model=last.model, context=sum(last.tokens) - last.tokens.output)


def step_request(usage: Usage) -> Request:
    hour = usage.ephemeral_1h_input_tokens
    five_minutes = max(usage.cache_creation_input_tokens - hour, 0)
    tokens = Tokens(usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens, five_minutes, hour)
    return Request("", timestamp(), usage.model, "", tokens)


def milliseconds(request: Request) -> int:
    try:
        return round(datetime.fromisoformat(request.time).timestamp() * 1000)
    except (ValueError, OverflowError):
        return 0


class Meter:
    """Reads each of a conversation's transcripts on from where it last stopped."""

    def __init__(self) -> None:
        self._transcripts: dict[str, Transcript] = {}

    def requests(self, paths: Iterable[str]) -> Sequence[Request]:
        """Each once, though `/clear` may leave it in two transcripts."""
        self._transcripts = {path: self._read(path) for path in paths if os.path.isfile(path)}
        found: dict[tuple[str, str], Request] = {}
        for transcript in self._transcripts.values():
            for request in _own_requests(transcript):
                key = request.id, request.serial
                found[key] = fuller(found[key], request) if key in found else request
        return list(found.values())

    def _read(self, path: str) -> Transcript:
        earlier, size = self._transcripts.get(path), os.path.getsize(path)
        if not earlier or earlier.end > size:
            return read_transcript(path)
        return earlier if earlier.end == size else read_transcript(path, earlier=earlier)


def _own_requests(transcript: Transcript) -> list[Request]:
    """A forked session's transcript begins with copies of its original's."""
    run = next(runs_in(transcript), None)
    return [request for request in run.requests if request.time >= run.started] if run else []
