"""Define the single record of what ran, without prices or policy. Hooks can afford to import this."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

from claude_code.billing import Consultation, Request, Tokens
from claude_code.conversations import MAIN, Origin

if TYPE_CHECKING:
    from claude_code.transcripts import Transcript


# A helper is the client's own, such as compaction. "unsaved" is what it billed and wrote into no transcript.
Kind = Literal["agent", "main", "helper", "unsaved"]

__all__ = [
    "Request",
    "Run",
    "Subtotal",
    "Terms",
    "Tokens",
    "grouped",
    "is_helper",
    "runs_in",
    "subtotals",
    "subtotals_of",
    "summed",
    "without_copy_suffix",
]

LONG_PROMPTS = (100_000, 200_000, 272_000)  # the sizes above which a Claude, Gemini or GPT model charges more

_QUARTERS = ("15", "30", "45")

_length_class = partial(bisect_left, LONG_PROMPTS)
_shared = attrgetter("branch", "model", "effort", "fast", "us_only")


class Run(NamedTuple):
    """One agent across its resumes, or one session's main conversation."""

    kind: Kind
    key: str  # the agent's ID, or else the session's
    session_id: str
    started: str
    origin: Origin
    failed: bool
    requests: tuple[Request, ...]
    ended: str = ""
    branch: str = ""
    interrupted: bool = False  # by the user


class Terms(NamedTuple):
    """The billing attributes that a group of requests shares."""

    model: str
    effort: str = ""
    fast: bool = False
    us_only: bool = False
    is_advisor: bool = False


class Subtotal(NamedTuple):
    """The sum of requests that any price list charges at one rate. Reports read these instead of each request."""

    time: str  # the time of the first request
    terms: Terms
    tokens: Tokens
    longest_prompt: int
    requests: int
    incomplete_requests: int = 0
    web_searches: int = 0
    branch: str = ""


def runs_in(transcript: Transcript) -> Iterator[Run]:
    for agent_id, conversation in transcript.conversations.items():
        if conversation.was_ended_by_a_mod and not conversation.requests:  # a limit refused it, so it never ran
            continue
        origin = transcript.origins.get(agent_id, Origin())
        kind: Kind = "agent"
        if agent_id == MAIN and not conversation.is_teammate:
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
            requests=conversation.requests,
            ended=conversation.ended,
            branch=conversation.branch,
            interrupted=conversation.interrupted,
        )


def is_helper(agent_id: str, agent: str) -> bool:
    """Return whether an agent is the client's own. Those have no type, and an ID such as `acompact-0a1b2c`."""
    return not agent and bool(re.fullmatch(r"a[a-z_]*[g-z_][a-z_-]*-[0-9a-f]+", agent_id))


def without_copy_suffix(agent_id: str) -> str:
    """Return an agent's ID without what a sync tool adds to the name of a conflicting copy of its transcript."""
    return (
        re.sub(r"(\.sync-conflict-.*| \(.*\)| \d+| copy.*)$", "", agent_id)
        if " " in agent_id or "." in agent_id
        else agent_id
    )


def subtotals(requests: Sequence[Request]) -> list[Subtotal]:
    return [subtotal for subtotal, _ in grouped(requests)]


def grouped(requests: Sequence[Request]) -> list[tuple[Subtotal, list[int]]]:
    """Return each subtotal with the indexes of its requests. An advisor's turn has its own, after the others.

    A subtotal lies within a quarter of an hour, and so within one day in every time zone.
    """
    prompts = _prompts([request.tokens for request in requests])
    quarters = [_quarter(request.time[:16]) for request in requests]
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for place, key in enumerate(zip(quarters, map(_length_class, prompts), map(_shared, requests), strict=True)):
        groups[key].append(place)
    own = [(_subtotal(requests, prompts, places), places) for places in groups.values()]
    return own + [
        (_advisors_subtotal(request, consultation), [place])
        for place, request in enumerate(requests)
        for consultation in request.consultations
    ]


def subtotals_of(
    time: str, terms: Terms, requests: Sequence[Sequence[int]], incomplete_requests: int = 0, web_searches: int = 0
) -> list[Subtotal]:
    """Return subtotals from each request's five token counts. A long prompt changes only its own request's rate."""
    prompts = _prompts(requests)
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


def _prompts(requests: Sequence[Sequence[int]]) -> list[int]:
    """Return each request's prompt size, which is all of its tokens but the output."""
    return [sum(counts) - counts[1] for counts in requests]


@lru_cache(maxsize=1)
def _quarter(minute: str) -> tuple[str, int]:
    return minute[:13], bisect_right(_QUARTERS, minute[14:])


def _advisors_subtotal(request: Request, consultation: Consultation) -> Subtotal:
    terms = Terms(consultation.model, us_only=request.us_only, is_advisor=True)  # never billed as fast
    return Subtotal(request.time, terms, consultation.tokens, consultation.tokens.prompt, 0, branch=request.branch)


def _subtotal(requests: Sequence[Request], prompts: Sequence[int], places: list[int]) -> Subtotal:
    alike = [requests[place] for place in places]
    first = alike[0]
    return Subtotal(
        time=first.time,
        terms=Terms(first.model, first.effort, first.fast, first.us_only),
        tokens=summed([request.tokens for request in alike]),
        longest_prompt=max([prompts[place] for place in places]),
        requests=len(alike),
        incomplete_requests=sum([not request.is_final for request in alike]),
        web_searches=sum([request.web_searches for request in alike]),
        branch=first.branch,
    )
