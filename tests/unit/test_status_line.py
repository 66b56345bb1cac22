"""The status line, and what the plan's windows mean for the main conversation."""

import time

import pytest

from hooks.server.limits import words

DAY = 86_400


def window(name, percent, resets_in):
    return {"window": name, "percent": percent, "resets_at": round(time.time() + resets_in) * 1000}


@pytest.mark.parametrize(("lifetime", "seconds", "cost"), [("5m", 300, "$1.00"), ("1h", 3600, "$1.60")])
def test_the_line_names_the_next_messages_price_once_the_cache_has_expired(session, lifetime, seconds, cost):
    session.request(200_000, lifetime=lifetime)
    session.wait(seconds - 1)
    assert (session.mod.status, session.mod.check_in_ms) == (f"session {cost} · context 200k", 1000)

    session.wait(1)
    assert session.mod.status == f"session {cost} · context 200k · cache expired, next message about {cost}"


def test_the_line_has_the_whole_session_and_starts_again_after_clear(session):
    mod = session.mod
    mod.enter("s1", usd=5)  # resumed from before the guard was installed
    session.start_agent("a")
    mod.request("a", billed=1)
    mod.end("a")
    mod.charge(1.22)
    session.request(200_000)
    assert mod.status == "session $7.22 · context 200k · 1 agent $1.00"

    mod.send("Compacted")
    assert mod.status == "session $7.22 · compacted · 1 agent $1.00"

    mod.enter("s2", started_at=2)
    assert mod.status == ""


def test_a_headless_run_sets_no_timer(session):
    session.mod.info["is_interactive"] = False
    session.request(200_000)

    assert session.mod.check_in_ms is None


@pytest.mark.parametrize(("choice", "goes_on"), [(words.LIFT, True), (words.KEEP, False), (None, False)])
def test_the_user_is_asked_before_the_main_conversation_goes_on_past_ask_at(session, choice, goes_on):
    mod = session.mod
    session.configure({"plan": {"ask_at": 90}})
    mod.can_ask, mod.plan = True, [window("five_hour", 89, 3600)]
    assert mod.send("MainStepping", turn_id="t") == {"orders": {"requests_to_spare": 0}}

    mod.plan = [window("five_hour", 96, 3600)]
    question = mod.send("MainStepping", turn_id="t")["question"]
    mod.send("Chosen", limits=question["limits"], choice=choice)

    assert question["text"] == (
        "Limit reached: the plan is 96% used (the limit is 90%, set by ask_at). Continue anyway?"
    )
    assert list(mod.send("MainStepping", turn_id="t")) == ["orders" if goes_on else "denial"]


@pytest.mark.parametrize(
    ("name", "percent", "days_left", "warnings"),
    [
        ("seven_day", 60, 5, 1),
        ("seven_day", 60, 2, 0),  # it lasts
        ("seven_day", 10, 6.9, 0),  # too early to tell
        ("five_hour", 90, 0.1, 0),
    ],
)
def test_the_user_is_told_once_that_a_weekly_window_will_run_out_early(session, name, percent, days_left, warnings):
    session.mod.plan = [window(name, percent, days_left * DAY)]
    session.begin("s2")
    session.mod.plan[0]["percent"] += 1
    session.mod.restart_server()
    session.begin("s3")

    assert [line.partition(", resets")[0] for line in session.mod.told] == [
        "Your plan is running out early: 7-day window 60% used"
    ] * warnings
