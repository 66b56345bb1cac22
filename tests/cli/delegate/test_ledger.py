import json
import tempfile
import threading
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.jsonl import timestamp
from delegate.errors import NotSent
from delegate.money.attempt import Attempt
from delegate.money.budget import this_month
from delegate.money.ledger import Ledger
from delegate.vault.layout import Vault

WON = st.decimals(0, 10_000, places=4)


def attempt(number, status, krw):
    return Attempt(id=str(number), timestamp=timestamp(), status=status, cost_krw=krw)


@settings(max_examples=40)
@given(calls=st.lists(st.tuples(WON, st.none() | WON), max_size=8), order=st.randoms())
def test_a_ledgers_total_is_the_sum_of_its_calls(calls, order):
    """Each call is what was reserved, and what it really cost if it was ever settled."""
    with tempfile.TemporaryDirectory() as folder:
        ledgers = [Ledger(Vault(Path(folder)), Decimal(1000)) for _ in range(3)]
        for number, (reserved, _) in enumerate(calls):
            order.choice(ledgers[1:]).reserve([attempt(number, "unsettled", reserved)], past_the_limit=True)
        for number, (_, real) in order.sample(list(enumerate(calls)), len(calls)):
            if real is not None:
                order.choice(ledgers[1:]).close(attempt(number, "settled", real))

        totals = {ledger.spending(this_month()).spent_krw for ledger in ledgers}

    assert totals == {sum(reserved if real is None else real for reserved, real in calls)}


def test_a_row_that_was_half_written_at_one_look_counts_at_the_next(tmp_path):
    vault = Vault(tmp_path)
    Ledger(vault, Decimal(1000)).reserve([attempt(1, "unsettled", Decimal(7))], past_the_limit=False)
    whole, reader = vault.ledger.read_bytes(), Ledger(vault, Decimal(1000))

    spent = []
    for content in (whole[:30], whole):
        vault.ledger.write_bytes(content)
        spent.append(reader.spending(this_month()).spent_krw)

    assert spent == [0, 7]


def test_a_row_that_is_finished_while_the_ledger_is_being_read_counts(tmp_path):
    vault = Vault(tmp_path)
    vault.ledger.parent.mkdir()
    rows = b"".join(
        json.dumps(attempt(number, "settled", Decimal(1)).as_row()).encode() + b"\n" for number in range(3000)
    )
    reader = Ledger(vault, Decimal(1000))

    def write_in_pieces():
        with vault.ledger.open("ab", buffering=0) as file:
            for start in range(0, len(rows), 100):
                file.write(rows[start : start + 100])

    writer = threading.Thread(target=write_in_pieces)
    writer.start()
    while writer.is_alive():
        reader.spending(this_month())

    assert (reader.spending(this_month()).spent_krw, reader.skipped_lines) == (3000, 0)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_ledger_saved_again_as_utf_16_stops_a_call(box, vendors, encoding):
    box.write(vendors.ledger, f"{json.dumps(attempt(1, 'settled', Decimal(49_999)).as_row())}\n".encode(encoding))

    assert "Save it again as UTF-8" in vendors.send(code=2).err
    assert vendors.requests == []


def test_usage_says_what_is_left_of_a_limit_typed_in_korean(box, vendors):
    box.run("delegate", "init", "--monthly-limit", "3만원")
    box.write(vendors.ledger, f"{json.dumps(attempt(1, 'settled', Decimal(1000)).as_row())}\n")

    usage = vendors.usage()

    assert (usage["limit_krw"], usage["remaining_krw"]) == (30_000, 29_000)
    assert 1000 <= usage["forecast_krw"] <= 31_000


def ledger_holding(folder, text):
    vault = Vault(folder)
    vault.ledger.parent.mkdir()
    vault.ledger.write_bytes(text.encode())
    return Ledger(vault, Decimal(1000))


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_a_ledger_that_an_editor_saved_again_counts_in_full(tmp_path, line_end):
    rows = (attempt(number, "settled", Decimal(7)).as_row() | {"input_tokens": "12"} for number in range(3))
    ledger = ledger_holding(tmp_path, "\ufeff" + "".join(json.dumps(row) + line_end for row in rows))

    assert (ledger.spending(this_month()).spent_krw, ledger.skipped_lines) == (21, 0)
    assert [row.input_tokens for row in ledger.attempts()] == [12] * 3


def test_a_ledger_that_was_joined_into_one_line_is_not_taken_for_empty(tmp_path):
    ledger = ledger_holding(tmp_path, json.dumps([attempt(n, "settled", Decimal(7)).as_row() for n in range(3)]))

    with pytest.raises(NotSent, match="spending is unknown"):
        ledger.spending(this_month())
