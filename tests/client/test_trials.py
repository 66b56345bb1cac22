"""Trials on the real client: who reaches the wire on the candidate, and what is counted."""

import os
import re
import signal
from itertools import groupby

import pytest

from tests.support.client import define_skill, resume, spawn, tool, workflow
from tests.support.messages_api import model_and_effort
from tests.support.sandbox import pick
from tests.support.trials import take_turns

CANDIDATE = "sonnet"


@pytest.fixture(autouse=True)
def guarded(box, claude):
    box.define_agent("reviewer")
    box.run("model-guard", "init", "--inject")


def start(box, *flags, model=CANDIDATE):
    box.run("model-guard", "trial", "start", "reviewer", "--model", model, *flags)


def trial_of(box):
    return box.run("model-guard", "trial", "--json").json["trials"][0]


def calls(box):
    return [[spawn("reviewer", "one"), spawn("reviewer", "two")]]


def forked_skills(box):
    return [define_skill(box, name, agent="reviewer") for name in ("one", "two")]


def in_the_background(box):
    """The second is called when the first reports, in what is a new turn to the client."""
    return [spawn("reviewer", "one", run_in_background=True), "waiting", spawn("reviewer", "two")]


def in_a_workflow(box):
    return [workflow(*((name, {"agentType": "reviewer"}) for name in ("one", "two")))]


@pytest.mark.parametrize(
    ("spawning", "results"), [(calls, 1), (forked_skills, 1), (in_the_background, 2), (in_a_workflow, 2)]
)
def test_the_agents_of_a_turn_reach_the_wire_in_one_arm_without_drift(box, claude, spawning, results):
    start(box, "--effort", "low")

    session = take_turns(claude, 3, *spawning(box), results_a_turn=results, one=[tool("Bash", command="sleep .3")])

    turns = [list(rows) for _, rows in groupby(box.rows(), key=lambda row: row["turn_id"])]
    assert [(len(rows), len({row["arm"] for row in rows})) for rows in turns] == [(2, 1)] * 3
    served = [model_and_effort(request) == (CANDIDATE, "low") for request in session.requests["two"]]
    assert served == [rows[0]["arm"] == "candidate" for rows in turns]
    arms = pick(trial_of(box), "control", "candidate")
    assert [sum(arm[key] for arm in arms) for key in ("turns", "runs", "troubled")] == [3, 6, 0]
    assert pick(box.report()["total"], "mismatch", "missing", "off_policy", "off_effort") == (0, 0, 0, 0)
    assert "trial" not in session.told_model().lower().replace(box.top.name.lower(), "")


def test_an_agent_is_running_until_its_session_is_killed_and_has_then_failed(box, claude):
    start(box)
    while_running = []

    def kill(_request):
        while_running.append(trial_of(box))
        [journal] = box.claude_folder.glob("agent-model-guard/journal/*")
        os.kill(int(re.search(r'"pid":"(\d+)"', journal.read_text())[1]), signal.SIGKILL)

    with pytest.raises(StopIteration):
        take_turns(claude, 1, spawn("reviewer", "loop"), loop=[tool("Bash", command="sleep .3"), kill])

    assert pick(while_running[0], "runs_running", "runs_left_out") == (1, 0)
    [arm] = [arm for arm in pick(trial_of(box), "control", "candidate") if arm["runs"]]
    assert pick(arm, "turns", "failed") == (1, 1)
    assert arm["cost_per_turn_usd"] == pytest.approx(box.report()["total"]["cost_usd"], abs=1e-5)
    assert arm["cost_per_turn_usd"] > 0


def test_a_call_that_names_a_model_is_not_drawn(box, claude):
    start(box, "--share", "99")

    session = claude.run(spawn("reviewer", "chosen", model="haiku"))

    assert session.served("chosen")[0] == "haiku"
    assert pick(trial_of(box)["candidate"], "runs") == pick(trial_of(box)["control"], "runs") == (0,)


@pytest.mark.parametrize("shares", [(99, 1), (1, 99)])
def test_a_resume_in_a_later_session_keeps_its_arm_and_adds_to_its_cost(box, claude, shares):
    """The share is turned round meanwhile, so a second draw would give the other arm."""
    start(box, "--share", shares[0])
    first = claude.run(spawn("reviewer", "task"))
    [arm] = {row["arm"] for row in box.rows("runs")}
    cost = trial_of(box)[arm]["cost_per_run_usd"]
    config = box.read(".claude/model-guard.yaml")
    box.write(".claude/model-guard.yaml", config.replace(f"share: {shares[0]}", f"share: {shares[1]}"))

    second = claude.run(resume(box, "reviewer"), args=["--resume", first.result["session_id"]])

    assert {model_and_effort(request) for request in second.requests["task"]} == {first.served("task")}
    assert trial_of(box)[arm]["runs"] == 1
    assert trial_of(box)[arm]["cost_per_run_usd"] > cost


@pytest.mark.slow
def test_a_redo_and_a_nested_agent_count_against_the_run_that_caused_them(box, claude):
    start(box)
    task = {"description": "Review the cart", "run_in_background": False}
    first = tool("Agent", subagent_type="reviewer", prompt="Review the cart for bugs [[first]]", **task)
    again = tool("Agent", subagent_type="reviewer", prompt="Review the cart for bugs [[again]]", model="opus", **task)

    claude.run(first, again, first=[spawn("Plan", "nested")])

    [arm] = [arm for arm in pick(trial_of(box), "control", "candidate") if arm["runs"]]
    assert pick(arm, "runs", "troubled") == (1, 1)
    assert arm["cost_per_run_usd"] == pytest.approx(box.report()["total"]["cost_usd"], abs=1e-5)
