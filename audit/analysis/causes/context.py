"""Following a conversation's prompt from request to request: what it holds, and what the cache lost of it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from operator import sub
from typing import Literal, NamedTuple

from claude_code.billing import Request, Tokens
from claude_code.cost_settings import LIFETIMES, output_cap

Cause = Literal["output", "startup", "tool_results", "conversation", "cache_rebuilds", "extras"]
Reason = Literal["expired", "model", "compaction", "other"]

INPUT, OUTPUT, READ, WRITE_5M, WRITE_1H = range(len(Tokens._fields))
_PROMPT_ORDER = (READ, WRITE_1H, WRITE_5M, INPUT)  # the cache serves a prompt's start, and stores what follows


class Source(NamedTuple):
    """What some tokens are paid for."""

    cause: Cause
    part: str = ""
    is_over_cap: bool = False  # the end of a tool's result, which a cap on its output would have cut


STARTUP = Source("startup")
CONVERSATION = Source("conversation")

Layer = tuple[Source, int]


class Step(NamedTuple):
    """A request, seen after those before it."""

    request: Request
    prompt: int
    sent: float  # seconds since the epoch
    answered: float
    layers: list[Layer]  # the whole prompt, from its start
    added: list[Layer]  # the last of those, which no earlier request carried
    lifetime: str  # of what it leaves in the cache
    pause: float = 0  # seconds since the cache was last used
    has_shrunk: bool = False
    is_compacted: bool = False
    rebuilt: int = 0  # tokens that had been cached, and that it wrote again
    reason: Reason = "other"

    @property
    def startup(self) -> int:
        _, tokens = self.layers[0]
        return tokens

    @property
    def rebuild(self) -> Tokens:
        """What writing them again was billed as, less the reading that it replaced. Longer lifetimes come first."""
        for_an_hour = min(self.rebuilt, self.request.tokens.cache_write_1h)
        return Tokens(0, 0, -self.rebuilt, self.rebuilt - for_an_hour, for_an_hour)

    @property
    def tokens_if_cached(self) -> Tokens:
        """What its layers pay for. A rebuild pays the rest."""
        tokens = self.request.tokens
        return Tokens(*map(sub, tokens, self.rebuild)) if self.rebuilt else tokens


def steps(requests: Iterable[Request]) -> Iterator[Step]:
    last: Step | None = None
    for request in requests:
        step = _on_its_own(request, last.lifetime if last else "5m")
        if step.prompt:  # or else its counts are missing, and say nothing of the context
            step = last = _after(last, step) if last else step
        yield step


def billed_as(
    layers: Iterable[Layer], tokens: Tokens, order: Sequence[int] = _PROMPT_ORDER
) -> Iterator[tuple[Source, int, int]]:
    """For layers from the start of a prompt: each source, the kind of token that it was billed as, and how many."""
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


def end_billed_as(layers: Sequence[Layer], tokens: Tokens) -> Iterator[tuple[Source, int, int]]:
    """The same, for layers that are only the end of the prompt."""
    return billed_as(reversed(layers), tokens, _PROMPT_ORDER[::-1])


def _on_its_own(request: Request, lifetime: str) -> Step:
    tokens = request.tokens
    prompt = sum(tokens) - tokens.output
    if tokens.cache_write_5m or tokens.cache_write_1h:
        lifetime = "5m" if tokens.cache_write_5m else "1h"
    answered = _seconds(request.time)
    layers = [(STARTUP, prompt)]
    return Step(request, prompt, _seconds(request.sent) or answered, answered, layers, layers, lifetime)


def _after(last: Step, step: Step) -> Step:
    tokens, prompt = step.request.tokens, step.prompt
    # Older stores have no mark of a compaction, and little else halves a prompt.
    is_compacted = step.request.follows_compaction or prompt < last.prompt / 2
    if is_compacted:
        startup = min(last.startup, prompt)
        kept, added = [(STARTUP, startup)], [(CONVERSATION, prompt - startup)]
    elif prompt < last.prompt:
        kept, added = _shrunk(_merged(last.layers), prompt), []
    else:
        settled = last.layers[: len(last.layers) - len(last.added)]
        kept, added = _merged(settled) + last.added, _growth(last.request, prompt - last.prompt)

    was_cached = min(last.prompt - last.request.tokens.input, prompt)
    # A request that was tried again left later than its prompt, which shows only in the time of its reply.
    pause = max(step.sent - last.sent, step.answered - last.answered)
    return step._replace(
        layers=kept + added,
        added=added,
        pause=pause,
        has_shrunk=prompt < last.prompt,
        is_compacted=is_compacted,
        rebuilt=min(max(was_cached - tokens.cache_read, 0), tokens.cache_write_5m + tokens.cache_write_1h),
        reason=_reason(last, step, pause, is_compacted=is_compacted),
    )


def _reason(last: Step, step: Step, pause: float, *, is_compacted: bool) -> Reason:
    """Expiry comes last, since a longer lifetime would mend neither of the others."""
    if step.request.model != last.request.model:
        return "model"
    if is_compacted:
        return "compaction"
    return "expired" if pause > LIFETIMES[last.lifetime] else "other"


def _growth(last: Request, tokens: int) -> list[Layer]:
    """First the last reply. The rest is shared by size among the tool results that followed it."""
    reply = min(last.tokens.output, tokens)
    sizes = [size for _, size in last.tool_results]
    if not any(sizes):
        return [(CONVERSATION, tokens)]
    layers = [(CONVERSATION, reply)]
    for (tool, _), share in zip(last.tool_results, _apportioned(tokens - reply, sizes), strict=True):
        cap = output_cap(tool)
        within = min(share, cap.tokens) if cap else share
        layers.append((Source("tool_results", tool), within))
        if share > within:
            layers.append((Source("tool_results", tool, is_over_cap=True), share - within))
    return layers


def _shrunk(layers: list[Layer], prompt: int) -> list[Layer]:
    """No transcript says what a rewind or a clearing dropped, so all but the start shrinks alike."""
    (_, startup), *rest = layers
    if prompt <= startup:
        return [(STARTUP, prompt)]
    sources, sizes = zip(*rest, strict=True)
    return [(STARTUP, startup), *zip(sources, _apportioned(prompt - startup, sizes), strict=True)]


def _merged(layers: list[Layer]) -> list[Layer]:
    sizes: dict[Source, int] = {}
    for source, size in layers:
        sizes[source] = sizes.get(source, 0) + size
    return list(sizes.items())


def _apportioned(whole: int, weights: Sequence[int]) -> Iterator[int]:
    """Whole numbers that add up to it."""
    weight_left = sum(weights)
    for weight in weights:
        share = whole * weight // weight_left if weight else 0
        whole -= share
        weight_left -= weight
        yield share


def _seconds(timestamp: str) -> float:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
