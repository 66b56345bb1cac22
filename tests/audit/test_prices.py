from datetime import date
from decimal import Decimal

import pytest

from audit.prices import PriceList, load_prices
from common.errors import UserError

DAY = date(2026, 12, 25)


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
    assert PriceList().rates(model, DAY).cost(tokens) == Decimal(usd)


@pytest.mark.parametrize(("day", "usd"), [(date(2026, 11, 30), "0.0325"), (DAY, "0.015"), (date(2027, 1, 1), "0.03")])
def test_a_price_follows_the_date(day, usd):
    assert PriceList().rates("gemini-2.5-pro", day).cost((10_000, 2000, 0, 0, 0)) == Decimal(usd)


def test_a_long_prompt_counts_its_cache_and_raises_only_its_own_request():
    short, long = (0, 0, 100_000, 0, 0), (0, 0, 200_000, 0, 0)

    assert PriceList().rates("claude-haiku-5-5", DAY).cost(short, long, short) == Decimal("0.012")


PRICES = '{\n"gpt-5.5": {"input": 0.1, "output": 2}\n}\n'


@pytest.mark.parametrize(
    "content",
    [
        PRICES.encode("utf-8-sig"),
        PRICES.replace("\n", "\r\n").encode("utf-16"),
        PRICES.upper().encode(),
        PRICES.replace("0.1", '"0.1", "cache_read": null').replace("{\n", '{"v": 1, "_note": "mine",').encode(),
    ],
)
def test_the_price_file_as_people_save_it(box, content):
    rates = load_prices(str(box.write("prices.json", content))).rates("gpt-5.5-2026-04-23", DAY)

    assert rates.cost((10**6, 10**6, 10**6, 0, 0)) == Decimal("2.2")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PRICES.replace("2}", "2},"), "is not valid JSON"),
        (PRICES.replace("2}", "-2}"), "gpt-5.5.output"),
        ("[]", "the file"),
    ],
)
def test_a_bad_price_file_is_named(box, content, cause):
    with pytest.raises(UserError, match=f"prices.json.*{cause}"):
        load_prices(str(box.write("prices.json", content)))
