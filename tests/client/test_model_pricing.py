"""Negotiated rates, against the real client's own bill."""

import pytest

from tests.support.client import spawn
from tests.support.managed import managed_machine

ROW = {"input": 1, "output": 7, "cacheRead": 0.3, "cacheWrite": 2}
PREMIUMS = {"speed": "fast", "inference_geo": "us", "server_tool_use": {"web_search_requests": 3}}


@pytest.mark.parametrize(
    ("pricing", "usage"),
    [
        ({"multiplier": 0.5}, PREMIUMS),
        ({"multiplier": 0.8, "overrides": {"claude-opus-5-6": ROW}}, PREMIUMS),
        ({"overrides": {"us.anthropic.claude-opus-5-6": ROW | {"cacheWrite1h": 3}, "CLAUDE-SONNET-5-6": ROW}}, {}),
        ({"multiplier": 11, "overrides": {"claude-opus-5-6": {"input": 1}, "claude-sonnet-5-6": ROW}}, {}),
    ],
    ids=["a discount", "a row", "spellings", "errors"],
)
def test_our_costs_follow_model_pricing_as_the_clients_do(box, claude, pricing, usage):
    folder, claude.prefix = managed_machine(box)
    box.write(folder / "managed-settings.json", {"modelPricing": pricing})
    box.write(".claude/settings.json", {"modelPricing": {"multiplier": 0.1}})  # which only an administrator may set

    session = claude.run(spawn("Plan", "a", model="sonnet"), usage=usage)

    total = box.run(*claude.prefix, "audit", "scan", "--json").json["total"]
    assert total["cost_usd"] + total["main_cost_usd"] == pytest.approx(session.result["total_cost_usd"], abs=1e-9)
