"""Look up other vendors' prices in genai-prices, which is too slow to import for Claude's models."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Any

from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import TieredPrices

_RATE_NAMES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def published_entry(model: str, moment: datetime, service_tier: str = "", url: str = "") -> dict[str, Any] | None:
    """Return the library's prices in the form of prices.json, or None for a model that it does not know.

    A host that it knows by its `url` has prices of its own. Any other is taken to charge what the model's maker does.
    """
    hosts = (provider.id for provider in providers if url and re.match(provider.api_pattern, url))
    host = next(hosts, "anthropic" if model.startswith("claude-") else None)
    try:
        price = calc_price(
            Usage(input_tokens=0),
            model,
            provider_id=host,
            genai_request_timestamp=moment,
            price_context={"service_tier": service_tier} if service_tier else None,
        ).model_price
    except (LookupError, ValueError):
        return None
    rates = {name: rate for name in _RATE_NAMES if (rate := getattr(price, f"{name}_mtok")) is not None}
    if not rates.keys() >= {"input", "output"}:
        return None

    def rates_above(threshold: int) -> dict[str, Decimal]:
        return {name: _rate_above(threshold, rate) for name, rate in rates.items()}

    thresholds = {tier.start for rate in rates.values() if isinstance(rate, TieredPrices) for tier in rate.tiers}
    long_prompts = [{"above": threshold, **rates_above(threshold)} for threshold in sorted(thresholds)]
    return {**rates_above(-1), "long_prompts": long_prompts}


def _rate_above(threshold: int, rate: Decimal | TieredPrices) -> Decimal:
    if isinstance(rate, TieredPrices):
        return next((tier.price for tier in reversed(rate.tiers) if tier.start <= threshold), rate.base)
    return rate
