from decimal import Decimal

import pytest

from audit.pricing.price_list import Rates
from delegate.mission.attachments import as_text
from delegate.mission.credentials import find_credential, place
from delegate.money.budget import Spending, alerts_due
from delegate.money.costs import cost_usd, worst_case_usd
from delegate.money.tokens import Usage
from delegate.sending.protocols.outcome import Failure
from delegate.sending.retry import retry_after
from delegate.turns import Media, Turn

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
        (Failure.RATE_LIMIT, [], "", ("m", 30)),
        (Failure.RATE_LIMIT, [Failure.RATE_LIMIT], "", None),
        (Failure.EMPTY, [Failure.RATE_LIMIT], "", ("m", 0)),
        (Failure.FREE_TIER, [], "", ("gemini-3.1-flash-lite", 0)),
        (Failure.NOT_FOUND, [], "next", ("next", 0)),
        (Failure.NOT_FOUND, [], "", None),
        (Failure.TIMEOUT, [], "next", None),
        (Failure.TOO_LARGE, [], "next", None),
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
    ("model", "turn", "dearest"),
    [
        ("m", Turn("user", "가" * 100), Usage(300, 50, cache_write_tokens=300)),
        ("m", Turn("user", "", (Media("a", "image/png", b"x"),)), Usage(16_384, 50)),
        ("gpt-4o-mini", Turn("user", "", (Media("a", "image/png", b"x"),)), Usage(48_169, 50)),
        ("m", Turn("user", "", (Media("a", "application/pdf", b"x", 9, "x" * 900),)), Usage(9 * 6150 + 900, 50)),
    ],
)
def test_a_reservation_covers_the_dearest_reply(model, turn, dearest):
    assert worst_case_usd([turn], model, 50, RATES) >= cost_usd(dearest, RATES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize("text", ["# 합계를 구한다\r\ntotal = 1\r\n", "리뷰 § ×", "\x1b[31mred\x1b[0m", "똠", ""])
def test_text_is_read_as_it_was_saved(text, encoding):
    assert as_text(text.encode(encoding)) == text


@pytest.mark.parametrize("content", [b"a\0b", bytes(range(128, 256))])
def test_other_bytes_are_no_text(content):
    assert as_text(content) is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("x = 'postgres://app:hunter22@db'", ("password in a URL", 13)),
        ("token = parse_token_v2(header)", None),
        ("password = os.environ['DB_PASSWORD']", None),
    ],
)
def test_what_looks_like_a_credential(text, found):
    assert find_credential(text) == found


@pytest.mark.parametrize(("text", "where"), [("a\r\nb HERE", "name:2"), (DIFF, "src/b.py:51")])
def test_a_warning_names_the_file_and_line(text, where):
    assert place("name", text, text.index("HERE")) == where
