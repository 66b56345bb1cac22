"""No money is spent unrecorded, and none past the limit without consent."""

import json
import os
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.support.sandbox import pick
from tests.support.vendors import gpt


def attempt(number, krw, timestamp):
    row = {"v": 1, "id": str(number), "timestamp": timestamp, "model": "gpt-5.5", "status": "settled", "outcome": "ok"}
    return json.dumps(row | {"cost_krw": str(krw)}) + "\n"


def test_with_room_for_two_calls_eight_at_once_send_exactly_two(box, vendors):
    vendors.configure(monthly_limit_krw=1500)  # each reserves about 674
    the_rest_have_ended = threading.Event()
    vendors.gpt = [lambda _: the_rest_have_ended.wait(100) and gpt()]

    with ThreadPoolExecutor(8) as threads:
        calls = [threads.submit(box.run, "delegate", "--mission", "hi", code=None) for _ in range(8)]
        while sum(call.done() for call in calls) + len(vendors.requests) < 8:
            the_rest_have_ended.wait(0.05)
        the_rest_have_ended.set()

    assert sorted(call.result().code for call in calls) == [0] * 2 + [3] * 6
    assert len(vendors.requests) == 2
    assert pick(vendors.usage(), "calls", "spent_krw") == (2, 45.9)


def test_a_killed_call_stays_on_the_ledger_until_it_is_settled(box, vendors):
    vendors.gpt = [lambda _: process.kill()]
    with box.start("delegate", "--mission", "hi") as process:
        assert process.wait() == -9

    usage = vendors.usage()
    (call,) = usage["unsettled"]
    assert usage["spent_krw"] == call["cost_krw"] > 672
    assert f"delegate settle {call['id']} --krw N" in box.run("delegate", "usage").out

    box.run("delegate", "settle", call["id"], "--krw", "12.5")

    assert pick(vendors.usage(), "calls", "spent_krw", "unsettled") == (1, 12.5, [])
    assert "not an unsettled call" in box.run("delegate", "settle", call["id"], "--krw", "0", code=2).err


def test_the_month_turns_over_in_local_time(box, vendors):
    box.write(vendors.ledger, attempt(1, 100, "2026-11-30T14:59:59Z") + attempt(2, 7, "2026-11-30T15:00:00Z"))

    def spent(month, zone):
        return vendors.usage("--month", month, env={"TZ": zone})["spent_krw"]

    assert [spent("2026-11", "KST-9"), spent("2026-12", "KST-9"), spent("2026-11", "UTC")] == [100, 7, 107]


def test_an_earlier_months_spending_leaves_this_months_budget_whole(box, vendors):
    box.write(vendors.ledger, attempt(1, 50_000, "2020-01-15T00:00:00Z"))

    assert vendors.send("--json").json["month"]["spent_krw"] == 22.95


def test_each_threshold_alerts_once_and_past_the_limit_a_call_needs_consent(vendors):
    vendors.configure(monthly_limit_krw=80, max_output_tokens=10)

    alerts = [vendors.send("--json").json["alerts"] for _ in range(4)]
    refusal = vendors.send(code=3).err
    alerts.append(vendors.send("--json", "--confirm", "budget").json["alerts"])

    assert [[alert.split()[6] for alert in given] for given in alerts] == [[], ["50%"], ["80%"], ["100%"], []]
    assert "With 91.80 won used this month" in refusal
    assert len(vendors.requests) == 5


def test_a_retry_needs_room_too(vendors):
    vendors.configure(monthly_limit_krw=680)
    vendors.gpt = [gpt("")]

    assert "--confirm budget" in vendors.send(code=1).err
    assert len(vendors.requests) == 1


def test_both_reserves_for_the_two_together(vendors):
    vendors.configure(monthly_limit_krw=800)

    assert "--confirm budget" in vendors.send("--vendor", "both", "--confirm", "parallel", code=3).err
    assert vendors.attempts() == []


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("elsewhere", path)])
def test_no_usable_ledger_no_call(vendors, make):
    vendors.ledger.parent.mkdir()
    make(vendors.ledger)

    assert "is not usable" in vendors.send(code=2).err
    assert vendors.requests == []


def test_a_ledger_as_an_editor_or_a_crash_leaves_it(box, vendors):
    vendors.send()
    rows = vendors.ledger.read_text()
    box.write(vendors.ledger, ("\ufeff" + rows.replace("\n", "\r\n\r\n") + '{"v":1,"id":"to').encode())

    assert "Spending may be higher than shown" in vendors.send().out

    assert pick(vendors.usage(), "calls", "spent_krw", "skipped_lines") == (2, 45.9, 1)
    box.write(vendors.ledger, (rows * 2).encode("utf-16"))
    assert "Save it again as UTF-8" in vendors.send(code=2).err


def test_a_misspelt_limit_stops_the_call(vendors):
    vendors.configure(monthly_limit=100)

    assert "Did you mean 'monthly_limit_krw'?" in vendors.send(code=2).err
    assert vendors.requests == []


def test_so_does_a_misspelt_vault_or_file_name(box, vendors):
    vendors.configure(vault="~/.delegte", keys_from_environment=True)
    assert "does not exist" in vendors.send(code=2, env={"OPENAI_API_KEY": "sk-inherited"}).err

    box.user_config.rename(box.user_config.with_suffix(".yml"))
    assert "model-guard.yml 파일은 읽히지 않아" in vendors.send(code=2).err


def test_a_forged_cache_changes_no_limit(box, vendors):
    vendors.configure(monthly_limit_krw=1)
    box.hook("UserPromptSubmit", "delegate-hook", prompt="hi")
    (entry,) = (box.home / ".cache/agent-model-guard").glob("delegate-*.json")
    stamp, _, body = entry.read_bytes().split(b"\n", 2)
    forged = json.dumps(json.loads(body) | {"monthly_limit_krw": "9999999"}).encode()
    entry.write_bytes(b"%s\n%d\n%s" % (stamp, zlib.crc32(forged), forged))

    assert "the limit of 1 won" in vendors.send(code=3).err


def test_a_priority_reply_is_priced_as_one(vendors):
    vendors.gpt = [gpt(service_tier="priority")]

    assert vendors.send("--json").json["results"][0]["cost_usd"] == 0.04098


def test_a_model_with_no_price_gets_a_high_one_until_the_user_gives_theirs(box, vendors):
    vendors.gpt = [gpt(model="gpt-house-1", tokens=(1000, 1000), cached=0)]

    (unpriced,) = vendors.send("--model", "gpt-house-1", "--json").json["results"]
    box.write(vendors.ledger.with_name("llm_pricing.json"), {"gpt-house-1": {"input": 1, "output": 2}})
    (priced,) = vendors.send("--model", "gpt-house-1", "--json").json["results"]

    assert "no known price" in unpriced["notices"][0]
    assert (unpriced["cost_usd"], priced["cost_usd"], priced["notices"]) == (0.21, 0.003, [])
    assert [Decimal(row["usd_krw"]) for row in vendors.attempts()] == [1400, 1400]

    assert "at 4.20 won" in box.run("delegate", "settle", unpriced["id"]).out
    assert vendors.usage()["spent_krw"] == 8.4
    assert box.run("delegate", "show", unpriced["id"], "--json").json["cost_krw"] == 4.2
    box.run("delegate", "settle", priced["id"], "--krw", "0", code=2)


def test_a_mistyped_model_in_the_price_file_is_pointed_out(box, vendors):
    prices = {"input": 1, "output": 2}
    box.write(vendors.ledger.with_name("llm_pricing.json"), dict.fromkeys(("gtp-5.5", "gpt-5.4", "mine"), prices))

    (notice,) = vendors.send("--dry-run", "--json").json["requests"][0]["notices"]

    assert "unknown model gtp-5.5. Did you mean gpt-5.5?" in notice
