"""What the saver is counted to have cost and saved, against figures worked out by hand."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from audit import saver_ledger
from audit.pricing.price_list import PER_USD
from hooks.server.limits.day import main_spent_today, spent_today
from tests.unit.machine import write


@pytest.mark.parametrize(
    ("pause", "read", "counted"),
    [
        (200, 100_000, (0, 0, 0, 0)),
        (280, 100_000, (1, 0.02, 0, -0.02)),  # the cache would have lasted
        (600, 100_000, (2, 0.04, 1, 0.48 - 0.04)),
        (600, 0, (2, 0.04, 0, -0.04)),  # the prompt changed meanwhile
        (900, 100_000, (2, 0.04, 0, -0.04)),  # something else kept it warm
    ],
)
def test_pings_are_counted_net_of_wasted_ones(session, pause, read, counted):
    session.configure(keep_warm=2)
    session.request(100_000)
    session.wait(pause)
    session.request(101_000 - read, read)

    assert session.pings() == pytest.approx(counted)
    assert main_spent_today() == pytest.approx(0.5 + counted[1] + (0.025 if read else 0.505))


def test_a_prefix_that_other_sessions_share_is_not_counted_as_saved(session):
    session.configure(keep_warm=1)
    session.begin("s2", first_read=10_000)
    session.request(100_000, lifetime="1h")
    session.wait(4000)
    session.request(0, 100_000)

    assert session.pings() == pytest.approx((1, 0.02, 1, 0.09 * 7.8 - 0.02))


def test_an_agents_pings_are_in_its_own_cost(session):
    session.configure(keep_warm=1)
    session.start_agent("a")
    session.request(50_000, 50_000, agent_id="a")
    session.wait(400)
    session.request(0, 100_000, agent_id="a")

    assert (*session.pings(), spent_today(), main_spent_today()) == pytest.approx((1, 0.02, 1, 0.46, 0.3, 0))


def test_a_ping_that_misses_the_one_hour_cache_is_billed_for_that(session):
    session.configure(keep_warm=1)
    session.pings_miss = True
    session.request(100_000, lifetime="1h")
    session.wait(4000)
    session.request(0, 100_000)

    assert session.pings() == pytest.approx((1, 0.8, 0, -0.8))


def compact(session, pause):
    session.configure(compact_at=150_000)
    session.request(200_000)
    session.wait(pause)
    session.request(28_000, 10_000)


@pytest.mark.parametrize(("pause", "uncompacted"), [(200, 0.04), (600, 1)])
def test_the_request_after_a_compaction_pays_for_the_summary_and_the_rereading(session, pause, uncompacted):
    compact(session, pause)

    assert session.compactions() == pytest.approx((1, 0.16, uncompacted - 0.16 - 0.002 - (28_000 + 12_000) * 5e-6))
    assert session.mod.told == [
        "The saver compacted 200k tokens while you were idle, for $0.16. "
        "To get the full conversation back, /rewind to an earlier prompt. To turn this off: /model-guard saver on "
        "--no-compact"
    ]


def test_later_requests_save_what_was_dropped_until_somebody_else_compacts(session):
    compact(session, 600)
    start = session.compactions()[2]
    for _ in range(9):
        session.wait(10)
        session.request(0, 50_000)
    session.wait(600)
    session.request(50_000)
    session.mod.send("Compacted")
    session.wait(600)
    session.request(50_000)

    assert session.compactions()[2] - start == pytest.approx(9 * 0.15 * 0.2 + 0.15 * 5)


def test_nothing_is_claimed_for_a_context_that_the_client_would_have_compacted(session):
    write(session.mod.home / ".claude/settings.json", {"autoCompactWindow": 250_000})
    compact(session, 600)
    start = session.compactions()[2]
    session.wait(600)
    session.request(110_000)  # 260,000 without the saver, which the client would have cut to 50,000

    assert session.compactions()[2] - start == pytest.approx(-0.06 * 5)


@pytest.mark.parametrize(
    ("kind", "days", "saved", "notice"),
    [
        (
            "ping",
            8,
            0,
            "requests have cost $2.00 more than they saved. To stop them: /model-guard saver on --keep-warm 0",
        ),
        (
            "compaction",
            8,
            0,
            "compactions have cost about $2.00 more than they saved. To stop them: /model-guard saver",
        ),
        ("ping", 6, 0, ""),
        ("ping", 8, 3, ""),
    ],
)
def test_a_loss_after_a_week_is_reported_once_with_the_undo(session, kind, days, saved, notice):
    session.configure(keep_warm=1, compact_at=150_000)
    entry = {"v": 1, "time": (datetime.now(UTC) - timedelta(days=days)).isoformat(), "kind": kind, "key": "k"}
    write(session.mod.home / saver_ledger.ledger_path(), json.dumps(entry | {"cost": 2 * PER_USD}) + "\n")
    saver_ledger.record("rewrite_avoided", "r", saving=saved * PER_USD)

    session.begin("s2")
    session.begin("s3")

    assert [notice in line for line in session.mod.told] == [True] * bool(notice)
