"""Follow a conversation's prompt from request to request: what it contains, and what the cache lost of it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from operator import sub
from typing import Literal, NamedTuple

from msgspec import Struct

from claude_code.billing import NEW_CONVERSATION, Request, Tokens
from claude_code.cost_settings import BASH_CAP, LIFETIMES, MCP_CAP, READ_CAP, output_cap

Cause = Literal["output", "startup", "tool_results", "injected", "conversation", "cache_rebuilds", "extras"]
Reason = Literal["expired", "model", "compaction", "tools", "system", "messages", "effort", "disabled", "other"]

INPUT, OUTPUT, READ, WRITE_5M, WRITE_1H = range(len(Tokens._fields))
_PROMPT_ORDER = (READ, WRITE_1H, WRITE_5M, INPUT)  # the cache serves a prompt's start, and stores what follows

_FEWEST_BYTES_PER_TOKEN = 2  # in dense text, such as hexadecimal or Korean
_WRAPPER_TOKENS = 30  # around each tool result or addition
_LOWEST_CAP = min(int(READ_CAP.value), int(MCP_CAP.value))  # in tokens
_SHORTEST_CACHED = 4096  # tokens: some models cache no shorter prompt
_REPORTED_REASONS: dict[str, Reason] = {
    "tools_changed": "tools",
    "system_changed": "system",
    "messages_changed": "messages",
    "model_changed": "model",
}


class Source(NamedTuple):
    """The reason that some tokens were billed."""

    cause: Cause
    part: str = ""
    is_over_cap: bool = False  # the end of a tool's result, which a cap on its output would have cut
    skill: str = ""


STARTUP = Source("startup")
CONVERSATION = Source("conversation")

ContextPart = tuple[Source, int]


class ContextStep(Struct, gc=False):
    """A request, compared with the one that it continues."""

    request: Request
    tokens: Tokens  # the request's, with its prompt counted once
    prompt: int
    sent: float  # seconds since the epoch
    answered: float
    lifetime: str  # the lifetime of what it leaves in the cache
    carried: dict[Source, int]  # the start of the prompt, which an earlier request had too
    added: list[ContextPart]  # the rest of it
    parent: int | None = None  # the index of the step that it continues
    pause: float = 0  # seconds since the cache was last used
    has_shrunk: bool = False
    is_compacted: bool = False
    rebuilt: int = 0  # tokens that an earlier request had sent, and that the cache did not serve
    reason: Reason = "other"

    @property
    def layers(self) -> list[ContextPart]:
        """Return the layers of the whole prompt, from its start."""
        return [*self.carried.items(), *self.added]

    @property
    def startup(self) -> int:
        return self.carried.get(STARTUP, self.prompt)

    @property
    def rebuild(self) -> Tokens:
        """Return the tokens billed for a cache rebuild, less the reads that it replaced.

        Longer lifetimes come first.
        """
        if self.reason == "disabled":
            return Tokens(self.rebuilt, 0, -self.rebuilt)
        for_an_hour = min(self.rebuilt, self.tokens.cache_write_1h)
        return Tokens(0, 0, -self.rebuilt, self.rebuilt - for_an_hour, for_an_hour)

    @property
    def tokens_if_cached(self) -> Tokens:
        """Return the tokens that its layers pay for. A cache rebuild pays for the rest."""
        return Tokens(*map(sub, self.tokens, self.rebuild)) if self.rebuilt else self.tokens


def steps(requests: Iterable[Request]) -> list[ContextStep]:
    """Return a step for each request. One file can contain several conversations, or branches of one."""
    found: list[ContextStep] = []
    places: dict[str, int | None] = {NEW_CONVERSATION: None}
    latest: int | None = None
    for request in requests:
        parent = places.get(request.parent, latest) if request.parent and not request.follows_compaction else latest
        step = _step(request, parent, None if parent is None else found[parent])
        if step.prompt:  # otherwise its counts are missing, and say nothing about the context
            latest = places[request.id] = len(found)
        found.append(step)
    return found


def billed_as(
    layers: Iterable[ContextPart], tokens: Tokens, order: Sequence[int] = _PROMPT_ORDER
) -> Iterator[tuple[Source, int, int]]:
    """Yield the source, billed token kind and token count of each layer, from the start of a prompt."""
    kinds = iter(order)
    kind = left = 0
    for source, size in layers:
        unpaid = size
        while unpaid > left:
            if left:
                yield source, kind, left
            unpaid -= left
            kind = next(kinds)
            left = tokens[kind]
        left -= unpaid
        yield source, kind, unpaid


def end_billed_as(layers: Sequence[ContextPart], tokens: Tokens) -> Iterator[tuple[Source, int, int]]:
    """Yield the same for layers that are only the end of the prompt."""
    return billed_as(reversed(layers), tokens, _PROMPT_ORDER[::-1])


def apportioned(whole: int, weights: Sequence[int]) -> Iterator[int]:
    """Yield whole numbers that add up to `whole`, in proportion to the weights."""
    weight_left = sum(weights)
    for weight in weights:
        share = whole * weight // weight_left if weight else 0
        whole -= share
        weight_left -= weight
        yield share


def _step(request: Request, parent: int | None, last: ContextStep | None) -> ContextStep:
    tokens = _counted_once(request) if request.reread else request.tokens
    uncached, _, read, for_minutes, for_an_hour = tokens
    written = for_minutes + for_an_hour
    prompt = uncached + read + written
    answered = _seconds(request.time)
    sent = _seconds(request.sent) or answered
    lifetime = "5m" if for_minutes else "1h" if for_an_hour else last.lifetime if last else "5m"
    if last is None or not prompt:
        return ContextStep(request, tokens, prompt, sent, answered, lifetime, {}, [(STARTUP, prompt)])

    has_shrunk = prompt < last.prompt
    # Older stores have no mark of a compaction, and little else halves a prompt.
    is_compacted = request.follows_compaction or prompt < last.prompt / 2
    carried, added = _contents(last, request, prompt, is_compacted=is_compacted)
    # A request that was tried again left later than its prompt, which shows only in the time of its reply.
    pause = max(sent - last.sent, answered - last.answered)
    reason: Reason = "other"
    rebuilt, cached = 0, last.prompt - last.tokens.input
    if read < cached and (rebuilt := min(cached - read, prompt - read, written)):
        reason = _reason(last, request, pause, is_compacted=is_compacted)
    elif uncached == prompt and last.tokens.input == last.prompt >= _SHORTEST_CACHED:
        rebuilt, reason = sum(carried.values()), "disabled"
    return ContextStep(
        request, tokens, prompt, sent, answered, lifetime, carried, added,
        parent, pause, has_shrunk, is_compacted, rebuilt, reason,
    )  # fmt: skip


def _counted_once(request: Request) -> Tokens:
    """Return its tokens without the model's repeated reading of the prompt around an advisor's turn."""
    counts = list(request.tokens)
    repeated = min(request.reread, request.tokens.prompt)
    for _, kind, count in billed_as([(CONVERSATION, repeated)], request.tokens, (READ, INPUT, WRITE_5M, WRITE_1H)):
        counts[kind] -= count
    return Tokens(*counts)


def _contents(
    last: ContextStep, request: Request, prompt: int, *, is_compacted: bool
) -> tuple[dict[Source, int], list[ContextPart]]:
    """Return what a prompt carries of the last one, and what it adds."""
    if is_compacted:
        startup = min(last.startup, prompt)
        return {STARTUP: startup}, [(CONVERSATION, prompt - startup)]
    carried = last.carried.copy()
    for source, size in last.added:
        carried[source] = carried.get(source, 0) + size
    if prompt < last.prompt:
        return _shrunk(carried, prompt), []
    return carried, _growth(last.request, request, prompt - last.prompt)


def _reason(last: ContextStep, request: Request, pause: float, *, is_compacted: bool) -> Reason:
    """Return why the cache missed. Expiry comes last, since a longer lifetime would fix none of the others."""
    if request.model != last.request.model:
        return "model"
    if is_compacted:
        return "compaction"
    if request.effort and last.request.effort and request.effort != last.request.effort:
        return "effort"
    return _REPORTED_REASONS.get(request.cache_miss) or ("expired" if pause > LIFETIMES[last.lifetime] else "other")


def _growth(last: Request, request: Request, tokens: int) -> list[ContextPart]:
    """Split what a prompt grew by.

    The last reply comes first. Tool results and added text share the rest by size, but none gets more than its size
    can explain. What is left counts as conversation.
    """
    sources, sizes, layers = [], [], []
    for tool, size in last.tool_results:
        sources.append(_result_of(tool))
        sizes.append(size)
    for kind, skill, size in request.additions:
        sources.append(_addition_of(kind, skill))
        sizes.append(size)
    # A request that consulted an advisor also grew while it ran, and its first reading shows by how much.
    meanwhile = max(request.tokens.prompt - 2 * request.reread, 0) if request.reread else 0
    shared = max(tokens - meanwhile - last.tokens.output, 0)
    for place, share in enumerate(apportioned(shared, sizes)):
        source, explained = sources[place], min(share, sizes[place] // _FEWEST_BYTES_PER_TOKEN + _WRAPPER_TOKENS)
        excess = _over_cap(source, explained, last) if explained > _LOWEST_CAP or last.excess_output else 0
        layers.append((source, explained - excess))
        if excess:
            layers.append((source._replace(is_over_cap=True), excess))
        tokens -= explained
    return [(CONVERSATION, tokens), *layers]


@cache
def _result_of(tool: str) -> Source:
    return Source("tool_results", tool)


@cache
def _addition_of(kind: str, skill: str) -> Source:
    return CONVERSATION if kind in ("prompt", "messages") else Source("injected", kind, skill=skill)


def _over_cap(source: Source, tokens: int, caller: Request) -> int:
    """Return how many of a result's tokens a cap would have cut. A shell's cap counts characters."""
    cap = output_cap(source.part) if source.cause == "tool_results" else None
    if cap is not BASH_CAP:
        return max(tokens - int(cap.value), 0) if cap else 0
    if not caller.excess_output:
        return 0
    output = sum(size for tool, size in caller.tool_results if output_cap(tool) is BASH_CAP)
    return tokens * caller.excess_output // max(output, caller.excess_output)


def _shrunk(layers: dict[Source, int], prompt: int) -> dict[Source, int]:
    """Shrink all but the start-up alike, since no transcript says what a clearing dropped."""
    startup = layers.pop(STARTUP)
    if prompt <= startup:
        return {STARTUP: prompt}
    return {STARTUP: startup, **dict(zip(layers, apportioned(prompt - startup, list(layers.values())), strict=True))}


def _seconds(timestamp: str) -> float:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
