"""Track a conversation's prompt cache between two requests, and when the saver is due to act on it.

Times are the mod's, in milliseconds since the epoch.
"""

from msgspec import Struct

from audit.pricing.price_list import Picodollars
from claude_code.billing import Tokens
from claude_code.cost_settings import COMPACTS_EARLY_BY, LIFETIMES
from resolver.policy_data import SaverSettings
from resolver.saver import IDLE_SECONDS, PING_MARGIN_SECONDS, REREAD_TOKENS

_TRAVEL_MS = 5000  # a request that is sent later than this before the cache expires may arrive after it


class Estimate(Struct, frozen=True):
    """A comparison of a conversation that the saver compacted with the same one left to the client."""

    dropped: int = 0  # tokens by which the prompt is shorter
    restarted_at: int = 0  # tokens, after the last compaction
    saving: Picodollars = 0  # the saving that is not in the ledger yet


class Pause(Struct, frozen=True, omit_defaults=True):
    """A conversation's last request, and what has happened since."""

    sent_at: int = 0
    model: str = ""  # as the request named it
    served_model: str = ""
    effort: str = ""
    lifetime: str = ""  # the cache's lifetime, or "" if nothing is known to be cached
    cached: int = 0  # tokens
    read: int = 0  # of those, the ones that were in the cache before the request
    context: int = 0  # the prompt and the reply
    renewed_at: int = 0  # when the cache was last used
    active_at: int = 0  # when the user or the session was last seen busy
    pings: int = 0
    pinged_at: int = 0  # when the last ping was ordered
    cannot_compact: bool = False
    is_ordered_to_compact: bool = False
    is_compacted: bool = False  # whoever started the compaction
    is_compacted_by_saver: bool = False
    estimate: Estimate | None = None

    @property
    def lifetime_ms(self) -> int:
        return LIFETIMES.get(self.lifetime, 0) * 1000

    @property
    def expires_at(self) -> int:
        return self.renewed_at + self.lifetime_ms

    @property
    def deadline(self) -> int:
        """Return the last moment at which a request is sure to find the cache."""
        return self.expires_at - _TRAVEL_MS

    @property
    def about_to_expire_at(self) -> int:
        return self.expires_at - PING_MARGIN_SECONDS * 1000

    def is_warm(self, now: int) -> bool:
        """Return whether the cache can still be used. After a compaction it contains a conversation that is gone."""
        return now < self.deadline and not (self.is_compacted or self.is_ordered_to_compact)


def ping_time(pause: Pause, settings: SaverSettings) -> int | None:
    """Return when the next ping is due. One that has failed is not sent again."""
    is_wanted = pause.pings < settings["keep_warm"] and pause.pinged_at < pause.about_to_expire_at
    return pause.about_to_expire_at if is_wanted else None


def compaction_time(pause: Pause, settings: SaverSettings) -> int | None:
    """Return when the main conversation is due to be compacted."""
    times = []
    is_large = 0 < settings["compact_at"] <= pause.context
    if is_large:
        times.append(pause.active_at + IDLE_SECONDS * 1000)
    has_pings_left = pause.pings < settings["keep_warm"] or pause.pinged_at >= pause.about_to_expire_at
    if (is_large or 0 < settings["compact_idle_at"] <= pause.context) and not has_pings_left:
        times.append(pause.about_to_expire_at)
    return None if pause.cannot_compact else min(times, default=None)


def estimate_after(
    last: Pause, sent_at: int, tokens: Tokens, rates: tuple[Picodollars, Picodollars], window: float
) -> Estimate:
    """Return the estimate once the request that ends a pause is added. `rates` are those of a cache read and write."""
    read, write = rates
    so_far = last.estimate or Estimate()
    rate = read if sent_at < last.sent_at + last.lifetime_ms else write
    if last.is_compacted_by_saver:
        uncompacted, restarted_at = last.context + so_far.dropped, tokens.prompt + REREAD_TOKENS
        paid = tokens.cache_read * read + (restarted_at - tokens.cache_read) * write
        return Estimate(uncompacted - restarted_at, restarted_at, so_far.saving + uncompacted * rate - paid)
    is_window_full = tokens.prompt + so_far.dropped > window - COMPACTS_EARLY_BY  # so the client would have compacted
    dropped = so_far.restarted_at - tokens.prompt if is_window_full else so_far.dropped
    return Estimate(dropped, so_far.restarted_at, so_far.saving + dropped * rate)
