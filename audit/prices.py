"""List prices: genai-prices, under our own dated additions, under the user's."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from importlib.resources import files
from operator import mul
from os.path import exists
from typing import TYPE_CHECKING

from claude_code.names import bare_model

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from claude_code.transcripts import Tokens

_OURS = json.loads((files("audit") / "prices.json").read_bytes(), parse_float=Decimal)
ALIAS_MODELS: dict[str, str] = _OURS["aliases"]
RATE_NAMES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")  # in the order of Tokens

_MILLION = 1_000_000


@dataclass(frozen=True)
class Rates:
    """USD per million tokens. A prompt above a threshold moves its whole request to the next tier."""

    tiers: tuple[tuple[Decimal, ...], ...]
    thresholds: tuple[int, ...] = ()

    @classmethod
    def flat(cls, prices: Mapping[str, Decimal | int | None]) -> Rates:
        return cls((_tier(prices),))

    def cost(self, *requests: Tokens) -> Decimal:
        if not self.thresholds:
            return _cost(self.tiers[0], requests)
        by_tier: dict[int, list[Tokens]] = {}
        for tokens in requests:
            prompt = sum(tokens) - tokens[1]
            by_tier.setdefault(bisect_left(self.thresholds, prompt), []).append(tokens)
        return sum((_cost(self.tiers[tier], group) for tier, group in by_tier.items()), Decimal(0))


def _cost(rates: Sequence[Decimal], requests: Sequence[Tokens]) -> Decimal:
    totals = map(sum, zip(*requests, strict=True))
    return Decimal(sum(map(mul, rates, totals))) / _MILLION


class PriceList:
    def __init__(self, users: Mapping[str, Rates] | None = None) -> None:
        self._fixed = {model: Rates.flat(prices) for model, prices in _OURS["models"].items()}
        self._fixed |= {bare_model(model): rates for model, rates in (users or {}).items()}
        self._known: dict[tuple[str, date, str], Rates | None] = {}

    def rates(self, model: str, day: date, service_tier: str = "") -> Rates | None:
        """None for a model that has no price. `day` is in UTC."""
        key = (model, day, service_tier)
        if key not in self._known:
            plain = _plain_id(model)
            names = (bare_model(model), plain, re.sub(r"-\d{4}-?\d\d-?\d\d$", "", plain))
            fixed = next((self._fixed[name] for name in names if name in self._fixed), None)
            self._known[key] = fixed or _published(plain, day, service_tier)
        return self._known[key]


def load_prices(user_file: str) -> PriceList:
    if not exists(user_file):
        return PriceList()
    from audit.price_file import read_price_file

    return PriceList({model: Rates.flat(prices) for model, prices in read_price_file(user_file).items()})


def _plain_id(model: str) -> str:
    """`global.anthropic.claude-sonnet-4-5-20250929-v1:0` and `claude-sonnet-4-5@20250929` name one model."""
    name = bare_model(model).removeprefix("models/")
    claude = re.search(r"claude-.*?(?=-v\d+(:\d+)?$|$)", name)
    return claude[0].replace("@", "-") if claude else name


def _published(model: str, day: date, service_tier: str) -> Rates | None:
    """The rates are taken once for each model and day: a call into the library for each request is too slow."""
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    try:
        price = calc_price(
            Usage(input_tokens=0),
            model,
            provider_id="anthropic" if model.startswith("claude-") else None,
            genai_request_timestamp=datetime.combine(day, time(12), UTC),
            price_context={"service_tier": service_tier} if service_tier else None,
        ).model_price
    except LookupError:
        return None
    prices = {name: getattr(price, f"{name}_mtok") for name in RATE_NAMES}
    if prices["input"] is None or prices["output"] is None:
        return None
    thresholds = sorted(
        {tier.start for rate in prices.values() if isinstance(rate, TieredPrices) for tier in rate.tiers}
    )

    def rate_above(threshold: int, rate: Decimal | TieredPrices | None) -> Decimal | None:
        if isinstance(rate, TieredPrices):
            return next((tier.price for tier in reversed(rate.tiers) if tier.start <= threshold), rate.base)
        return rate

    tiers = (_tier({name: rate_above(start, rate) for name, rate in prices.items()}) for start in (-1, *thresholds))
    return Rates(tuple(tiers), tuple(thresholds))


def _tier(prices: Mapping[str, Decimal | int | None]) -> tuple[Decimal, ...]:
    """Cached tokens with no price of their own cost what other input does."""
    rates = {name: Decimal(rate) for name, rate in prices.items() if rate is not None}
    rates.setdefault("cache_read", rates["input"])
    rates.setdefault("cache_write_1h", rates.setdefault("cache_write", rates["input"]))
    return tuple(rates[name] for name in RATE_NAMES)
