"""Measure `delegate` against vendors on loopback."""

import shutil
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.generate import write_rows
from benchmarks.measure import Command, Result, median_seconds, ratio
from common.jsonl import timestamp
from tests.support.loopback import serve
from tests.support.sandbox import BIN, Sandbox
from tests.support.vendors import Vendors, gemini, gpt

_SEND = [BIN / "delegate", "--mission", "hello"]


def calls(box: Sandbox) -> Iterator[Result]:
    vendors = Vendors(box)
    with serve(vendors.answer) as vendors.url:
        vendors.configure(monthly_limit_krw=10**9)
        vendors.save_keys()
        busy = shutil.copytree(vendors.vault, box.top / "busy")
        write_rows(busy / "_logs" / "llm_usage.jsonl", _ledger_rows(100_000))
        short, long = median_seconds(box, [Command(_SEND), Command(_SEND, env={"DELEGATE_VAULT": str(busy)})], 9)
        yield Result("a ledger of 100,000 rows adds", long - short, "s", 0.5, f"{long / short:.2f} x a call with none")

        vendors.gpt, vendors.gemini = [lambda _: time.sleep(5) or gpt()], [lambda _: time.sleep(4) or gemini()]
        both = Command([*_SEND, "--vendor", "both", "--confirm", "parallel"])
        yield ratio(
            "both (5 s and 4 s) / the slower alone", *median_seconds(box, [both, Command(_SEND)], 3), at_most=1.2
        )


def _ledger_rows(count: int) -> Iterator[dict[str, Any]]:
    """All in this month, which is the worst case."""
    common = {"v": 1, "timestamp": timestamp(), "vendor": "gpt", "model": "gpt-5.5", "usd_krw": "1400"}
    common |= {"input_tokens": 1200, "output_tokens": 500, "cache_read_tokens": 0, "cache_write_tokens": 0}
    for number in range(count // 2):
        row = common | {"id": f"20261225-120000-{number:06x}", "cost_usd": "0.016392"}
        yield row | {"status": "unsettled", "outcome": "sent", "deadline": common["timestamp"], "cost_krw": "673.505"}
        yield row | {"status": "settled", "outcome": "ok", "cost_krw": "22.948800"}
