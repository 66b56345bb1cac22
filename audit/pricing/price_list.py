"""Calculate what usage costs, on the model that served it or on another. Hooks can afford to import this."""

from __future__ import annotations

import json
import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from audit.usage import Request, Subtotal, Terms, subtotals
from claude_code.names import bare_model
from common.cache import Sources, cached
from common.files import read_bytes

if TYPE_CHECKING:
    from datetime import datetime

    from claude_code.billing import SessionBill


PriceEntry = Mapping[str, Any]  # a model's prices, as prices.json has them

Picodollars = int  # whole numbers, so that a sum is exact in any order
TokenPrices = Sequence[Picodollars]  # in the order of Tokens

PER_USD = 10**12

_TABLE = json.loads(read_bytes(os.path.join(os.path.dirname(__file__), "prices.json")))
_PER_MILLION_TOKENS = PER_USD // 10**6
_WEB_SEARCH: Picodollars = round(_TABLE["web_search"] * PER_USD)


def usd(amount: Picodollars) -> float:
    return amount / PER_USD


def usd_if_known(amount: Picodollars | None) -> float | None:
    return None if amount is None else amount / PER_USD


def token_cost(tokens: Sequence[int], rates: TokenPrices) -> Picodollars:
    fresh, output, read, written_5m, written_1h = tokens
    return fresh * rates[0] + output * rates[1] + read * rates[2] + written_5m * rates[3] + written_1h * rates[4]


def alias_model(alias: str, day: str = "9999") -> str:
    """Return the model that an alias meant on a day, by default the newest. Other names are returned unchanged."""
    releases: dict[str, str] = _TABLE["aliases"].get(bare_model(alias), {})
    released = [date for date in releases if date <= day]
    return releases[max(released, default=min(releases))] if releases else alias


def releases_of(alias: str) -> list[str]:
    """Return the model IDs of an alias's family, oldest first."""
    return list(_TABLE["aliases"][alias].values())


class Rates(NamedTuple):
    """The price of each kind of token. A prompt above a threshold moves its whole request to the next tier."""

    tiers: tuple[tuple[Picodollars, ...], ...]
    thresholds: tuple[int, ...]

    @classmethod
    def of(cls, entry: PriceEntry, day: str = "", factor: float = 1) -> Rates:
        """Build rates from USD per million tokens. Only `input` and `output` are required."""
        long_prompts = [tier for tier in entry.get("long_prompts", ()) if day < tier.get("until", "9999")]
        tiers = tuple(_tier(prices, factor) for prices in (entry, *long_prompts))
        return cls(tiers, tuple(tier["above"] for tier in long_prompts))

    def cost(self, tokens: Sequence[int], prompt: int | None = None) -> Picodollars:
        """Return the cost of one request, or of several whose prompts were all about as long as `prompt`."""
        if prompt is None:
            prompt = sum(tokens) - tokens[1]
        return token_cost(tokens, self.tiers[bisect_left(self.thresholds, prompt)])


class ClientPricing(NamedTuple):
    """The Claude Code settings that change its own bill."""

    multiplier: float
    rates: dict[str, PriceEntry]  # by model
    deployments: dict[str, str]  # a deployment's name or an ARN, to the Claude model behind it


_AT_LIST_PRICE = ClientPricing(1, {}, {})


class PriceList:
    def __init__(self, users: Mapping[str, PriceEntry] | None = None, client: ClientPricing = _AT_LIST_PRICE) -> None:
        self.users = {bare_model(model): entry for model, entry in (users or {}).items()}
        self.client = client
        self.estimates: dict[str, float] = {}  # by model, its price as a multiple of the newest Opus's
        self._web_search = round(_WEB_SEARCH * client.multiplier)
        self._entries: dict[tuple[str, str, str], PriceEntry | None] = {}
        self._billed: dict[tuple[Terms, str, str], Rates | None] = {}

    def is_clients(self, model: str) -> bool:
        """Return whether Claude Code bills a model as we do: it is Claude's, and the user has not priced it."""
        plain = _plain_id(self.model_behind(model))
        return plain.startswith("claude-") and self.users.keys().isdisjoint((bare_model(model), plain, _undated(plain)))

    def with_estimates(self, models: Iterable[str], bills: Iterable[SessionBill]) -> PriceList:
        """Return a list that also prices those of these Claude models that are newer than our table.

        Each costs what the newest Opus does, as in a client that does not know it, scaled to the client's bill for it.
        """
        opus = _TABLE["models"][alias_model("opus")]
        day = next(reversed(_TABLE["aliases"]["opus"]))
        unknown = {
            bare_model(model)
            for model in models
            if self.is_clients(model) and not self._billed_rates(Terms(model), day, "")
        }
        if not unknown:
            return self
        prices = PriceList(self.users, self.client)
        prices.estimates = dict.fromkeys(unknown, 1.0)
        billed = [(bare_model(model), used) for bill in bills for model, used in bill.by_model.items()]
        for model, used in sorted(billed, key=lambda pair: sum(pair[1].tokens)):
            as_opus = Rates.of(opus, day, self.client.multiplier).cost(used.tokens, 0)
            for_tokens = used.cost_usd * PER_USD - used.web_searches * self._web_search
            if model in unknown and as_opus and for_tokens > 0:
                prices.estimates[model] = for_tokens / as_opus
        return prices

    def model_behind(self, served_model: str) -> str:
        deployments = self.client.deployments
        return deployments.get(bare_model(served_model), served_model) if deployments else served_model

    def rates(self, model: str, day: str, service_tier: str = "") -> Rates | None:
        """Return a model's rates on a day (YYYY-MM-DD, in UTC), or None if it has no price."""
        entry = self._entry(model, day, service_tier)
        return Rates.of(entry, day) if entry else None

    def rates_at(self, model: str, moment: datetime, *, url: str, service_tier: str = "") -> Rates | None:
        """Return a model's rates on the host at `url` at that hour, or None if it has no price there."""
        from audit.pricing.published import published_entry

        entry = self._own_entry(model) or published_entry(_plain_id(model), moment, service_tier, url)
        return Rates.of(entry, moment.date().isoformat()) if entry else None

    def price(self, subtotal: Subtotal, as_model: str = "") -> Picodollars | None:
        """Return the cost on the model that ran, or on `as_model`, or None if that has no price."""
        rates = self.token_rates(subtotal, as_model)
        if rates is None:
            return None
        return token_cost(subtotal.tokens, rates) + subtotal.web_searches * self._web_search

    def token_rates(self, subtotal: Subtotal, as_model: str = "") -> tuple[Picodollars, ...] | None:
        """Return the price of each of the five kinds of token in a subtotal."""
        key = (subtotal.terms, subtotal.time[:10], as_model)
        try:
            rates = self._billed[key]
        except KeyError:
            rates = self._billed[key] = self._billed_rates(*key)
        return rates.tiers[bisect_left(rates.thresholds, subtotal.longest_prompt)] if rates else None

    def total(self, usage: Iterable[Subtotal], as_model: str = "") -> Picodollars | None:
        """Return the cost of everything that has a price, or None if nothing has."""
        prices = [price for subtotal in usage if (price := self.price(subtotal, as_model)) is not None]
        return sum(prices) if prices else None

    def cost(self, *requests: Request) -> Picodollars | None:
        return self.total(subtotals(requests))

    def _billed_rates(self, terms: Terms, day: str, as_model: str) -> Rates | None:
        model = as_model if as_model and not terms.is_advisor else terms.model  # an advisor keeps its own model
        model = alias_model(model, day)
        if negotiated := self._negotiated_entry(model):  # a negotiated rate includes every premium
            return Rates.of(negotiated, day, self.client.multiplier)
        entry = self._own_entry(model) or self._entry(self.model_behind(model), day, "")
        scale = 1 if entry else self.estimates.get(bare_model(model))
        if scale is None:
            return None
        entry = entry or _TABLE["models"][alias_model("opus")]
        factor = scale * self.client.multiplier * (_TABLE["us_only"] if terms.us_only else 1)
        if terms.fast:
            factor *= entry.get("fast", 1)
        if _is_regional(terms.model) and not terms.us_only:
            factor *= entry.get("regional", 1)
        return Rates.of(entry, day, factor)

    def _negotiated_entry(self, model: str) -> PriceEntry | None:
        """Return the organization's rates. A row for the exact ID comes before one for all of the model's IDs."""
        rates = self.client.rates
        by_model = {_undated(_plain_id(name)): entry for name, entry in rates.items() if "arn:" not in name}
        return rates.get(bare_model(model)) or by_model.get(_undated(_plain_id(self.model_behind(model))))

    def _entry(self, model: str, day: str, service_tier: str) -> PriceEntry | None:
        key = (model, day, service_tier)
        if key not in self._entries:
            self._entries[key] = self._own_entry(model) or _published_entry(_plain_id(model), day, service_tier)
        return self._entries[key]

    def _own_entry(self, model: str) -> PriceEntry | None:
        """Return the user's entry, or else ours. The user's rates include their region, but not fast mode."""
        plain = _plain_id(model)
        undated = _undated(plain)
        ours: PriceEntry | None = _TABLE["models"].get(undated)
        for name in (bare_model(model), plain, undated):
            if name in self.users:
                return {"fast": (ours or {}).get("fast", 1), **self.users[name]}
        return ours


def load_prices(user_file: str, client: ClientPricing = _AT_LIST_PRICE) -> PriceList:
    """Return the price list, with the user's file if it exists. Raises UserError if that is invalid, or OSError."""
    if not os.path.exists(user_file):
        return PriceList(client=client)
    return PriceList(cached("prices", [user_file], _read_user_file), client)


def _read_user_file(sources: Sources) -> Mapping[str, PriceEntry]:
    from audit.pricing.user_file import read_price_file

    return {model: entry for path in sources for model, entry in read_price_file(path).items()}


def _published_entry(model: str, day: str, service_tier: str) -> PriceEntry | None:
    from datetime import datetime

    from audit.pricing.published import published_entry

    return published_entry(model, datetime.fromisoformat(f"{day}T12:00Z"), service_tier)


@cache
def _plain_id(model: str) -> str:
    """Return a model's ID without a provider's additions, such as `global.anthropic.` or `@20250929`."""
    name = bare_model(model).removeprefix("models/")
    claude = re.search(r"claude-.*?(?=-v\d+(:\d+)?$|$)", name)
    return claude[0].replace("@", "-") if claude else name


@cache
def _undated(model: str) -> str:
    return re.sub(r"-\d{4}-?\d\d-?\d\d$", "", model)


def _is_regional(model: str) -> bool:
    """Return whether an ID names a region, for which Bedrock and Vertex charge more."""
    return (".anthropic." in model or "/locations/" in model) and not re.search(r"\bglobal[./]", model)


def _tier(prices: PriceEntry, factor: float) -> tuple[Picodollars, ...]:
    """Return the rates in the order of Tokens. Cached tokens with no price of their own cost as much as input."""
    cache_read = prices.get("cache_read", prices["input"])
    cache_write = prices.get("cache_write", prices["input"])
    rates = (prices["input"], prices["output"], cache_read, cache_write, prices.get("cache_write_1h", cache_write))
    return tuple(round(float(rate) * factor * _PER_MILLION_TOKENS) for rate in rates)
