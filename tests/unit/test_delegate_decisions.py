from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from audit.pricing.price_list import PriceList, Rates
from delegate.mission.packet import NamedText
from delegate.money.budget import Spending, alerts_due
from delegate.money.costs import Costs, cost_usd, usd_per_million, worst_case_usd
from delegate.money.tokens import TokenUsage
from delegate.sending.protocols.outcome import was_read_in_part
from delegate.sending.retry import retry_after
from delegate.text import as_text
from delegate.turns import Media, ThreadMessage

RATES = Rates.of({"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5})
DIFF = """diff --git a/a.py b/a.py
@@ -1 +1 @@
-one
+two
diff --git a/src/b.py b/src/b.py
--- a/src/b.py
+++ b/src/b.py
@@ -40,3 +50,3 @@
 kept
-gone
+HERE
"""


@pytest.mark.parametrize(
    ("failure", "earlier", "successor", "retry"),
    [
        ("rate_limit", [], "", ("m", 30)),
        ("rate_limit", ["rate_limit"], "", None),
        ("empty", ["rate_limit"], "", ("m", 0)),
        ("free_tier", [], "", ("gemini-3.1-flash-lite", 0)),
        ("not_found", [], "next", ("next", 0)),
        ("not_found", [], "", None),
        ("timeout", [], "next", None),
        ("too_large", [], "next", None),
    ],
)
def test_the_retry_table(failure, earlier, successor, retry):
    found = retry_after(failure, earlier, "m", successor=successor, wait_seconds=30)

    assert (found and (found.model, found.wait_seconds)) == retry


@pytest.mark.parametrize(("spent", "krw", "fits"), [(60, 40, True), (60, 41, False), (200, 0, True)])
def test_what_fits_in_the_month(spent, krw, fits):
    assert Spending("2026-12", 1, Decimal(spent), Decimal(100)).has_room_for(Decimal(krw)) == fits


@pytest.mark.parametrize(("spent", "given", "due"), [(49, [], []), (50, [], [50]), (100, [50], [80, 100])])
def test_which_alerts_are_due(spent, given, due):
    assert alerts_due(Decimal(spent), Decimal(100), given) == due


@pytest.mark.parametrize(
    ("model", "turn", "most_expensive"),
    [
        ("m", ThreadMessage("user", "가" * 100), TokenUsage(300, 50, cache_write_tokens=300)),
        ("m", ThreadMessage("user", "", (Media("a", "image/png", b"x"),)), TokenUsage(16_384, 50)),
        ("gpt-4o-mini", ThreadMessage("user", "", (Media("a", "image/png", b"x"),)), TokenUsage(48_169, 50)),
        (
            "m",
            ThreadMessage("user", "", (Media("a", "application/pdf", b"x", 9, "x" * 900),)),
            TokenUsage(9 * 6150 + 900, 50),
        ),
    ],
)
def test_a_reservation_covers_the_most_expensive_reply(model, turn, most_expensive):
    assert worst_case_usd([turn], model, 50, RATES) >= cost_usd(most_expensive, RATES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize(
    "text", ["# 합계를 구한다\r\ntotal = 1\r\n", "리뷰 § ×", "\x1b[31mred\x1b[0m", "25°C ± 2", "똠", ""]
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert as_text(text.encode(encoding)) == text


@pytest.mark.parametrize("content", [b"a\0b", bytes(range(128, 256))])
def test_other_bytes_are_no_text(content):
    assert as_text(content) is None


@pytest.mark.parametrize(("text", "where"), [("a\r\nb HERE", "name:2"), (DIFF, "src/b.py:51")])
def test_a_warning_names_the_file_and_line(text, where):
    file = NamedText("name", text, ".").by_file()[-1]

    assert file.place(file.text.index("HERE")) == where


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("a/my file.py b/my file.py", "my file.py"),
        ("a/old b/new", "new"),
        ('"a/t\\tb" "b/t\\tb"', "t\\tb"),
        ("x/y.py x/y.py", "y.py"),
        ("src/y.py src/y.py", "src/y.py"),
    ],
)
def test_a_change_goes_by_its_files_name(header, name):
    assert [file.name for file in NamedText("stdin", f"diff --git {header}\n", ".").by_file()] == [name]


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        (TokenUsage(1000, 100), "0.003"),  # 1,000 x 2 + 100 x 10
        (TokenUsage(1000, 100, cache_read_tokens=900), "0.00129"),  # 100 x 2 + 900 x 0.1 + 100 x 10
        (TokenUsage(1000, 100, cache_write_tokens=400), "0.0032"),  # 600 x 2 + 400 x 2.5 + 100 x 10
        (TokenUsage(10_000, 2000, 4000, 5000), "0.0349"),  # 1,000 x 2 + 4,000 x 0.1 + 5,000 x 2.5 + 2,000 x 10
    ],
)
def test_each_token_is_billed_once_at_its_own_rate(usage, usd):
    assert cost_usd(usage, RATES) == Decimal(usd)


def test_a_reservation_is_every_byte_written_to_the_cache_and_the_whole_cap():
    assert worst_case_usd([ThreadMessage("user", "가" * 100)], "m", 50, RATES) == Decimal(
        "0.00125"
    )  # 300 x 2.5 + 50 x 10


@pytest.mark.parametrize(
    ("model", "url", "hour", "usd"),
    [
        ("deepseek-flash", "https://api.deepseek.com/v1", 12, ("0.15", "0.6")),
        ("deepseek-flash", "https://api.deepseek.com/v1", 2, ("0.3", "1.2")),
        ("gpt-5.5", "http://127.0.0.1:1/v1", 2, ("5", "30")),
        ("deepseek-flash", "https://api.groq.com/openai/v1", 12, None),
    ],
)
def test_the_price_is_the_hosts_and_the_hours(model, url, hour, usd):
    rates = Costs(PriceList(), Decimal(1400)).rates([model], url, datetime(2026, 12, 23, hour, tzinfo=UTC))

    assert (rates and usd_per_million(rates)) == (usd and tuple(map(Decimal, usd)))


@pytest.mark.parametrize(("today", "forecast"), [(date(2026, 12, 10), 186), (date(2027, 1, 2), 60)])
def test_the_forecast_is_the_daily_average_over_the_month(today, forecast):
    assert Spending("2026-12", 1, Decimal(60), Decimal(100)).forecast_krw(today) == forecast


@pytest.mark.parametrize(
    ("size", "tokens", "is_cut"),
    [(214_000, 4096, True), (30_000, 4096, True), (16_000, 4096, False), (30_000, 5000, False), (500, 1, False)],
)
def test_a_prompt_that_a_server_read_only_in_part(size, tokens, is_cut):
    assert was_read_in_part([ThreadMessage("user", "x" * size)], tokens) == is_cut
