"""A replayed saving is borne out: the same work, before and after the fix, by the client's own bill."""

import json
import shlex

import pytest

from tests.support.caching_api import Clock, run_with_cache
from tests.support.client import spawn, tool


@pytest.fixture
def clock(box):
    box.define_agent("tester")
    return Clock(box)


def agent_that_waits(claude, clock, *pauses):
    script = [*map(clock.wait, pauses), "passed"]
    return run_with_cache(claude, clock, spawn("tester", "tests"), tests=script)


def bill(session):
    return session.result["total_cost_usd"]


def replayed(found):
    return {fix["setting"]: fix for fix in found["fixes"] if fix["basis"] == "replayed"}


def test_the_clients_bill_falls_by_our_figure(box, claude, clock):
    pauses = (400, 20, 900, 4000, 400, 400, 20)
    before = agent_that_waits(claude, clock, *pauses)
    found = box.run("audit", "why", "--apply", "--json").json
    after = agent_that_waits(claude, clock, *pauses)

    assert (before.lifetimes("tests"), after.lifetimes("tests")) == ({"5m"}, {"1h"})
    assert found["cost_usd"] == pytest.approx(bill(before))
    assert list(replayed(found)) == ["subagentPromptCacheTtl"]
    saving = replayed(found)["subagentPromptCacheTtl"]["saving_usd"]
    assert saving > 0.1
    assert bill(before) - bill(after) == pytest.approx(saving, abs=0.001)

    box.run(*shlex.split(found["applied"]["undo"]))
    assert agent_that_waits(claude, clock).lifetimes("tests") == {"5m"}


def test_the_same_applies_for_a_main_conversation_that_is_left_waiting(box, claude, clock):
    def work():
        return run_with_cache(claude, clock, *map(clock.wait, (600, 600, 10, 600)))

    before = work()
    fix = replayed(box.run("audit", "why", "--apply", "--json").json)["promptCacheTtl"]
    assert bill(before) - bill(work()) == pytest.approx(fix["saving_usd"], abs=0.001)


def test_a_longer_cache_that_would_lose_is_not_offered(box, claude, clock):
    before = agent_that_waits(claude, clock, 20, 4000, 20, 400)
    assert replayed(box.run("audit", "why", "--apply", "--json").json) == {}
    assert not (box.claude_folder / "settings.json").exists()

    box.write(box.claude_folder / "settings.json", {"subagentPromptCacheTtl": "1h"})
    after = agent_that_waits(claude, clock, 20, 4000, 20, 400)
    assert bill(after) > bill(before)
    found = box.run("audit", "why", "--json", "--session", after.result["session_id"]).json
    way_back = replayed(found)["subagentPromptCacheTtl"]
    assert (way_back["value"], way_back["saving_usd"]) == ("5m", pytest.approx(bill(after) - bill(before), abs=0.001))


def test_the_line_for_one_agents_file_saves_as_much(box, claude, clock):
    box.define_agent("scout")

    def work():
        script = [*map(clock.wait, (400, 400, 400)), "passed"]
        return run_with_cache(
            claude, clock, spawn("scout", "look"), spawn("tester", "tests"), look=["ok"], tests=script
        )

    before = work()
    fix = replayed(box.run("audit", "why", "--json").json)["experimental.cacheTtl"]
    key, _, value = fix["line"].partition(": ")
    box.define_agent(fix["agent"], **{key: value})
    after = work()
    assert (after.lifetimes("look"), after.lifetimes("tests")) == ({"5m"}, {"1h"})
    assert bill(before) - bill(after) == pytest.approx(fix["saving_usd"], abs=0.001)


def test_it_works_for_runs_that_share_their_start(box, claude, clock):
    def work():
        spawns = [spawn("tester", name) for name in ("one", "two", "late")]
        one = [clock.wait(400), clock.wait(400), "passed"]
        return run_with_cache(claude, clock, *spawns[:2], clock.wait(900), spawns[2], one=one)

    before = work()
    fixes = replayed(box.run("audit", "why", "--apply", "--json").json)
    saving = sum(fix["saving_usd"] for fix in fixes.values() if not fix["file"])
    assert bill(before) - bill(work()) == pytest.approx(saving, abs=0.005)


def test_the_setting_for_all_agents_beats_an_agents_file(box, claude, clock):
    box.define_agent("tester", experimental='{cacheTtl: "1h"}')
    box.write(box.claude_folder / "settings.json", {"subagentPromptCacheTtl": "5m"})
    assert agent_that_waits(claude, clock).lifetimes("tests") == {"5m"}


def test_turning_caching_back_on_saves_our_figure(box, claude, clock):
    box.write(box.claude_folder / "settings.json", {"env": {"DISABLE_PROMPT_CACHING": "1"}})

    def work():
        return run_with_cache(claude, clock, *map(clock.wait, (10, 10, 10, 10)))

    before = work()
    fix = replayed(box.run("audit", "why", "--apply", "--json").json)["env.DISABLE_PROMPT_CACHING"]
    assert bill(before) - bill(work()) == pytest.approx(fix["saving_usd"], abs=0.001)


def test_rules_hooks_and_skills_are_told_from_the_tools_before_them(box, claude, clock):
    box.write("sub/CLAUDE.md", b"a rule. " * 4_000)
    box.write("sub/a.txt", b"hello\n")
    box.write(".claude/skills/big/SKILL.md", b"---\nname: big\ndescription: d\n---\n" + b"a step. " * 2_000)
    context = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "a note. " * 500}}
    hook = {"matcher": "Read", "hooks": [{"type": "command", "command": f"echo '{json.dumps(context)}'"}]}
    box.write(".claude/settings.json", {"hooks": {"PostToolUse": [hook]}})
    calls = (tool("Read", file_path=str(box.project / "sub" / "a.txt")), tool("Skill", skill="big"))
    session = run_with_cache(claude, clock, *calls, args=("--allowedTools", "Skill"))

    found = box.run("audit", "why", session.result["session_id"], "--json").json
    tokens = {step["skill"] or step["part"]: step["tokens"] for step in found["steps"]}
    assert [tokens[name] for name in ("rules", "big", "hooks")] == pytest.approx([8_000, 4_000, 1_000], rel=0.1)
    assert found["context"][-1]["tool_results"] < 100
    (startup,) = (cause for cause in found["causes"] if cause["cause"] == "startup")
    assert {"system", "skills"} <= {detail["name"] for detail in startup["details"]}
