"""What gateways and local servers say of a call: its cost, its end and its errors."""

import pytest

from tests.support.loopback import Response
from tests.support.sandbox import pick
from tests.support.vendors import chat

COUNTS = {"prompt_tokens": 10_000, "completion_tokens": 100, "total_tokens": 10_100}


def result_of(vendors, *arguments, code=0):
    return vendors.send("--vendor", "house", *arguments, "--json", code=code).json["results"][0]


@pytest.mark.parametrize(("model", "cost", "krw"), [("openai/gpt-5.4-mini", 0.00465, 6.51), ("org/model:free", 0, 0)])
def test_a_stated_cost_is_the_cost(vendors, model, cost, krw):
    vendors.add_house()
    vendors.house = [chat(model=model, usage=COUNTS | {"cost": cost})]

    assert pick(result_of(vendors, "--model", model), "cost_usd", "cost_krw", "notices") == (cost, krw, [])
    assert pick(vendors.attempts()[0], "status", "cost_usd") == ("settled", str(cost))


@pytest.mark.parametrize(
    ("cached", "usd"),
    [
        ({"prompt_cache_hit_tokens": 9000}, 0.0021),  # 1,000 x 1 + 9,000 x 0.1 + 100 x 2
        # 1,000 x 1 + 5,000 x 0.1 + 4,000 x 1.25 + 100 x 2
        ({"prompt_tokens_details": {"cached_tokens": 5000, "cache_write_tokens": 4000}}, 0.0067),
    ],
)
def test_cached_tokens_are_billed_at_their_own_rates(box, vendors, cached, usd):
    vendors.add_house()
    prices = {"input": 1, "cache_read": 0.1, "cache_write": 1.25, "output": 2}
    box.write(vendors.ledger.with_name("llm_pricing.json"), {"House-7B": prices})
    vendors.house = [chat(usage=COUNTS | cached)]

    assert result_of(vendors)["cost_usd"] == usd


@pytest.mark.parametrize("finish", ["insufficient_system_resource", "aborted"])
def test_an_answer_that_the_server_broke_off_is_marked(vendors, finish):
    vendors.add_house()
    vendors.house = [chat(finish=finish)]

    assert "cut short" in result_of(vendors)["notices"][0]


def test_so_is_one_to_a_prompt_that_it_read_only_in_part(box, vendors):
    vendors.add_house()
    vendors.house = [chat(usage={"prompt_tokens": 4096, "completion_tokens": 100})]

    result = result_of(vendors, "--file", box.write("long.py", "total = total + 1\n" * 12_000))

    assert "cut short: the server counted only 4,096 tokens" in result["notices"][0]


@pytest.mark.parametrize(
    ("error", "status", "kind", "requests"),
    [
        ({"code": 402, "message": "its words"}, 200, "quota", 1),
        ({"code": 429, "message": "its words"}, 200, "rate_limit", 2),
        ("its words", 200, "server", 1),
        ("its words", 400, "bad_request", 1),
    ],
)
def test_an_error_in_a_gateways_own_form(vendors, error, status, kind, requests):
    vendors.add_house()
    vendors.house = [Response({"error": error}, status)]

    result = result_of(vendors, code=1)

    assert (result["error_kind"], result["cost_usd"], len(vendors.requests)) == (kind, 0, requests)
    assert "its words" in result["error"]
