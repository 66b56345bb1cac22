"""Limits on the real client. Each scripted request costs $0.196 on opus."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import define_skill, plan_headers, resume, spawn, tool, wait_until, workflow, workflow_script
from tests.support.messages_api import model_and_effort
from tests.support.sandbox import LLM, PROJECT_FILE, pick

REQUEST_USD = 0.196
WORK = tool("Bash", command="echo worked")
LOOP = [WORK] * 12
SUBSCRIBER = {"CLAUDE_CODE_OAUTH_TOKEN": "not-a-token"}
in_both_modes = pytest.mark.parametrize("mode", ["auto", "default"])


@pytest.fixture(autouse=True)
def _wired(box, claude):
    box.run("model-guard", "init", "--no-delegate")


def set_limits(box, **limits):
    box.write(box.user_config, {"limits": limits})


def spending_folder(box):
    return box.claude_folder / "agent-model-guard" / "spending"


def until_refused(request):
    return "what I found" if "AGENT_LIMIT" in json.dumps(request["messages"]) else WORK


def mentions(session, name, text):
    """How often each of a conversation's requests holds a text."""
    return [json.dumps(request["messages"]).count(text) for request in session.requests[name]]


@in_both_modes
def test_a_looping_agent_is_warned_hands_back_and_its_parent_is_told(box, claude, mode):
    set_limits(box, run_usd=1.2)

    session = claude.run(spawn("Plan", "loop"), *LOOP[:7], loop=[until_refused] * 12, mode=mode)

    assert mentions(session, "loop", "$0.22 left") == [0] * 5 + [1] * 3
    assert mentions(session, "loop", "your tools are refused. Report now") == [0] * 7 + [1]
    assert "this report is partial" in session.told_model()
    assert "what I found" in session.told_model()
    assert "your tools are refused" not in session.told_model()
    assert {model_and_effort(request) for request in session.requests["main"]} == {("opus", "medium")}
    assert "Plan was told to stop and report" in session.told_user
    assert pick(box.report()["total"], "runs", "stopped", "requests") == (1, 1, 8)
    assert box.rows("errors") == []


@in_both_modes
def test_an_agent_that_will_not_stop_is_ended_and_a_resume_does_not_reset_its_budget(box, claude, mode):
    set_limits(box, run_usd=5, agents={"gen*": {"run_usd": 0.3}})
    again = resume(box, "general-purpose")

    first = claude.run(spawn("general-purpose", "loop"), again, loop=LOOP, mode=mode)
    second = claude.run(again, loop=LOOP, mode=mode, args=["--continue"])

    assert len(first.requests["loop"]) == 2 + 2
    assert "loop" not in second.requests
    assert "this report is partial" in first.told_model()
    assert mentions(second, "main", "AGENT_LIMIT: the agent was not started")[-1] == 2
    total = box.report()["total"]
    assert pick(total, "runs", "stopped", "limited", "requests") == (1, 1, 2, 4)
    assert total["cost_usd"] == pytest.approx(4 * REQUEST_USD)


def test_in_auto_mode_the_findings_of_an_agent_that_never_hands_back_reach_its_parent(box, claude):
    set_limits(box, run_usd=0.3)

    session = claude.run(spawn("Plan", "loop"), loop=[WORK, ["the cart is in cart.py", WORK], *LOOP])

    assert len(session.requests["loop"]) == 2 + 2
    assert "this report is partial" in session.told_model()
    assert "the cart is in cart.py" in session.told_model()


def test_an_agent_that_only_waits_for_its_own_agents_gets_to_report(box, claude):
    set_limits(box, agents={"general-purpose": {"run_usd": 0.3}})
    children = [spawn("Plan", f"child{number}", run_in_background=True) for number in range(3)]
    has_waited = [threading.Event() for _ in range(3)]

    def waiting(number):
        return lambda _request: has_waited[number].set() or ["still waiting"]

    def after_waiting(number):
        return lambda _request: has_waited[number].wait(120) and "a finding"

    outer = [children, *map(waiting, range(3)), "the whole report"]
    scripts = {f"child{number}": [after_waiting(number)] for number in range(3)}
    with claude.open(spawn("general-purpose", "outer"), outer=outer, **scripts) as session:
        session.terminal.wait_until(lambda: "main" in session.requests and "the whole report" in session.told_model())

    assert "AGENT_LIMIT" not in session.told_model()


def test_a_workflows_agent_and_a_skills_report_as_partial_too(box, claude):
    set_limits(box, run_usd=0.1)
    script = workflow_script("return await agent('[[scripted]]')")

    session = claude.run(
        define_skill(box, "skilled", agent="Plan"),
        script,
        skilled=[WORK, "skill's notes"],
        scripted=[WORK, "its notes"],
    )

    assert "which is $0.10.\\n\\nskill's notes" in session.told_model()
    assert "which is $0.10.\\\\n\\\\nits notes" in session.told_model()


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "size"), [("auto", 200), ("default", 20)])
def test_exactly_ten_of_a_burst_start(box, claude, mode, size):
    set_limits(box, session_agents=10)
    box.write(PROJECT_FILE, {"limits": {"session_agents": 500}})
    burst = f"await Promise.allSettled(Array.from({{length: {size}}}, (_, n) => agent(`[[w${{n}}]]`)))\nreturn 'ok'"

    session = claude.run(
        workflow_script(burst),
        wait_until(f"test $(grep -c limited .moai/logs/agent-model-audit.jsonl) = {size - 10}"),
        spawn("Plan", "late"),
        define_skill(box, "skilled", agent="Plan"),
        mode=mode,
    )

    assert len(session.requests.keys() - {"main", "other"}) == 10
    assert session.told_model().count("AGENT_LIMIT: the agent was not started") >= 2
    assert pick(box.report()["total"], "spawns", "limited", "runs") == (size + 2, size - 8, 10)


@in_both_modes
def test_the_session_limit_is_passed_by_at_most_three_requests_for_each_agent(box, claude, mode):
    set_limits(box, session_usd=1)
    names = ["a", "b", "c"]

    session = claude.run([spawn("Plan", name) for name in names], **dict.fromkeys(names, LOOP), mode=mode)

    cost = REQUEST_USD * sum(len(session.requests.get(name, ())) for name in names)
    assert 1 <= cost <= 1 + 3 * len(names) * REQUEST_USD


def test_the_day_limit_applies_across_two_sessions_at_once_and_turns_over_at_local_midnight(box, claude):
    set_limits(box, day_usd=1.5)
    both_have_begun = threading.Barrier(2, timeout=120)

    def meet(_request):
        both_have_begun.wait()
        return WORK

    def run(zone, script):
        return claude.run(spawn("Plan", "loop"), loop=script, env={"TZ": zone})

    with ThreadPoolExecutor() as pool:  # these two zones never share a date
        sessions = list(pool.map(run, ["WEST+12"] * 2, [[meet, *LOOP]] * 2))
    requests = sum(len(session.requests["loop"]) for session in sessions)

    assert 1.5 <= requests * REQUEST_USD <= 1.5 + 3 * 2 * REQUEST_USD
    spent = box.run("model-guard", "limits", "--json", env={"TZ": "WEST+12"}).json["spent_today_usd"]
    assert spent == pytest.approx(requests * REQUEST_USD)
    assert "loop" not in run("WEST+12", []).requests
    assert "loop" in run("EAST-12", []).requests


def test_a_refusal_of_ours_is_not_taken_for_a_refusal_of_the_model(box, claude):
    set_limits(box, session_agents=0)
    box.switch(inject=True, enabled=True)

    def without_the_limit(_request):
        set_limits(box)
        return spawn("Explore", "later")

    session = claude.run(spawn("Explore", "refused", model="sonnet"), without_the_limit)

    assert "refused" not in session.requests
    assert session.served("later") == ("sonnet", "low")


def test_fast_mode_counts_at_its_own_price(box, claude):
    set_limits(box, run_usd=1.1)
    saved = wait_until('grep -rqs \'"speed":"fast"\' ~/.claude/projects/*/*/subagents')

    session = claude.run(spawn("Plan", "loop"), loop=[saved, *[until_refused] * 12], usage={"speed": "fast"})

    assert len(session.requests["loop"]) < 7  # what it takes at the usual price


@pytest.mark.slow
@pytest.mark.parametrize(("keys", "seconds", "started"), [(["Down"], 0, 5), ([], 11, 1)], ids=["allow", "keep"])
def test_a_burst_brings_one_question_whose_answer_is_remembered(box, claude, keys, seconds, started):
    """A mod's hook gets ten seconds, after which the client would start the agent."""
    set_limits(box, session_agents=1)
    burst = [spawn("Plan", f"burst{number}") for number in range(3)]

    with claude.open(spawn("Plan", "first"), burst, spawn("Plan", "later"), "all over") as session:
        session.terminal.wait_for("Let more agents run?")
        asked_at = time.monotonic()
        session.terminal.wait_until(lambda: time.monotonic() > asked_at + seconds)
        assert session.requests.keys() - {"other"} == {"main", "first"}
        session.terminal.choose("Let more agents run?", *keys)
        session.terminal.wait_for("all over")
        session.terminal.wait_until(lambda: len(box.rows()) == 5)

    assert len(session.requests.keys() - {"main", "other"}) == started


def test_the_status_line_and_the_command_show_what_the_report_does_and_only_to_the_user(box, claude):
    set_limits(box, session_agents=2, session_usd=100)
    calls = [spawn("Plan", "planner"), spawn("Explore", "scout", model="sonnet", effort="low")]
    refused, allowed = spawn("Plan", "refused"), spawn("Plan", "allowed")

    with claude.open(calls, refused, "all over", planner=[WORK], again=[allowed], usage={"speed": "fast"}) as session:
        terminal = session.terminal
        terminal.answer("Let more agents run?", "Escape")
        terminal.wait_for("all over")
        terminal.wait_until(lambda: len({run["agent"] for run in box.rows("runs")}) == 2)
        terminal.wait_for(f"2 agents ${box.report()['total']['cost_usd']:.2f} · limit: 2 of 2 agents")
        terminal.enter("/model-guard")
        terminal.wait_for("sonnet-5-6/low")
        terminal.enter("/model-guard allow")
        terminal.wait_for("Turned off for this session")
        terminal.enter("once more [[again]]")
        terminal.wait_until(lambda: "allowed" in session.requests)

    assert "refused" not in session.requests
    assert not any(text in session.told_model("again") for text in ("2 agents $", "sonnet-5-6/low", "Turned off for"))


def test_clearing_the_conversation_does_not_reset_a_running_agents_budget(box, claude):
    set_limits(box, run_usd=0.5)
    is_under_way, is_cleared = threading.Event(), threading.Event()

    def until_cleared(_request):
        is_under_way.set()
        is_cleared.wait(120)
        return WORK

    with claude.open(spawn("Plan", "loop"), "launched", loop=[WORK, until_cleared, *LOOP]) as session:
        session.terminal.wait_until(lambda: is_under_way.is_set() and "launched" in session.terminal.screen())
        session.terminal.enter("/clear")
        session.terminal.wait_until(lambda: "launched" not in session.terminal.screen())
        is_cleared.set()
        session.terminal.wait_until(lambda: box.rows("runs") and "Plan was told to stop" in session.terminal.screen())
        session.terminal.wait_for("finished")

    assert len(session.requests["loop"]) == 3 + 2


def test_a_filling_plan_steps_new_agents_down_and_then_refuses_them(box, claude):
    set_limits(box, plan={"economy_at": 70, "ask_at": 90})
    box.write(LLM, "llm: {profile: high, profiles: {high: {Plan: sonnet}}}")
    box.switch(inject=True)
    box.define_agent("manager-docs")
    headers = plan_headers(10)

    def fill_to(percent, reply):
        return lambda _request: headers.update(plan_headers(percent)) or reply

    session = claude.run(
        spawn("manager-docs", "before"),
        spawn("manager-docs", "after"),
        spawn("Plan", "unmapped-when-low"),
        workflow(("scripted", {"agentType": "manager-docs"})),
        wait_until("grep -qs workflow .moai/logs/agent-model-runs.jsonl"),
        fill_to(95, spawn("manager-docs", "refused")),
        before=[fill_to(75, WORK), WORK],
        headers=headers,
        env=SUBSCRIBER,
    )

    assert session.served("before") == ("opus", "medium")
    assert [session.served(name) for name in ("after", "scripted")] == [("sonnet", "low")] * 2
    assert session.served("unmapped-when-low")[0] == "sonnet"
    assert "refused" not in session.requests
    assert [row["agent"] for row in box.rows() if row.get("limit") == "ask_at"][:2] == ["manager-docs", "(main)"]
    assert "this turn was ended, because the plan is 95% used" in session.result["result"]
    assert session.told_user.count("use the cheaper low profile") == 1
    assert [row.get("reason") for row in box.rows()][:4] == [None, "economy", None, "economy"]
    assert pick(box.report()["total"], "off_policy", "off_effort", "uncorrected_rate") == (0, 0, 0)


def test_with_its_state_unwritable_every_agent_goes_on(box, claude):
    set_limits(box, run_usd=0.1, session_agents=0)
    box.write(spending_folder(box), "a file, not a folder")

    session = claude.run(spawn("Plan", "loop"), loop=LOOP[:4])

    assert len(session.requests["loop"]) == 5
    assert session.told_user.count("limits are not enforced") == 1
    assert "Spending cannot be recorded" in box.run("model-guard", "doctor", code=1).out


def test_damaged_totals_are_restored_from_the_transcripts_and_a_bad_limit_blocks_nothing(box, claude):
    set_limits(box, day_usd=0.5, run_used=0.1, session_usd=-1)
    claude.run(spawn("Plan", "first"), first=[WORK])
    for path in [*spending_folder(box).iterdir(), *spending_folder(box).with_name("journal").iterdir()]:
        path.write_bytes(b'\xff\x00{"v": 1, "cost": "much"}\n{"v": 1, "cost": 1e999, "agent_id": 3}\n[')

    session = claude.run(spawn("Plan", "second"), spawn("Plan", "third"), args=["--continue"])

    assert session.requests.keys() - {"other"} == {"main", "second"}
    assert box.run("model-guard", "limits", "--json").json["spent_today_usd"] == pytest.approx(3 * REQUEST_USD)
    assert "run_used" in box.run("model-guard", "check", code=1).out


def test_limits_says_what_is_lifted_in_the_session_and_outside_it(box, claude):
    set_limits(box, day_usd=5)
    claude.run(prompt="/model-guard allow", marked=False)

    inside = claude.run(prompt="/model-guard limits", marked=False, args=["--continue"])
    outside = box.run("model-guard", "limits")

    assert "no, turned off for this session" in inside.result["result"]
    assert "Turned off in this project's last session, also if you resume it: day_usd." in outside.out
