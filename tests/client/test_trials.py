"""Trials on the real client: who reaches the wire on the candidate, and what ends a trial."""

import pytest

from tests.support.client import define_skill, resume, spawn, tool, workflow
from tests.support.messages_api import model_and_effort
from tests.support.sandbox import pick

CONTROL, CANDIDATE = "opus", "sonnet"


@pytest.fixture(autouse=True)
def guarded(box, claude):
    box.define_agent("reviewer")
    box.run("model-guard", "init", "--inject")


def start(box, *flags, model=CANDIDATE):
    box.run("model-guard", "trial", "start", "reviewer", "--model", model, *flags)


def trial_of(box):
    return box.run("model-guard", "trial", "--json").json["trials"][0]


def names(count):
    return [f"task{number}" for number in range(count)]


def calls(box, tasks):
    return [[spawn("reviewer", name) for name in tasks[first : first + 8]] for first in range(0, len(tasks), 8)]


def workflow_agents(box, tasks):
    return [workflow(*((name, {"agentType": "reviewer"}) for name in tasks))]


def forked_skills(box, tasks):
    return [define_skill(box, name, agent="reviewer") for name in tasks]


@pytest.mark.parametrize("spawning", [calls, workflow_agents, forked_skills])
@pytest.mark.slow
def test_a_share_reaches_the_wire_without_drift_and_adopting_moves_them_all(box, claude, spawning):
    start(box, "--effort", "low")
    tasks = names(32)

    session = claude.run(*spawning(box, tasks))

    served = [session.served(name) for name in tasks]
    on_candidate = served.count((CANDIDATE, "low"))
    assert 3 <= on_candidate <= 29  # a fair draw falls outside once in four million
    assert sum(model == CONTROL for model, _ in served) == 32 - on_candidate
    trial = trial_of(box)
    assert (trial["candidate"]["runs"], trial["control"]["runs"]) == (on_candidate, 32 - on_candidate)
    assert pick(box.report()["total"], "mismatch", "missing", "off_policy", "off_effort") == (0, 0, 0, 0)
    assert "trial" not in session.told_model().lower().replace(box.top.name.lower(), "")

    box.run("model-guard", "trial", "stop", "reviewer", "--adopt")
    session = claude.run(*spawning(box, tasks[:6]))

    assert {session.served(name) for name in tasks[:6]} == {(CANDIDATE, "low")}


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
def test_a_dearer_candidate_ends_its_trial_and_the_next_session_says_why(box, claude):
    start(box, model="fable")

    claude.run(*calls(box, names(64)))
    after = claude.run(*calls(box, names(6)))

    assert "ended: dearer" in box.read(".claude/model-guard.yaml")
    assert {after.served(name)[0] for name in names(6)} == {CONTROL}
    assert "reviewer: fable is dearer" in after.told_person
    assert "fable is dearer" not in after.told_model() + claude.run().told_person


@pytest.mark.slow
def test_runs_that_are_rated_bad_end_their_trial(box, claude):
    start(box)
    claude.run(*calls(box, names(40)))

    for agent_id in {row["agent_id"] for row in box.rows("runs") if row["arm"] == "candidate"}:
        if "does worse" in box.run("model-guard", "rate", agent_id, "bad").out:
            break
    after = claude.run(*calls(box, names(6)))

    assert {after.served(name)[0] for name in names(6)} == {CONTROL}
    assert "reviewer: sonnet does worse" in after.told_person


def test_a_redo_and_a_nested_agent_count_against_the_run_that_caused_them(box, claude):
    start(box)
    task = {"description": "Review the cart", "run_in_background": False}
    first = tool("Agent", subagent_type="reviewer", prompt="Review the cart for bugs [[first]]", **task)
    again = tool("Agent", subagent_type="reviewer", prompt="Review the cart for bugs [[again]]", model="opus", **task)

    claude.run(first, again, first=[spawn("Plan", "nested")])

    [arm] = [arm for arm in pick(trial_of(box), "control", "candidate") if arm["runs"]]
    assert pick(arm, "runs", "troubled") == (1, 1)
    assert arm["cost_per_run_usd"] == pytest.approx(box.report()["total"]["cost_usd"], abs=1e-5)
