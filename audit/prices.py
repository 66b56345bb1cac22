"""Prices in Decimal dollars, for the callers that have yet to move to `audit.pricing`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from audit.pricing import price_list
from claude_code.names import MODELS

ALIAS_MODELS = {alias: price_list.alias_model(alias) for alias in MODELS}


@dataclass(frozen=True)
class Rates:
    rates: price_list.Rates

    @classmethod
    def flat(cls, prices: Mapping[str, Decimal | int | None]) -> Rates:
        return cls(price_list.Rates.of(prices))

    @property
    def tiers(self) -> list[list[Decimal]]:
        return [[Decimal(rate) / 10**6 for rate in tier] for tier in self.rates.tiers]

    def cost(self, *requests: Sequence[int]) -> Decimal:
        return Decimal(sum(map(self.rates.cost, requests))) / price_list.PER_USD


class PriceList:
    def __init__(self, prices: price_list.PriceList | None = None) -> None:
        self._prices = prices or price_list.PriceList()

    def rates(self, model: str, day: date, service_tier: str = "") -> Rates | None:
        rates = self._prices.rates(model, day.isoformat(), service_tier)
        return Rates(rates) if rates else None


def load_prices(user_file: str) -> PriceList:
    return PriceList(price_list.load_prices(user_file))
