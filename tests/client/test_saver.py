"""The saver on the real client, against an API that bills by prefix, model, lifetime and time passed."""

import json
import os
import signal
import threading

import pytest

from tests.support.client import spawn, tool, workflow
from tests.support.messages_api import model_and_effort
from tests.support.timed_sessions import LONG_TOOL, eventually, open_in_a_terminal, open_in_the_app

DAY = 86_400
WORK = tool("Write", file_path="notes.txt", content="finding " * 20_000)  # 40,000 tokens


@pytest.fixture(autouse=True)
def _wired(box, claude):
    box.run("model-guard", "init", "--no-delegate")
    yield
    assert box.rows("errors") == []


def saver(box, *arguments):
    return box.run("model-guard", "saver", *arguments)


def type_prompt(session, name):
    """Type a prompt whose script ends with "NAME is done", and wait for its turn to end."""
    session.terminal.enter(f"go [[{name}]]")
    session.terminal.wait_for(f"{name} is done")
    session.terminal.wait_until(lambda: "esc to interrupt" not in session.terminal.screen())


def script(name, steps):
    return {name: [*[WORK] * steps, f"{name} is done"]}


@pytest.mark.slow
def test_the_clients_bill_falls_by_the_predicted_amount(box, claude):
    tasks = {"a": (1, 400), "b": (2, 60), "c": (1, 700), "d": (1, 500), "e": (1, 3000), "f": (1, 400), "g": (0, DAY)}
    scripts = {name: script(name, steps)[name] for name, (steps, _) in tasks.items()}

    def play_the_day():
        with open_in_a_terminal(claude, **scripts) as session:
            for name, (_, pause) in tasks.items():
                type_prompt(session, name)
                session.pass_time(pause)
            session.terminal.quit()
        (project,) = json.loads((box.home / ".claude.json").read_bytes())["projects"].values()
        session.clock.redate_transcripts(project["lastSessionId"])
        for path in box.claude_folder.glob("agent-model-guard/usage.sqlite3*"):  # which has the old dates
            path.unlink()
        return session, project["lastCost"]

    off, bill_off = play_the_day()
    predicted = saver(box, "--json").json["proposal"]
    saver(box, "on")
    on, bill_on = play_the_day()

    assert (off.pings, off.summaries) == ([], [])
    assert len(on.pings) > 0
    assert len(on.summaries) == predicted["compactions"] > 0
    assert bill_off - bill_on == pytest.approx(predicted["saving_usd"], rel=0.05)
    whole = pytest.approx(bill_off + bill_on, abs=1e-4)
    rows = [row for row in map(json.loads, box.run("audit", "export").out.splitlines()) if row["kind"] == "main"]
    assert sum(row["main_cost_usd"] for row in rows) == whole
    assert {"ping", "compaction"} <= {row["via"] for row in rows}
    assert box.report()["total"]["main_cost_usd"] == whole
    assert sum(cause["cost_usd"] for cause in box.run("audit", "why", "--json").json["causes"]) == whole
    assert box.run("model-guard", "limits", "--json").json["main_spent_today_usd"] == whole


def test_the_counted_saving_of_pings_is_the_fall_in_the_bill(box, claude):
    box.write(box.user_config, "llm: {profiles: {medium: {Plan: {model: sonnet, effort: low}}}, profile: medium}\n")
    box.switch(inject=True)

    def play_the_day():
        scripts = {"a": [WORK, "ok"], "b": [spawn("Plan", "slow"), "ok"], "slow": [WORK, WORK, LONG_TOOL, "found"]}
        with open_in_the_app(claude, env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}, **scripts) as session:
            session.say("[[a]]")
            session.pass_time(600)
            session.send("[[b]]")
            session.pass_time_in_the_tool(700)
            session.finish_turn()
            for pause in (280, 2000):
                session.pass_time(pause)
                session.say("[[c]]")
        return session

    off = play_the_day()
    saver(box, "on", "--keep-warm", "2")
    on = play_the_day()

    counted = saver(box, "--json").json["keep_warm"]
    assert (off.pings, counted["pings"], counted["rewrites_avoided"]) == ([], 9, 3)
    assert counted["saved_usd"] == pytest.approx(off.result["total_cost_usd"] - on.result["total_cost_usd"], abs=0.005)
    assert {model_and_effort(ping["request"]) for ping in on.pings} == {on.served("b"), ("sonnet", "low")}
    assert '"ping"' not in on.told_model("c") + on.told_model("slow")
    total = box.report()["total"]
    billed = off.result["total_cost_usd"] + on.result["total_cost_usd"]
    assert total["cost_usd"] + total["main_cost_usd"] == pytest.approx(billed, abs=1e-4)


def test_a_ping_that_the_client_merges_into_a_workflow_agents_last_message_is_no_miss(box, claude):
    saver(box, "on", "--keep-warm", "2")
    looking = tool("Bash", command="seq 10000 11999")  # 3,500 tokens
    reminder = json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "Be careful."}})
    hook = {"matcher": "Bash", "hooks": [{"type": "command", "command": f"echo '{reminder}'"}]}
    box.write(".claude/settings.json", {"hooks": {"PostToolUse": [hook]}})  # the ping goes in before its text
    scripts = {"a": [workflow(("slow", {"agentType": "Plan", "model": "sonnet"}))], "slow": [looking, LONG_TOOL]}

    with open_in_the_app(claude, **scripts) as session:
        session.say("[[a]]")
        session.pass_time_in_the_tool(560)
        session.finish_turn()

    (usage,) = (ping["usage"] for ping in session.pings if model_and_effort(ping["request"])[0] == "sonnet")
    assert usage["cache_read_input_tokens"] > usage["input_tokens"] > 3500
    assert "missed" not in session.told_user
    assert saver(box, "--json").json["keep_warm"]["rewrites_avoided"] == 2  # the agent's and its parent's


def test_a_sleep_and_a_ping_that_misses_end_the_pings(box, claude):
    saver(box, "on", "--keep-warm", "3")

    with open_in_the_app(claude, env={"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}) as session:
        session.say("[[a]]")
        session.pass_time(4000, asleep=True)
        assert session.pings == []
        session.pings_miss = True
        for _ in range(2):
            session.say("[[a]]")
            session.pass_time(DAY)
        session.say("[[a]]")

    assert len(session.pings) == 1
    assert session.told_user.count("keep-alive requests missed the cache") == 1
    assert "cache expired, next message about" in session.told_user
    assert box.report()["total"]["main_cost_usd"] == pytest.approx(session.result["total_cost_usd"], abs=1e-4)


@pytest.mark.slow
def test_a_draft_esc_a_killed_server_and_a_prompt_typed_during_a_compaction(box, claude):
    saver(box, "on", "--keep-warm", "1", "--compact-at", "100k")
    scripts = script("a", 3) | script("b", 0) | script("c", 0) | script("d", 0) | script("e", 0)
    answers = threading.Semaphore(0)

    def kill_the_server():
        (server,) = session.terminal.children("--serve")
        os.kill(server, signal.SIGKILL)

    with open_in_a_terminal(claude, **scripts) as session:
        terminal = session.terminal
        session.before_ping, session.before_summary = kill_the_server, answers.acquire
        type_prompt(session, "a")
        terminal.press("-l", "half a thought")
        terminal.wait_for("half a thought")
        session.pass_time(DAY)
        terminal.wait_for("cache expired, next message about")
        assert (len(session.pings), session.summaries) == (1, [])

        type_prompt(session, "b")
        passed = session.start_passing_time(130)
        terminal.wait_for("Compacting")
        eventually(lambda: session.summaries)
        terminal.press("Escape")
        eventually(passed.exists)
        answers.release()

        type_prompt(session, "c")
        passed = session.start_passing_time(130)
        eventually(lambda: len(session.summaries) == 2)
        terminal.enter("meanwhile [[d]]")
        terminal.wait_for("Queued")
        answers.release()
        terminal.wait_for("d is done")
        terminal.wait_for("The saver compacted")

        terminal.enter("/rewind")
        terminal.choose("Restore the code and/or conversation", "Up", "Up")
        terminal.answer("Restore conversation", "Enter")
        terminal.wait_until(lambda: "d is done" not in terminal.screen())
        terminal.enter(" again [[e]]")
        terminal.wait_for("e is done")

        terminal.enter("/clear")
        terminal.wait_until(lambda: "session $" not in terminal.screen())

    assert "half a thought" in session.told_model("b")
    assert ["finding finding" in session.told_model(name) for name in "cde"] == [True, False, True]
    done = saver(box, "--json").json
    assert (done["keep_warm"]["pings"], done["compaction"]["count"]) == (1, 1)
