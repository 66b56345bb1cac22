"""What a request costs."""

import json
from datetime import datetime
from decimal import Decimal
from importlib.resources import files

import pytest

from audit.pricing.price_list import PER_USD, ClientPricing, PriceList, Rates, alias_model, load_prices
from audit.pricing.published import published_entry
from audit.usage import Request, Tokens, subtotals
from claude_code.conversations import MAIN
from claude_code.transcripts import read_transcript
from common.errors import UserError

TABLE = json.loads((files("audit.pricing") / "prices.json").read_bytes())
DAY = "2026-12-25"
NOON = f"{DAY}T12:00:00Z"
USAGE = {"input_tokens": 1000, "output_tokens": 50, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 300}
ADVISOR = {"type": "advisor_message", "model": "claude-opus-5-6", "input_tokens": 3300, "output_tokens": 1600}


@pytest.fixture
def price_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def write(content):
        (tmp_path / "prices.json").write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / "prices.json")

    return write


@pytest.fixture
def read_reply(tmp_path):
    def read(model, usage):
        message = {"id": "m1", "model": model, "usage": usage}
        (tmp_path / "s.jsonl").write_text(json.dumps({"type": "assistant", "timestamp": NOON, "message": message}))
        return read_transcript(str(tmp_path / "s.jsonl"))

    return read


def picodollars(usd):
    return Decimal(usd) * PER_USD


@pytest.mark.parametrize(
    ("model", "extra", "usd"),
    [
        ("claude-opus-5-6", {}, "0.0069"),
        ("claude-opus-5-6", {"speed": "fast"}, "0.0138"),
        ("claude-sonnet-5-6", {"speed": "fast"}, "0.00345"),
        ("claude-opus-5-6", {"inference_geo": "us"}, "0.00759"),
        ("claude-opus-5-6", {"inference_geo": "not_available", "iterations": None, "cache_creation": None}, "0.0069"),
        ("claude-opus-5-6", {"server_tool_use": {"web_search_requests": 3, "web_fetch_requests": 9}}, "0.0369"),
        ("claude-sonnet-5-6", {"iterations": [{"type": "message", **USAGE}, ADVISOR]}, "0.04865"),
        ("claude-opus-5-6", {"iterations": [ADVISOR], "speed": "fast", "inference_geo": "us"}, "0.0649"),
        ("us.anthropic.claude-opus-5-6-v1", {}, "0.00759"),
        ("global.anthropic.claude-opus-5-6-v1", {}, "0.0069"),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", {}, "0.027375"),
        ("opus", {"input_tokens": "1000", "output_tokens": 50.0}, "0.0069"),
    ],
)
def test_each_billing_field(read_reply, model, extra, usd):
    assert PriceList().cost(*read_reply(model, USAGE | extra).conversations[MAIN].requests) == picodollars(usd)


def test_a_negotiated_discount_covers_tokens_and_searches(read_reply):
    usage = USAGE | {"server_tool_use": {"web_search_requests": 3}}
    (request,) = read_reply("claude-opus-5-6", usage).conversations[MAIN].requests

    assert PriceList(client=ClientPricing(0.5, {}, {})).cost(request) == picodollars("0.01845")


@pytest.mark.parametrize("count", [float("inf"), float("nan"), -1, 10**13, "many", [1], True])
def test_an_impossible_count_is_refused(read_reply, count):
    transcript = read_reply("opus", {"input_tokens": count})

    assert (transcript.conversations, transcript.skipped_lines) == ({}, 1)


@pytest.mark.parametrize(
    ("day", "model"), [("2024-01-01", "3-7-sonnet"), ("2026-05-04", "sonnet-4-6"), ("2026-12-21", "sonnet-5-6")]
)
def test_an_alias_means_the_model_of_its_day(day, model):
    assert alias_model("sonnet", day) == f"claude-{model}"


def test_as_another_model_the_region_and_the_advisor_stay_and_fast_mode_may_not(read_reply):
    usage = USAGE | {"speed": "fast", "iterations": [ADVISOR]}
    (request,) = read_reply("eu.anthropic.claude-opus-5-6", usage).conversations[MAIN].requests

    assert PriceList().total(subtotals([request]), as_model="sonnet") == picodollars("0.003795") + picodollars("0.0452")


@pytest.mark.parametrize(
    ("model", "tokens", "usd"),
    [  # input, output, cache read, 5-minute write, 1-hour write
        ("gpt-5.5", (1000, 500, 0, 0, 0), "0.02"),
        ("gpt-5.5-2026-04-23", (176, 500, 1024, 0, 0), "0.016392"),
        ("gpt-5.5", (272_000, 1000, 0, 0, 0), "1.39"),
        ("gpt-5.5", (272_001, 1000, 0, 0, 0), "2.76501"),
        ("gpt-5.4-mini", (10_000, 2000, 0, 0, 0), "0.0165"),
        ("gpt-5.4-nano", (10_000, 2000, 0, 0, 0), "0.0045"),
        ("gpt-5.1-codex", (10_000, 2000, 0, 0, 0), "0.0325"),
        ("o3", (10_000, 2000, 0, 0, 0), "0.036"),
        ("gpt-5.5-pro", (2000, 10_000, 0, 0, 0), "1.86"),
        ("gpt-6.2-sol", (1000, 2000, 4000, 5000, 0), "0.0349"),
        ("models/gemini-3.1-pro-preview", (200, 500, 1000, 0, 0), "0.0066"),
        ("gemini-3.1-pro-preview", (200_000, 1000, 0, 0, 0), "0.412"),
        ("gemini-3.1-pro-preview", (200_001, 1000, 0, 0, 0), "0.818004"),
        ("gemini-3.1-flash-lite-preview", (10_000, 2000, 0, 0, 0), "0.0055"),
        ("gemini-3.8-flash", (10_000, 2000, 0, 0, 0), "0.015"),
        ("claude-opus-5-5[1m]", (100, 2000, 50_000, 4000, 6000), "0.1184"),
        ("claude-opus-5-6", (100, 2000, 50_000, 4000, 6000), "0.1184"),
        ("claude-sonnet-5-5", (100, 2000, 50_000, 10_000, 0), "0.0502"),
        ("claude-fable-5-2", (100, 2000, 50_000, 0, 10_000), "0.2508"),
        ("claude-haiku-5-5", (100_001, 1000, 0, 0, 0), "0.0525005"),
    ],
)
def test_worked_examples(model, tokens, usd):
    assert PriceList().rates(model, DAY).cost(tokens) == picodollars(usd)


@pytest.mark.parametrize(("day", "usd"), [("2026-11-30", "0.0325"), (DAY, "0.015"), ("2027-01-01", "0.03")])
def test_a_price_follows_the_date(day, usd):
    assert PriceList().rates("gemini-2.5-pro", day).cost((10_000, 2000, 0, 0, 0)) == picodollars(usd)


def test_a_long_prompt_counts_its_cache_and_raises_only_its_own_request():
    short, long = (Request("", NOON, "claude-haiku-5-5", "", Tokens(cache_read=n)) for n in (100_000, 200_000))

    assert PriceList().cost(short, long, short) == picodollars("0.012")


PRICES = '{\n"gpt-5.5": {"input": 0.1, "output": 2}\n}\n'


@pytest.mark.parametrize(
    "content",
    [
        PRICES.encode("utf-8-sig"),
        PRICES.replace("\n", "\r\n").encode("utf-16"),
        PRICES.upper().encode(),
        PRICES.replace("2}", '2, "note": "from their site"}'),
        PRICES.replace("0.1", '"0.1", "cache_read": null').replace("{\n", '{"v": 1, "_note": "mine",').encode(),
    ],
)
def test_the_price_file_as_people_save_it(price_file, content):
    rates = load_prices(price_file(content)).rates("gpt-5.5-2026-04-23", DAY)

    assert rates.cost((10**6, 10**6, 10**6, 0, 0)) == picodollars("2.2")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PRICES.replace("2}", "2},"), "is not valid JSON"),
        (PRICES.replace("2}", "-2}"), "gpt-5.5.output"),
        (PRICES.replace("2}", '2, "cache_reed": 1}'), "cache_reed"),
        ("[]", "the file"),
    ],
)
def test_a_bad_price_file_is_named(price_file, content, cause):
    with pytest.raises(UserError, match=f"prices.json.*{cause}"):
        load_prices(price_file(content))


@pytest.mark.parametrize("day", ["2026-03-01", DAY])
@pytest.mark.parametrize("model", [name for name in TABLE["models"] if not name.endswith("5-6")])  # too new for it
def test_our_table_agrees_with_genai_prices(model, day):
    assert PriceList().rates(model, day) == Rates.of(
        published_entry(model, datetime.fromisoformat(f"{day}T12:00Z")), day
    )
