import tempfile
from decimal import Decimal
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from audit.jsonl import timestamp
from delegate.budget import this_month
from delegate.ledger import Ledger
from delegate.messages import Messages
from delegate.vault import Vault

WON = st.decimals(0, 10_000, places=4)


@settings(max_examples=40)
@given(calls=st.lists(st.tuples(WON, st.none() | WON), max_size=8), order=st.randoms())
def test_a_ledgers_total_is_the_sum_of_its_calls(calls, order):
    """Each call is what was reserved, and what it really cost if it was ever settled."""
    common = {"timestamp": timestamp(), "deadline": "", "model": "m", "input_tokens": 0, "output_tokens": 0}
    rows = [common | {"id": str(number), "outcome": "sent", "cost_usd": "0"} for number in range(len(calls))]
    with tempfile.TemporaryDirectory() as folder:
        ledgers = [Ledger(Vault(Path(folder)), Decimal(1000), Messages("en")) for _ in range(3)]
        for row, (reserved, _) in zip(rows, calls, strict=True):
            order.choice(ledgers[1:]).reserve(
                [row | {"status": "unsettled", "cost_krw": str(reserved)}], past_the_limit=True
            )
        for row, (_, real) in order.sample(list(zip(rows, calls, strict=True)), len(rows)):
            if real is not None:
                order.choice(ledgers[1:]).close(row | {"status": "settled", "cost_krw": str(real)})

        totals = {
            (spending.calls, spending.spent_krw) for spending in (ledger.spending(this_month()) for ledger in ledgers)
        }

    assert totals == {(len(calls), sum(reserved if real is None else real for reserved, real in calls))}
