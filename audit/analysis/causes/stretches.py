"""Pack a run's requests into the compact form that the replay reads.

It has no prices or settings, so it can be stored.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec import Raw, Struct, msgpack, structs

from audit.analysis.causes.context import ContextStep
from audit.pricing.price_list import TokenPrices
from claude_code.cost_settings import LIFETIMES
from resolver.saver import IDLE_SECONDS, PING_MARGIN_SECONDS

_FIRST_PING = LIFETIMES["5m"] - PING_MARGIN_SECONDS
_NEARLY_ALL = 0.9
_MOST_UNPACKED = 200  # branches. Each is replayed many times, but a long history's would not all fit in memory


class Stretch(Struct, array_like=True, gc=False):
    """Requests at one price that follow each other without a pause, each reading the one before from the cache."""

    part: int  # the index of their subtotal
    lifetime: str  # the cache's lifetime at the time
    is_uncached: bool  # caching was off. Its counts are then those that it would have had with a cache

    # These fields describe the first request.
    is_seamless: bool  # it would be part of the previous stretch, but for its subtotal
    pause: float  # seconds since the previous request was sent
    idle: float  # seconds since the previous request was answered
    starts_turn: bool  # it follows a prompt of the user's
    follows_compaction: bool
    warm_read: int  # what it reads from a cache that has not expired
    cold_read: int  # what it reads once the cache has expired

    # These fields describe all the requests.
    prompts: list[int]
    total: int = 0  # the sum of the prompts
    later_reads: int = 0
    inputs: int = 0
    outputs: int = 0
    last_output: int = 0


class ConversationBranch(Struct, array_like=True, gc=False):
    """One branch of a conversation. A rewind, or a second terminal on the same session, starts another."""

    startup: int  # tokens of the first prompt
    opening: Stretch
    later: Raw  # the other stretches. They stay packed, since a replay whose result is stored needs none
    longest_pause: float  # in seconds, between two of its stretches
    parts: list[int]  # the subtotals that it has requests in
    compactions: list[tuple[int, int]]  # the subtotal and the size of each prompt that follows one


PricedStretch = tuple[Stretch, TokenPrices]

_unpack_stretches = msgpack.Decoder(list[Stretch]).decode


class PricedStretches(Struct, array_like=True, eq=False):
    """Those of a branch's stretches whose subtotal is in `rates`, each with its rates."""

    branch: ConversationBranch
    rates: Mapping[int, TokenPrices]
    was_kept_warm: bool = False  # by the saver. Its pings are taken out, since the replay adds its own

    def __bool__(self) -> bool:
        return not self.rates.keys().isdisjoint(self.branch.parts)

    @property
    def prompts_after_compactions(self) -> list[int]:
        return [prompt for part, prompt in self.branch.compactions if part in self.rates]

    @lru_cache(_MOST_UNPACKED)  # noqa: B019 (the cache is bounded)
    def unpack(self) -> list[PricedStretch]:
        """Return the stretches. Neighbours at one price become one."""
        later = _unpack_stretches(self.branch.later)
        found: list[PricedStretch] = []
        last_rates = None
        for stretch in (self.branch.opening, *(map(_without_pings, later) if self.was_kept_warm else later)):
            rates = self.rates.get(stretch.part)
            if rates and stretch.is_seamless and rates == last_rates:
                found[-1] = (_joined(found[-1][0], stretch), rates)
            elif rates:
                found.append((stretch, rates))
            last_rates = rates
        return found


def threads_of(steps: Sequence[ContextStep], parts: dict[int, int]) -> list[ConversationBranch]:
    """Return the threads of those steps whose place is in `parts`, which gives each one's subtotal."""
    threads: list[tuple[int, list[Stretch]]] = []  # each with its start-up
    open_threads: dict[int | None, list[Stretch]] = {}  # keyed by the index of their last step
    uncached = {step.parent for step in steps if step.reason == "disabled"}
    for place, step in enumerate(steps):
        if place not in parts or not step.prompt:
            continue
        if (thread := open_threads.pop(step.parent, None)) is None:
            threads.append((step.startup, thread := []))
        open_threads[place] = thread
        last = step if step.parent is None else steps[step.parent]
        is_uncached = step.reason == "disabled" or place in uncached
        read = step.rebuilt if is_uncached else step.tokens.cache_read
        stretch = thread[-1] if thread else None
        is_seamless = stretch is not None and _goes_on(last, step, read)
        if stretch and is_seamless and stretch.part == parts[place]:
            stretch.later_reads += read
        else:
            stretch = _start(last, step, parts[place], is_uncached=is_uncached, is_seamless=is_seamless)
            thread.append(stretch)
        stretch.prompts.append(step.prompt)
        stretch.total += step.prompt
        stretch.inputs += 0 if is_uncached else step.tokens.input
        stretch.outputs += step.tokens.output
        stretch.last_output = step.tokens.output
    return [_packed(startup, thread) for startup, thread in threads]


def _packed(startup: int, stretches: list[Stretch]) -> ConversationBranch:
    compactions = [(each.part, each.prompts[0]) for each in stretches if each.follows_compaction]
    opening, *later = stretches
    longest_pause = max((each.pause for each in later), default=0)
    parts = sorted({each.part for each in stretches})
    return ConversationBranch(startup, opening, Raw(msgpack.encode(later)), longest_pause, parts, compactions)


def _without_pings(stretch: Stretch) -> Stretch:
    return structs.replace(stretch, cold_read=0) if stretch.cold_read == stretch.warm_read > 0 else stretch


def _joined(first: Stretch, second: Stretch) -> Stretch:
    return structs.replace(
        first,
        prompts=first.prompts + second.prompts,
        total=first.total + second.total,
        later_reads=first.later_reads + second.warm_read + second.later_reads,
        inputs=first.inputs + second.inputs,
        outputs=first.outputs + second.outputs,
        last_output=second.last_output,
    )


def _goes_on(last: ContextStep, step: ContextStep, read: int) -> bool:
    has_paused = step.pause >= _FIRST_PING or (step.sent - last.answered >= IDLE_SECONDS and _starts_turn(last, step))
    return not (has_paused or step.has_shrunk or step.is_compacted) and read >= last.prompt * _NEARLY_ALL


def _start(last: ContextStep, step: ContextStep, part: int, *, is_uncached: bool, is_seamless: bool) -> Stretch:
    read = step.tokens.cache_read
    would_be_read = is_uncached or (step.reason == "expired" and not step.has_shrunk)
    return Stretch(
        part=part,
        lifetime=step.lifetime,
        is_uncached=is_uncached,
        is_seamless=is_seamless,
        pause=step.pause,
        idle=max(step.sent - last.answered, 0),
        starts_turn=_starts_turn(last, step),
        follows_compaction=step.is_compacted,
        warm_read=read + step.rebuilt if would_be_read else read,
        cold_read=read if step.pause > LIFETIMES[last.lifetime] else 0,
        prompts=[],
    )


def _starts_turn(last: ContextStep, step: ContextStep) -> bool:
    """Return whether a step starts a turn. In data from older releases, a reply that called no tool ends one."""
    if additions := step.request.additions:
        return any(kind == "prompt" for kind, _, _ in additions)
    return not last.request.tool_results
