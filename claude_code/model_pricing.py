"""The negotiated rates in the managed setting `modelPricing`. Light enough for hooks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from claude_code.names import bare_model

if TYPE_CHECKING:
    from claude_code.settings import ClientSettings


_REQUIRED = {"input": "input", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write"}
_OPTIONAL = {"cacheWrite1h": "cache_write_1h"}
_MAX_MULTIPLIER = 10
_MAX_RATE = 10_000


def negotiated_rates(settings: ClientSettings) -> tuple[float, dict[str, Mapping[str, Any]]]:
    """The multiplier, and USD per million tokens by model. The client ignores a faulty value and keeps the rest."""
    found = settings.values("modelPricing", dict)
    managed = [pricing for path, pricing in reversed(found.items()) if path in settings.managed_paths]
    multiplier = 1.0
    rates: dict[str, Mapping[str, Any]] = {}
    for pricing in managed:
        if _is_within(pricing.get("multiplier"), _MAX_MULTIPLIER) and pricing["multiplier"]:
            multiplier = pricing["multiplier"]
        rows = pricing.get("overrides")
        for model, row in rows.items() if isinstance(rows, dict) else ():
            if isinstance(row, dict) and row.keys() >= _REQUIRED.keys():
                entry = {ours: row[theirs] for theirs, ours in (_REQUIRED | _OPTIONAL).items() if theirs in row}
                if all(_is_within(rate, _MAX_RATE) for rate in entry.values()):
                    rates[bare_model(model)] = entry
    return multiplier, rates


def _is_within(value: object, most: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= most
