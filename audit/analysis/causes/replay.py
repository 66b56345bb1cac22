"""Calculate what the same work would cost under other settings. `audit why` and the saver share this one replay.

The work is taken to go on as it did: the same pauses, the same output, and a prompt that grows by as much each time.
docs/reference/saver.md lists the assumptions.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from audit.analysis.causes.attribution import attribute
from audit.analysis.causes.context import INPUT, OUTPUT, READ, WRITE_1H, WRITE_5M
from audit.analysis.causes.stretches import PricedStretches, Stretch
from audit.pricing.price_list import Picodollars, PriceList, TokenPrices
from claude_code import cost_settings as client
from claude_code.billing import Request
from resolver.saver import (
    IDLE_SECONDS,
    KEPT_TOKENS,
    PING_MARGIN_SECONDS,
    REREAD_TOKENS,
    frees_half,
    is_worth_pinging_in_a_turn,
)


class Compaction(NamedTuple):
    """The token counts of one compaction. The defaults come from 67 real compactions."""

    summary: int = 6_000  # what the model writes
    kept: int = KEPT_TOKENS  # what follows the first prompt afterwards
    reread: int = REREAD_TOKENS  # files that the model then reads again
    cached_share: float = 0.5  # how much of the first prompt the cache still serves


class ReplaySettings(NamedTuple):
    lifetime: str = ""  # the cache's lifetime. By default each conversation has its own
    window: float = client.DEFAULT_WINDOW
    idle_compaction: bool = True  # whether the client's own idle compaction is on
    keep_warm: int = 0
    compact_at: int = 0
    compact_idle_at: int = 0
    restores_caching: bool = False  # where it was switched off
    compaction: Compaction = Compaction()


class ReplayConversation(NamedTuple):
    stretches: PricedStretches
    lifetime: str
    is_interactive: bool = True  # a main conversation that a user attends, and not an agent or a headless run
    has_idle_compaction: bool = True
    is_in_a_terminal: bool = True  # other clients refuse to compact for a mod
    left_open: float = inf  # how many seconds it stays open after its last request
    batch: int = 0  # the same for conversations whose results are stored together

    @property
    def startup(self) -> int:
        return self.stretches.branch.startup

    @property
    def ever_waits(self) -> bool:
        """Return whether it has a pause in which the saver could act."""
        return self.is_interactive or self.stretches.branch.longest_pause >= IDLE_SECONDS


class ReplayResult(Struct, array_like=True, gc=False, omit_defaults=True):
    cost: Picodollars = 0
    read_cost: Picodollars = 0  # the part of it that is for cache reads
    pings: int = 0
    compactions: int = 0  # while the user was away
    mid_task_compactions: int = 0

    @classmethod
    def total_of(cls, results: Iterable["ReplayResult"]) -> "ReplayResult":
        return cls(*map(sum, zip(*map(astuple, results), strict=True)))

    @property
    def cost_without_reads(self) -> Picodollars:
        return self.cost - self.read_cost


def replay(conversations: Iterable[ReplayConversation], settings: ReplaySettings) -> ReplayResult:
    """Return what the conversations would have cost under these settings."""
    outcome = ReplayResult()
    for conversation in conversations:
        _Replay(conversation, settings, outcome).run()
    return outcome


def conversations_of(requests: Sequence[Request], prices: PriceList) -> list[ReplayConversation]:
    """Return one main conversation's requests in the form that `replay` takes. Those with no price are left out."""
    attribution = attribute(requests)
    rates = {piece.part: known for piece in attribution.slices if (known := prices.token_rates(piece.subtotal))}
    branches = (PricedStretches(thread, rates) for thread in attribution.threads)
    return [ReplayConversation(stretches, attribution.lifetime or "5m") for stretches in branches if stretches]


class _Replay:
    """A replay of one conversation under one set of settings."""

    def __init__(self, conversation: ReplayConversation, settings: ReplaySettings, outcome: ReplayResult) -> None:
        self._conversation = conversation
        if not conversation.is_in_a_terminal:
            settings = settings._replace(compact_at=0, compact_idle_at=0)
        self._startup = conversation.startup
        self._settings = settings
        self._outcome = outcome
        lifetime = settings.lifetime or conversation.lifetime
        self._lifetime = client.LIFETIMES[lifetime]
        self._interval = self._lifetime - PING_MARGIN_SECONDS  # between pings
        self._write = WRITE_1H if lifetime == "1h" else WRITE_5M
        self._compacts_itself = settings.idle_compaction and conversation.has_idle_compaction and lifetime == "1h"
        triggers = [
            client.IDLE_COMPACTION_TOKENS * self._compacts_itself,
            settings.compact_at,
            settings.compact_idle_at,
        ]
        self._least = min(filter(None, triggers), default=inf)  # no smaller context is compacted in a pause
        sizes = settings.compaction
        self._compacted = conversation.startup + sizes.kept + sizes.reread  # the context after a compaction
        self._still_cached = int(conversation.startup * sizes.cached_share)
        self._threshold = max(settings.window - client.COMPACTS_EARLY_BY, self._compacted + sizes.kept)
        self._dropped = 0  # how much shorter the prompt is than it really was
        self._last_read = 0  # the tokens that the last request read from the cache

    def run(self) -> None:
        last: Stretch | None = None
        last_rates: TokenPrices = ()
        for stretch, rates in self._conversation.stretches.unpack():
            if last is None:
                read = stretch.warm_read if stretch.pause <= self._lifetime else stretch.cold_read
            else:
                read = self._resume(last, last_rates, stretch)
            self._work(stretch, rates, read)
            last, last_rates = stretch, rates
        if last and self._conversation.is_interactive:  # nothing tells the saver that the user will not return
            left_open = self._conversation.left_open
            self._wait(last, last_rates, left_open, left_open, is_between_turns=True)

    def _resume(self, last: Stretch, rates: TokenPrices, stretch: Stretch) -> int:
        """Replay the pause before a stretch, and return what its first request reads from the cache."""
        is_compacted, age = False, stretch.pause
        if age >= IDLE_SECONDS:
            is_compacted, age = self._wait(last, rates, age, stretch.idle, is_between_turns=stretch.starts_turn)
        is_warm = age <= self._lifetime
        read = stretch.warm_read if is_warm else stretch.cold_read
        if stretch.follows_compaction and not is_compacted:
            return self._compact_as_observed(last, rates, stretch, read, is_warm=is_warm)
        if stretch.prompts[0] - self._dropped < self._compacted and self._dropped > 0:  # the real prompt has shrunk too
            self._dropped = max(stretch.prompts[0] - self._compacted, 0)
        if is_compacted:
            return min(read, self._still_cached)
        return max(read - self._dropped, self._startup) if self._dropped and read > self._startup else read

    def _wait(
        self, last: Stretch, rates: TokenPrices, pause: float, idle: float, *, is_between_turns: bool
    ) -> tuple[bool, float]:
        """Replay a pause. Return whether it was used to compact, and how long ago the cache was last used."""
        if last.is_uncached or (is_between_turns and not self._conversation.is_interactive):  # a finished agent
            return False, pause
        prompt = last.prompts[-1] - self._dropped
        context, busy = prompt + last.last_output, pause - idle if idle < pause else 0
        if busy >= self._lifetime:  # the cache expired while the request ran, and nothing is sent beside one
            return False, pause
        compacts = self._time_to_compact(context, busy) if is_between_turns and context >= self._least else inf
        until = pause if pause <= compacts else compacts - 1
        is_worth_pinging = is_between_turns or is_worth_pinging_in_a_turn(prompt, self._last_read)
        pings = self._settings.keep_warm if is_worth_pinging else 0
        if until < pings * self._interval:
            pings = int(until / self._interval)
        self._outcome.pings += pings
        # The first of these requests writes the last reply to the cache, which spares the next prompt that write.
        if compacts >= pause:
            age = pause - pings * self._interval
            if pings:
                wasted = last.last_output if age > self._lifetime else 0
                self._bill(rates, pings * context - wasted, wasted, 0, pings)
            return False, age
        self._bill(rates, prompt + pings * context, last.last_output, 0, pings + self._settings.compaction.summary)
        self._outcome.compactions += 1
        self._dropped += context - self._compacted
        return True, pause - compacts

    def _time_to_compact(self, context: int, busy: float) -> float:
        """Return when a pause compacts, in seconds since a request that took `busy` seconds was sent."""
        settings = self._settings
        last_chance = (settings.keep_warm + 1) * self._interval
        when = inf
        if frees_half(context, self._startup, settings.compaction.kept):
            if 0 < settings.compact_at <= context:
                when = min(busy + IDLE_SECONDS, last_chance)
            elif 0 < settings.compact_idle_at <= context:
                when = last_chance
        if self._compacts_itself and context >= max(client.IDLE_COMPACTION_TOKENS, self._compacted):
            return min(when, client.IDLE_COMPACTION_SECONDS)
        return when

    def _compact_as_observed(
        self, last: Stretch, rates: TokenPrices, stretch: Stretch, read: int, *, is_warm: bool
    ) -> int:
        """Repeat a real compaction, unless it was for a full window that is no longer full."""
        prompt = last.prompts[-1] - self._dropped
        if self._dropped > 0 and not stretch.starts_turn:
            limit = max(last.prompts[-1], self._compacted + self._settings.compaction.kept)
            self._threshold = min(self._threshold, limit)
            self._dropped = stretch.prompts[0] - prompt - last.last_output
            return prompt if is_warm else read
        # It may have run at any time in the pause, so it gets the price of a warm cache under all settings.
        self._bill(rates, prompt, last.last_output, 0, self._settings.compaction.summary)
        self._outcome.compactions += stretch.starts_turn
        self._outcome.mid_task_compactions += not stretch.starts_turn
        self._dropped = 0
        return read

    def _work(self, stretch: Stretch, rates: TokenPrices, first_read: int) -> None:
        """Replay a stretch, in which the client compacts whenever its window is full."""
        prompts, dropped = stretch.prompts, self._dropped
        total = stretch.total - dropped * len(prompts)
        reads = first_read + stretch.later_reads - dropped * (len(prompts) - 1)
        outputs = stretch.outputs
        while prompts[-1] - dropped > self._threshold:
            # That request is answered with a summary, and is then made again on the short prompt.
            place = bisect_right(prompts, self._threshold + dropped)
            freed = prompts[place] - dropped - self._compacted
            spared = freed * (len(prompts) - place - 1)
            total += self._compacted - spared
            reads += self._still_cached - spared
            outputs += self._settings.compaction.summary
            dropped += freed
            self._outcome.mid_task_compactions += 1
        self._dropped = dropped
        self._last_read = prompts[-2] - dropped if len(prompts) > 1 else first_read
        inputs = stretch.inputs
        if stretch.is_uncached and not self._settings.restores_caching:
            reads, inputs = 0, total
        elif not 0 <= reads <= total - inputs:  # the cache served less than was dropped
            inputs = min(inputs, total)
            reads = max(min(reads, total - inputs), 0)
        self._bill(rates, reads, total - reads - inputs, inputs, outputs)

    def _bill(self, rates: TokenPrices, reads: int, writes: int, inputs: int, outputs: int) -> None:
        read_cost = reads * rates[READ]
        self._outcome.read_cost += read_cost
        self._outcome.cost += read_cost + writes * rates[self._write] + inputs * rates[INPUT] + outputs * rates[OUTPUT]
