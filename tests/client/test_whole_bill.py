"""Limits on the main conversation and on the plan, on the real client. Each scripted request costs $0.196 on opus."""

import pytest

from tests.client.test_limits import LOOP, REQUEST_USD, SUBSCRIBER, WORK, set_limits, until_refused
from tests.support import messages_api
from tests.support.client import plan_headers, resume, spawn, wait_until, workflow
from tests.support.installs import point_the_mod_at
from tests.support.sandbox import BIN, pick

NO_TITLE = {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"}  # a title is billed too, at a moment that a test cannot choose


@pytest.fixture(autouse=True)
def _wired(box, claude):
    box.run("model-guard", "init", "--no-delegate")


def test_the_days_total_applies_across_sessions_and_a_headless_turn_ends_with_the_reason(box, claude):
    set_limits(box, total_day_usd=1)

    first = claude.run(spawn("Plan", "planner"), "over")
    box.run("audit", "report", "--max-stopped", "0")
    second = claude.run(*LOOP)
    third = claude.run(*LOOP)

    assert [len(session.requests.get("main", ())) for session in (first, second, third)] == [2, 3, 0]
    assert "this turn was ended, because today's sessions have cost $1.18" in third.result["result"]
    spent = box.run("model-guard", "limits", "--json").json
    assert pick(spent, "spent_today_usd", "main_spent_today_usd") == pytest.approx((REQUEST_USD, 5 * REQUEST_USD))
    assert "2" in box.run("audit", "report", "--max-stopped", "0", code=1).err
    assert box.rows("errors") == []


def test_a_resumed_session_keeps_its_total_and_a_forked_one_does_not_pay_twice(box, claude):
    set_limits(box, total_session_usd=0.5)
    claude.run(WORK, "over")

    resumed = claude.run(*LOOP, args=["--continue"])
    set_limits(box, total_day_usd=100)
    claude.run("over", args=["--continue", "--fork-session"])

    assert len(resumed.requests["main"]) == 1
    assert box.run("model-guard", "limits", "--json").json["main_spent_today_usd"] == pytest.approx(4 * REQUEST_USD)


def test_at_a_total_agents_wind_down_and_the_user_is_asked_once_and_goes_on(box, claude):
    set_limits(box, total_session_usd=0.5)

    with claude.open(spawn("Plan", "loop"), WORK, WORK, "all over", loop=[until_refused] * 12, env=NO_TITLE) as session:
        session.terminal.wait_for("(the limit is $0.50, set by total_session_usd). Continue anyway?")
        asked_after = len(session.requests["main"])
        session.terminal.choose("Continue anyway?", "Down")
        session.terminal.wait_for("all over")

    assert asked_after <= 2
    assert len(session.requests["loop"]) <= 3
    assert "what I found" in session.told_model()


def test_a_user_who_keeps_the_total_can_lift_it_later(box, claude):
    set_limits(box, total_session_usd=0.1)

    with claude.open(WORK, "never", again=["all over"], env=NO_TITLE) as session:
        session.terminal.answer("Continue anyway?", "Escape")
        session.terminal.wait_for("this turn was ended")
        session.terminal.enter("/model-guard allow")
        session.terminal.wait_for("Turned off for this session: total_session_usd")
        session.terminal.enter("once more [[again]]")
        session.terminal.wait_for("all over")

    assert len(session.requests["main"]) == 1


def test_without_a_total_or_without_the_guard_the_main_conversation_goes_on(box, claude):
    set_limits(box, run_usd=0.1, session_usd=0.1, day_usd=0.1)
    unlimited = claude.run(*LOOP[:3])
    set_limits(box, total_day_usd=0.1)
    point_the_mod_at(box, box.top / "missing")

    unguarded = claude.run(*LOOP[:3])

    assert [len(session.requests["main"]) for session in (unlimited, unguarded)] == [4, 4]
    assert unlimited.served("main") == ("opus", "medium")
    assert "Model Guard did not answer" in unguarded.told_user


def test_near_the_plans_end_an_agent_hands_back_and_can_be_resumed_after_the_reset(box, claude):
    set_limits(box, plan={"wind_down_at": 95})
    headers = plan_headers(82)

    def filling(_request):
        headers.update(plan_headers(96))
        return WORK

    script = [WORK, filling, until_refused, until_refused]
    full = claude.run(spawn("general-purpose", "loop"), loop=script, headers=headers, env=SUBSCRIBER)
    (window,) = box.run("model-guard", "limits", "--json").json["plan"]
    options = {"headers": plan_headers(1), "env": SUBSCRIBER, "args": ["--continue"]}
    reset = claude.run(resume(box, "general-purpose"), loop=[WORK] * 6, **options)

    assert len(full.requests["loop"]) == 3
    assert "can be resumed once the plan's window has reset" in full.told_model()
    assert "what I found" in full.told_model()
    assert pick(window, "window", "percent") == ("five_hour", 96)
    assert len(reset.requests["loop"]) >= 3
    assert reset.told_model("loop").count("your tools are refused") == 1


def counted_today(box):
    spent = box.run("model-guard", "limits", "--json", env={"PATH": str(BIN)}).json  # with no client to try the mod on
    return spent["spent_today_usd"] + spent["main_spent_today_usd"]


def test_the_count_is_the_clients_with_reviews_an_unknown_model_a_compaction_and_a_fork(box, claude, monkeypatch):
    monkeypatch.setattr(messages_api, "REVIEW_USAGE", {"input_tokens": 5_000, "output_tokens": 100})
    set_limits(box, total_day_usd=100)
    box.define_agent("newcomer", model="claude-opus-9")
    script = workflow(("scripted", {"agentType": "newcomer"}))
    has_ended = wait_until("grep -qs workflow .moai/logs/agent-model-runs.jsonl")

    first = claude.run(spawn("newcomer", "called"), script, has_ended, called=[WORK])
    after_first = counted_today(box)
    compacted = claude.run(*["<summary>short</summary>"] * 9, prompt="/compact", marked=False, args=["--continue"])
    after_compaction = counted_today(box)
    fork = claude.run("over", args=["--continue", "--fork-session"])

    billed = [session.result["total_cost_usd"] for session in (first, compacted, fork)]
    total = box.report()["total"]
    assert total["cost_usd"] + total["main_cost_usd"] == pytest.approx(billed[-1], abs=1e-6)
    assert box.run("audit", "why", "--json").json["cost_usd"] == pytest.approx(billed[-1], abs=1e-6)
    assert first.requests["other"]
    assert billed[0] < billed[1] < billed[2]
    assert [after_first, after_compaction, counted_today(box)] == pytest.approx(billed, abs=1e-9)
    assert box.rows("errors") == []
