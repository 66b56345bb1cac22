"""What a request may cost at worst, and what it did cost."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from audit.prices import PriceList, Rates
from delegate.providers.outcome import Usage

HIGH_DEFAULT = Rates.flat({"input": 30, "output": 180})  # gpt-5.5-pro's, the dearest model that we route to


class Costs:
    def __init__(self, prices: PriceList, usd_krw: Decimal) -> None:
        self._prices = prices
        self.usd_krw = usd_krw

    def rates(self, *models: str, service_tier: str = "") -> Rates | None:
        """Those of the first model that has a price."""
        today = datetime.now(UTC).date()
        return next(filter(None, (self._prices.rates(model, today, service_tier) for model in models if model)), None)

    def worst_case_usd(self, model: str, packet: str, max_output_tokens: int) -> Decimal:
        """A token for each byte, and the whole output cap."""
        return self.usd(Usage(len(packet.encode()), max_output_tokens), model)

    def usd(self, usage: Usage, *models: str, service_tier: str = "") -> Decimal:
        uncached = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
        rates = self.rates(*models, service_tier=service_tier) or HIGH_DEFAULT
        return rates.cost((uncached, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens, 0))


def without_snapshot_date(model: str) -> str:
    return re.sub(r"-\d{4}-\d\d-\d\d$", "", model.removeprefix("models/"))
