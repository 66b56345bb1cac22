"""The one record of what ran, without prices or policy. Light enough for hooks."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import partial
from itertools import compress
from operator import itemgetter, sub

from claude_code.billing import Request, Tokens
from claude_code.names import DEFAULT_AGENT
from claude_code.transcripts import MAIN, Origin, Transcript
from common.named_tuple import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Literal

    Kind = Literal["agent", "main", "helper"]  # a helper is the client's own, such as compaction
else:
    Kind = str  # the store looks it up

__all__ = [
    "Request",
    "Run",
    "Subtotal",
    "Terms",
    "Tokens",
    "is_helper",
    "runs_in",
    "subtotals",
    "subtotals_of",
    "summed",
]

LONG_PROMPTS = (100_000, 200_000, 272_000)  # the sizes above which a Claude, Gemini or GPT model charges more

_QUARTERS = ("15", "30", "45")

_length_class = partial(bisect_left, LONG_PROMPTS)


class Run(NamedTuple):
    """One agent across its resumes, or one session's main conversation."""

    kind: Kind
    key: str  # the agent's ID, or else the session's
    session_id: str
    started: str
    origin: Origin
    failed: bool
    requests: tuple[Request, ...]


class Terms(NamedTuple):
    """What a group of requests has in common."""

    model: str
    effort: str = ""
    fast: bool = False
    us_only: bool = False
    is_advisor: bool = False


class Subtotal(NamedTuple):
    """Requests that any price list charges at one rate, summed. A report reads these in place of each request."""

    time: str  # of the first
    terms: Terms
    tokens: Tokens
    longest_prompt: int
    requests: int
    incomplete_requests: int = 0
    web_searches: int = 0


def runs_in(transcript: Transcript) -> Iterator[Run]:
    for agent_id, conversation in transcript.conversations.items():
        if conversation.was_ended_by_a_mod and not conversation.requests:  # a limit refused it, so it never ran
            continue
        origin = transcript.origins.get(agent_id, Origin())
        kind: Kind = "agent"
        if conversation.is_teammate:
            origin = Origin(origin.agent or DEFAULT_AGENT)
        elif agent_id == MAIN:
            kind = "main"
        elif is_helper(agent_id, origin.agent):
            kind = "helper"
        yield Run(
            kind=kind,
            key=agent_id or conversation.session_id,
            session_id=conversation.session_id,
            started=conversation.started,
            origin=origin,
            failed=conversation.failed,
            requests=tuple(conversation.requests.values()),
        )


def is_helper(agent_id: str, agent: str) -> bool:
    """The client gives its own helpers no type, and an ID with their job in it, such as `acompact-0a1b2c`."""
    return not agent and bool(re.fullmatch(r"a[a-z_]*[g-z_][a-z_-]*-[0-9a-f]+", agent_id))


def subtotals(requests: Iterable[Request]) -> list[Subtotal]:
    """Each lies within a quarter of an hour, and so within one day in every time zone."""
    groups: dict[tuple[object, ...], list[Request]] = defaultdict(list)
    for request in requests:
        hour, quarter = request.time[:13], bisect_right(_QUARTERS, request.time[14:16])
        groups[hour, quarter, request.model, request.effort, request.fast, request.us_only].append(request)
    return [subtotal for group in groups.values() for subtotal in _subtotals_of_alike(group)]


def subtotals_of(
    time: str, terms: Terms, requests: Sequence[Sequence[int]], incomplete_requests: int = 0, web_searches: int = 0
) -> list[Subtotal]:
    """From each request's five token counts. A long prompt changes the rate of its own request alone."""
    prompts = list(map(sub, map(sum, requests), map(itemgetter(1), requests)))  # all but the output
    lengths = list(map(_length_class, prompts))
    found = []
    for length in dict.fromkeys(lengths):
        is_alike = [other == length for other in lengths]
        alike = list(compress(requests, is_alike))
        longest = max(compress(prompts, is_alike))
        count = 0 if terms.is_advisor else len(alike)
        found.append(Subtotal(time, terms, summed(alike), longest, count, incomplete_requests, web_searches))
        incomplete_requests = web_searches = 0  # neither depends on a prompt's length, so the first has them all
    return found


def summed(counts: Sequence[Sequence[int]]) -> Tokens:
    if len(counts) == 1 and isinstance(counts[0], Tokens):
        return counts[0]
    return Tokens(*map(sum, zip(*counts, strict=True)))


def _subtotals_of_alike(requests: list[Request]) -> Iterator[Subtotal]:
    first = requests[0]
    yield from subtotals_of(
        first.time,
        Terms(first.model, first.effort, first.fast, first.us_only),
        [request.tokens for request in requests],
        sum(not request.is_final for request in requests),
        sum(request.web_searches for request in requests),
    )
    for request in requests:
        for model, tokens in request.consultations:  # an advisor is never billed as fast
            yield from subtotals_of(first.time, Terms(model, us_only=first.us_only, is_advisor=True), [tokens])
