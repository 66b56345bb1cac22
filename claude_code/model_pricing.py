"""Read the negotiated rates in the managed setting `modelPricing`. Hooks can afford to import this."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from claude_code.names import bare_model
from claude_code.project import claude_folder
from common.files import read_object, replace

if TYPE_CHECKING:
    from claude_code.settings import ClientSettings


_REQUIRED = {"input": "input", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write"}
_OPTIONAL = {"cacheWrite1h": "cache_write_1h"}
_MAX_MULTIPLIER = 10
_MAX_RATE = 10_000


def negotiated_rates(settings: ClientSettings) -> tuple[float, dict[str, Mapping[str, Any]]]:
    """Return the multiplier, and USD per million tokens by model."""
    remembered = read_object(_remembered_path()).get("modelPricing")
    return _rates_in([remembered] if isinstance(remembered, dict) else _in_the_files(settings))


def remember_managed_pricing(managed_settings: Mapping[str, Any], settings: ClientSettings) -> None:
    """Store the client's `modelPricing` while it differs from the files', as it does if a server or profile sets it."""
    path, pricing = _remembered_path(), managed_settings.get("modelPricing")
    content = {"v": 1, "modelPricing": pricing if isinstance(pricing, dict) else {}}
    with suppress(OSError):  # the limits still have the client's own totals
        if _rates_in([content["modelPricing"]]) == _rates_in(_in_the_files(settings)):
            os.unlink(path)
        elif read_object(path) != content:
            replace(path, json.dumps(content).encode(), 0o600)


def _remembered_path() -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "managed-pricing.json")


def _in_the_files(settings: ClientSettings) -> list[Any]:
    found = settings.values("modelPricing", dict)
    return [pricing for path, pricing in reversed(found.items()) if path in settings.managed_paths]


def _rates_in(managed: list[Any]) -> tuple[float, dict[str, Mapping[str, Any]]]:
    """Return the multiplier and the rates. Like the client, skip an invalid value and use the rest."""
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
