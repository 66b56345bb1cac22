"""Calculate a request's maximum cost and its actual cost."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from audit.pricing.price_list import PER_USD, PriceList, Rates
from common.errors import nearest
from delegate.money.tokens import TokenUsage
from delegate.turns import Media, ThreadMessage

HIGH_DEFAULT = Rates.of({"input": 30, "output": 180})  # gpt-5.5-pro's, the most expensive model that we route to
FREE = Rates.of({"input": 0, "output": 0})

# Providers scale a picture down to a few thousand tokens, some open models to 16,384, and gpt-4o-mini to 48,169.
_IMAGE_TOKENS = 20_000
_PAGE_TOKENS = 8_000
_GPT_4O_MINI_TOKENS = 50_000
_FRAMING_TOKENS = 16  # around a message. The packet's own labels, at a token a byte, cover the first
_TYPO_LIKENESS = 0.8


class Costs:
    def __init__(self, prices: PriceList, usd_krw: Decimal) -> None:
        self._prices = prices
        self.usd_krw = usd_krw

    def rates(self, models: Sequence[str], url: str, moment: datetime, service_tier: str = "") -> Rates | None:
        """Return the rates of the first model that has a price, for that host and time."""
        found = (self._prices.rates_at(model, moment, url=url, service_tier=service_tier) for model in models if model)
        return next(filter(None, found), None)

    def misspelt_models(self, known: Collection[str]) -> dict[str, str]:
        """Map each likely typo in the user's price file to the known model that it resembles."""
        known = {model.lower() for model in known}
        today = datetime.now(UTC).date().isoformat()
        guesses = {name: nearest(name, known, _TYPO_LIKENESS) for name in self._prices.users if name not in known}
        return {name: guess for name, guess in guesses.items() if guess and not PriceList().rates(name, today)}


def cost_usd(usage: TokenUsage, rates: Rates | None) -> Decimal:
    uncached = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
    tokens = (uncached, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens, 0)
    return Decimal((rates or HIGH_DEFAULT).cost(tokens)) / PER_USD


def worst_case_usd(turns: Sequence[ThreadMessage], model: str, max_output_tokens: int, rates: Rates | None) -> Decimal:
    """Return the maximum cost: one token per byte of text, the most for each image, and the whole output limit."""
    tokens = sum(len(turn.text.encode()) for turn in turns) + _FRAMING_TOKENS * (len(turns) - 1)
    tokens += sum(_most_tokens(media, model) for turn in turns for media in turn.media)
    uncached = TokenUsage(tokens, max_output_tokens)
    written_to_cache = TokenUsage(tokens, max_output_tokens, cache_write_tokens=tokens)
    return max(cost_usd(uncached, rates), cost_usd(written_to_cache, rates))


def _most_tokens(media: Media, model: str) -> int:
    """Return the most tokens that a file can use. A PDF is billed for its text and for an image of each page."""
    per_picture = _IMAGE_TOKENS if media.kind == "image" else _PAGE_TOKENS
    if "gpt-4o-mini" in model:
        per_picture = _GPT_4O_MINI_TOKENS
    return per_picture * max(media.pages, 1) + len(media.text.encode())


def usd_per_million(rates: Rates) -> tuple[Decimal, Decimal]:
    """Return the input and output prices per million tokens, for a short prompt."""
    return cost_usd(TokenUsage(input_tokens=1), rates) * 10**6, cost_usd(TokenUsage(output_tokens=1), rates) * 10**6


def without_snapshot_date(model: str) -> str:
    return re.sub(r"-\d{4}-\d\d-\d\d$", "", model.removeprefix("models/"))
