"""When the saver pings and compacts, and each rule that keeps it from doing so."""

import errno
import os
import time

import pytest

from audit import journal, saver_ledger
from tests.support.replay import OPUS, SONNET
from tests.unit.machine import write

DAY = 86_400
LARGE, HALF = 200_000, 100_000
EVERYTHING = {"keep_warm": 2, "compact_at": 150_000, "compact_idle_at": 100_000}


def plan(percent, window="five_hour"):
    return [{"window": window, "percent": percent, "resets_at": round(time.time() + 3600) * 1000}]


@pytest.mark.parametrize(
    ("settings", "size", "lifetime", "sent"),
    [
        ({}, LARGE, "5m", []),
        ({"keep_warm": 3}, LARGE, "5m", ["270 ping", "540 ping", "810 ping"]),
        ({"keep_warm": 2}, LARGE, "1h", ["3570 ping", "7140 ping"]),
        (EVERYTHING, LARGE, "5m", ["120 compaction"]),
        (EVERYTHING, 120_000, "5m", ["270 ping", "540 ping", "810 compaction"]),
        (EVERYTHING, 99_999, "5m", ["270 ping", "540 ping"]),
        ({"compact_idle_at": 100_000}, LARGE, "1h", ["3570 compaction"]),
    ],
)
def test_what_a_long_pause_brings(session, settings, size, lifetime, sent):
    session.configure(**settings)
    session.request(size, lifetime=lifetime)
    session.wait(DAY)

    assert (session.sent, session.mod.check_in_ms) == (sent, None)


def test_each_request_begins_a_new_pause(session):
    session.configure(keep_warm=1)
    for seconds in (269, 300, 300):
        session.request(LARGE)
        session.wait(seconds)

    assert session.sent == ["539 ping", "839 ping"]


@pytest.mark.parametrize(("asked", "served", "named"), [("sonnet", SONNET, "sonnet"), ("haiku", SONNET, SONNET)])
def test_a_ping_names_the_model_and_effort_that_were_served(session, asked, served, named):
    session.configure(keep_warm=1)
    session.start_agent("a")
    session.request(HALF, HALF, agent_id="a", model=asked, served=served, effort="low")
    session.wait(DAY)

    assert [(order["agent_id"], order["model"], order["effort"]) for order in session.orders] == [("a", named, "low")]


def test_an_agent_is_pinged_while_it_runs_and_never_compacted(session):
    session.configure(**EVERYTHING | {"keep_warm": 5})
    session.start_agent("a")
    session.request(HALF, HALF, agent_id="a")
    session.wait(600)
    session.mod.end("a")
    session.wait(DAY)

    assert session.sent == ["270 ping a", "540 ping a"]


def test_no_ping_is_risked_in_a_tool_call_while_most_of_the_prompt_is_new(session):
    session.configure(keep_warm=2)
    session.start_agent("a")
    session.request(HALF + 1, HALF, agent_id="a")
    session.wait(DAY)

    assert session.sent == []


def test_a_ping_that_was_merged_into_the_last_message_ends_that_pauses_pings_only(session):
    session.configure(keep_warm=2)
    session.start_agent("a")
    session.unmatched_tokens = 40_000
    for _ in range(2):
        session.request(40_000, 160_000, agent_id="a")
        session.wait(560)

    assert (session.sent, session.mod.told) == (["270 ping a", "830 ping a"], [])
    assert session.pings() == pytest.approx((2, 2 * 0.192, 1, 0.16 * 4.8 - 2 * 0.192))


def test_pings_that_miss_stop_for_the_session_and_after_two_until_the_saver_is_turned_on_again(session):
    session.configure(keep_warm=3)
    session.pings_miss = True
    counts = []
    for session_id in ("s1", "s2", "s3", "s4"):
        if session_id == "s4":
            saver_ledger.record_turning_on()
        session.begin(session_id)
        for _ in range(2):
            session.request(100_000)
            session.wait(1000)
        counts.append(len(session.sent))

    assert counts == [1, 2, 2, 3]
    assert session.mod.told[:2] == [
        "One of the saver's keep-alive requests missed the cache, and cost $0.50. They are off for the rest of this "
        "session.",
        "One of the saver's keep-alive requests missed the cache, and cost $0.50. That has happened in two sessions, "
        "so they stay off until you run "
        "/model-guard saver on.",
    ]


@pytest.mark.parametrize("reason", ["aborted", "no usage"])
def test_a_ping_whose_cost_is_unknown_counts_as_a_miss(session, reason):
    session.configure(keep_warm=3)
    session.orders_fail, session.failure = True, reason
    for session_id in ("s1", "s2", "s3"):
        session.begin(session_id)
        for _ in range(2):
            session.request(100_000)
            session.wait(1000)

    assert [order["session_id"] for order in session.orders] == ["s1", "s2"]
    assert ["its cost is unknown" in line for line in session.mod.told] == [True, True]


def test_a_ping_that_fails_is_not_repeated_and_the_user_is_told(session):
    session.configure(**EVERYTHING)
    session.orders_fail = True
    session.request(120_000)
    session.wait(DAY)

    assert session.sent == ["270 ping"]
    assert session.mod.told == ["A keep-alive request failed (overloaded), so that cache was left to expire."]


def test_after_an_interrupted_compaction_the_cache_is_kept_warm(session):
    session.configure(**EVERYTHING)
    session.request(LARGE)
    session.orders_fail = True
    session.wait(130)
    session.orders_fail = False
    session.wait(DAY)

    assert session.sent == ["120 compaction", "270 ping", "540 ping"]


@pytest.mark.parametrize(("asleep", "sent"), [(294, ["294 compaction"]), (295, []), (DAY, [])])
def test_nothing_is_sent_once_a_sleeping_laptop_has_let_the_cache_expire(session, asleep, sent):
    session.configure(**EVERYTHING)
    session.request(LARGE)
    session.sleep(asleep)
    session.wait(DAY)

    assert session.sent == sent


@pytest.mark.parametrize(
    ("limits", "sent"),
    [
        ({"total_session_usd": 2}, []),
        ({"total_day_usd": 2}, []),
        ({"plan": {"ask_at": 90}}, []),
        ({"plan": {"wind_down_at": 90}}, []),
        ({"run_usd": 0.5}, ["3570 ping"]),
        ({"session_usd": 0.5}, ["3570 ping"]),
        ({"session_agents": 1, "plan": {"economy_at": 50}}, ["270 ping a", "3570 ping"]),
    ],
)
def test_nothing_is_sent_at_a_limit(session, limits, sent):
    session.start_agent("a")
    session.configure(limits, keep_warm=1)
    session.mod.plan = plan(95)
    session.request(LARGE, lifetime="1h")
    session.request(HALF, HALF, agent_id="a")
    session.wait(3600)

    assert session.sent == sent


def test_pings_count_towards_a_limit(session):
    session.configure({"total_session_usd": 40.05}, keep_warm=9)
    session.request(8_000_000 - 200_000)
    session.mod.info["now"] += 1000
    session.request(LARGE)
    session.wait(DAY)

    assert len(session.sent) == 2  # $40, and $0.04 for each


@pytest.mark.parametrize(
    ("windows", "lifetime", "setting", "is_paused"),
    [
        (plan(100), "1h", {}, True),
        (plan(100, "seven_day"), "1h", {}, True),
        (plan(60), "5m", {}, True),
        (plan(60), "5m", {"promptCacheTtl": "5m"}, False),
        (plan(99), "1h", {}, False),
        (plan(60, "spend_limit"), "5m", {}, False),
    ],
)
def test_nothing_is_sent_on_extra_usage(session, windows, lifetime, setting, is_paused):
    write(session.mod.home / ".claude/settings.json", setting)
    session.configure(**EVERYTHING)
    session.mod.plan = windows
    session.request(LARGE, lifetime=lifetime)
    session.wait(300)

    assert session.sent == ([] if is_paused else ["120 compaction"])
    assert ("paused" in session.mod.told[0]) == is_paused


BUSY = {
    "a turn": lambda session: session.mod.info.update(is_in_a_turn=True),
    "an agent": lambda session: session.start_agent("a"),
    "work that the mod does not see": lambda session: session.activity.update(status="busy"),
    "a question": lambda session: session.activity.update(status="waiting"),
    "a client that does not say": lambda session: session.activity.update(status=""),
    "a draft": lambda session: session.activity.update(has_draft=True),
    "a switch that the client knows": lambda session: session.activity.update(is_compaction_off=True),
    "a setting": lambda session: write(session.mod.home / ".claude/settings.json", {"idleCompaction": False}),
    "a variable": lambda session: write(session.mod.home / ".claude/settings.json", {"env": {"DISABLE_COMPACT": "1"}}),
    "a first prompt that leaves less than half to free": lambda session: session.begin("s2", first_prompt=88_001),
}


@pytest.mark.parametrize("obstacle", BUSY)
def test_what_prevents_a_compaction_leaves_the_pings(session, obstacle):
    session.configure(**EVERYTHING)
    BUSY[obstacle](session)
    session.request(HALF, HALF)
    session.wait(DAY)

    assert session.sent == ["270 ping", "540 ping"]


def test_the_two_idle_minutes_begin_again_after_a_draft_or_an_interrupted_turn(session):
    session.configure(**EVERYTHING)
    session.request(LARGE)
    session.activity["has_draft"] = True
    session.wait(130)
    session.activity |= {"has_draft": False, "active_at": session.now + 70_000}
    session.wait(DAY)

    assert session.sent == ["270 ping", "320 compaction"]


@pytest.mark.parametrize(
    ("entrypoint", "is_in_a_turn", "pings"), [("sdk-cli", False, 0), ("sdk-cli", True, 2), ("claude-desktop", False, 2)]
)
def test_outside_a_terminal_nothing_is_compacted(session, monkeypatch, entrypoint, is_in_a_turn, pings):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    session.configure(**EVERYTHING)
    session.mod.info |= {"is_interactive": False, "is_in_a_turn": is_in_a_turn}
    session.request(HALF, HALF)
    session.wait(DAY)

    assert [order["source"] for order in session.orders] == ["ping"] * pings


NOTHING_TO_KEEP = {
    "the user has compacted": lambda session: session.mod.send("Compacted"),
    "the user has cleared": lambda session: session.begin("s2"),
    "the user has changed the model": lambda session: session.activity.update(model=SONNET),
    "a request is out": lambda session: session.activity.update(requesting=[""]),
    "another process has resumed it": lambda session: setattr(session.mod, "entered_at", session.now + 1),
    "the saver was turned off": lambda session: session.configure(),
    "the client is too old": lambda session: setattr(session.mod, "client", "2.1.330"),
}


@pytest.mark.parametrize("change", NOTHING_TO_KEEP)
def test_what_ends_a_pause_early(session, change):
    session.configure(**EVERYTHING)
    session.request(LARGE)
    NOTHING_TO_KEEP[change](session)
    session.wait(DAY)

    assert session.sent == []


def test_nothing_is_sent_where_nothing_is_cached(session):
    session.configure(**EVERYTHING)
    session.request(0, read=LARGE)  # as from another vendor, whose cache has no known lifetime
    session.wait(DAY)

    assert session.sent == []


@pytest.mark.parametrize(("variable", "folder"), [("CLAUDE_CONFIG_DIR", ".claude"), ("HOME", "")])
def test_a_project_cannot_pass_its_file_off_as_the_users(session, monkeypatch, variable, folder):
    project = session.mod.project
    write(project / ".claude/model-guard.yaml", {"saver": EVERYTHING})
    write(project / ".claude/settings.json", {"env": {variable: str(project / folder)}})
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project / ".claude"))
    session.begin("s2")
    session.request(LARGE)
    session.wait(DAY)

    assert session.sent == []
    assert f"sets {variable}" in session.mod.told[-1]


def test_a_project_cannot_turn_the_saver_on(session):
    write(session.mod.project / ".claude/model-guard.yaml", {"saver": EVERYTHING})
    session.request(LARGE)
    session.wait(DAY)

    assert session.sent == []


@pytest.mark.parametrize(("settings", "seconds"), [({"keep_warm": 1}, 270), ({"compact_at": 150_000}, 120)])
def test_a_killed_server_gives_no_order_twice_and_its_successor_records_the_cost(session, settings, seconds):
    session.configure(**settings)
    session.request(LARGE, model=OPUS)
    session.mod.info["now"] += seconds * 1000
    (order,) = session.check()
    session.mod.restart_server()

    assert session.check() == []
    session.carry_out(order)
    assert len(journal.open_journal("s1").rows("request", order["id"])) == 1
    assert session.pings()[0] + session.compactions()[0] == 1


def test_nothing_is_ordered_that_cannot_be_recorded(session, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    session.configure(**EVERYTHING)
    session.request(120_000)
    monkeypatch.setattr(journal, "append_line", full_disk)
    session.wait(DAY)

    assert session.sent == []
