"""Ordinary work that could make a trial or a report claim something false."""

import os
import subprocess
import sys

import pytest

from tests.support.sandbox import PROJECT_FILE, pick
from tests.support.trials import Turns, screen, start, trials


def saved(box, *flags):
    return pick(box.report(*flags)["total"], "saved_usd", "saved_low_usd", "saved_high_usd")


def test_runs_that_loop_until_their_session_is_killed_count_with_their_cost(box):
    trial = start(box)
    for _ in range(12):
        with Turns(box, trial) as session:
            session.pairs(2, control=1, candidate=0.48)
            session.turn("control", 1)
            session.turn("candidate", 5.61, parent=0, is_logged=False)

    [found] = trials(box)

    assert found["cost_ratio"] == pytest.approx(2.19)
    assert pick(found["candidate"], "turns", "troubled", "failed") == (36, 12, 12)
    assert found["verdict"] != "cheaper"
    assert "The agent's own cost: 2.2 times as much" in screen(box)
    assert saved(box)[0] == pytest.approx(36 * 2 - 24 * 1.48 - 12 * 5.61)


def test_a_spawn_that_never_started_counts_as_failed(box):
    start(box)
    box.spawn("Plan", env={"CLAUDE_PID": str(ended_process())})

    [found] = trials(box)

    assert [pick(arm, "turns", "failed") for arm in pick(found, "control", "candidate") if arm["turns"]] == [(1, 1)]


def test_a_parent_that_repeats_a_background_agents_search_makes_it_more_expensive(box):
    with Turns(box, start(box)) as session:
        for arm, usd, afterwards in [("control", 1, 0.5), ("candidate", 0.5, 2)] * 30:
            session.turn(arm, usd, parent=0.5)
            session.prompt("<task-notification>done")
            session.reply(afterwards)
            session.turn("", parent=7)

    [found] = trials(box)

    assert pick(found, "verdict", "cost_ratio", "whole_cost_ratio") == ("dearer", 0.5, 1.5)
    assert screen(box).startswith("Plan: sonnet is more expensive than opus. The whole turn costs 50% more.")
    assert saved(box)[0] == pytest.approx(-30)
    assert "Cost more $30.00" in screen(box, "audit", "report")


def test_a_cheaper_agent_gets_no_verdict_while_the_whole_turn_looks_more_expensive(box):
    with Turns(box, start(box)) as session:
        session.pairs(30, control=1, candidate=0.5, parent=(1, 1.6))

    assert pick(trials(box)[0], "verdict", "turns_needed") == ("undecided", None)
    assert (
        "no verdict on sonnet against opus. The agent costs 50% less, but so far the whole turn costs 5% more"
        in screen(box)
    )


def test_without_transcripts_the_whole_turn_is_not_measured(box):
    with Turns(box, start(box)) as session:
        session.pairs(30, control=1, candidate=0.5)
    (session.transcripts.folder / f"{session.session}.jsonl").unlink()

    assert pick(trials(box)[0], "verdict", "whole_cost_ratio") == ("undecided", None)
    assert "The whole turn's cost, with the main conversation: not measured" in screen(box)
    assert saved(box) == (None, None, None)


def test_siblings_get_one_arm_so_that_their_shared_prefix_is_written_once(box):
    start(box)
    session, models = Turns(box, "", session="s1"), set()
    while len(models) < 2:
        session.prompt()
        given = set()
        for _ in range(3):
            event = {
                "transcript_path": str(session.transcripts.write_main(*session.main)),
                "prompt_id": str(len(session.main)),
            }
            given.add(box.spawn("Plan", event).get("updatedInput", {}).get("model"))
            session.prompt("<task-notification>done")
        assert len(given) == 1
        assert len(session.main) < 4 * 40
        models |= given

    assert models == {None, "sonnet"}


def test_a_filter_applies_to_both_arms(box):
    trial = start(box)
    with Turns(box, trial, days_ago=12) as earlier:
        earlier.pairs(20, control=9, candidate=9)
    with Turns(box, trial, days_ago=2) as later:
        later.pairs(20, control=1, candidate=1)

    assert saved(box, "--since", "7d")[0] == saved(box, "--agent", "Plan")[0] == 0
    assert "Saved" not in screen(box, "audit", "report", "--since", "7d")
    for dimension, figures in (("session", {0}), ("repo", {0}), ("model", {None})):
        assert {row["saved_usd"] for row in box.report("--by", dimension)["groups"]} == figures


def test_a_rule_that_moves_the_easy_tasks_has_only_an_estimate(box):
    with Turns(box, "") as session:
        for _ in range(20):
            session.turn("", 3)
            session.turn("", 0.25, model="sonnet", unaided_model="opus")

    total, advice = box.report()["total"], box.run("model-guard", "suggest", "--json").json

    assert pick(total, "saved_usd", "saved_basis", "repriced_usd") == (None, None, 5)
    assert "Saving not measured estimate: $5.00 less for the same tokens" in screen(box, "audit", "report")
    assert "measured" not in {each["basis"] for each in advice["suggestions"]}


def test_each_model_that_the_control_inherits_has_its_own_comparison(box):
    trial = start(box)
    with Turns(box, trial) as on_opus, Turns(box, trial, control="fable") as on_fable:
        on_opus.pairs(30, control=1, candidate=1.2)
        on_fable.pairs(26, control=2.8, candidate=1.2)

    found = [(each["control"]["model"], each["cost_ratio"], each["verdict"]) for each in trials(box)]

    assert found == [("opus", 1.2, "undecided"), ("fable", pytest.approx(3 / 7, abs=1e-6), "cheaper")]
    assert "Plan on sonnet/low, against opus/low The agent's own cost: 20% more" in screen(box)


def test_the_draw_records_the_control_model_and_skips_a_parent_on_the_candidate(box):
    start(box)
    for model in ("opus-5-6", "fable-5-2", "sonnet-5-6"):
        box.spawn("Plan", {"model": f"claude-{model}"})

    assert [row.get("control_model") for row in box.rows()] == ["opus", "fable", None]


def test_forty_agents_on_one_task_are_one_observation(box):
    with Turns(box, start(box)) as session:
        session.turn("control", *[1] * 40)
        session.turn("candidate", *[0.5] * 40)

    [found] = trials(box)

    assert pick(found, "verdict", "cost_ratio", "cost_ratio_high") == ("undecided", 0.5, None)
    assert pick(found["candidate"], "turns", "runs", "cost_per_turn_usd", "cost_per_run_usd") == (1, 40, 20, 0.5)


def test_one_users_verdict_pauses_a_teams_trial_for_them_and_does_not_outvote_the_pool(box):
    trial = start(box)
    committed = box.read(PROJECT_FILE)
    with Turns(box, trial) as own:
        own.pairs(30, control=0.5, candidate=1)
    box.hook("SessionEnd", session_id=own.session, transcript_path=str(own.transcripts.folder / f"{own.session}.jsonl"))
    box.run("audit", "export", "--output", "own.csv")
    (box.project / "team" / ".git").mkdir(parents=True)
    with Turns(box, trial, project="team", days_ago=3) as team:
        team.pairs(180, control=1, candidate=0.5)
    box.run("audit", "export", "--output", box.project / "team.csv", cwd=team.project)

    assert box.read(PROJECT_FILE) == committed
    assert pick(trials(box)[0], "verdict", "state", "ended") == ("dearer", "paused", None)
    assert "paused on this machine" in box.hook("SessionStart", session_id="next", source="startup")["systemMessage"]
    box.spawn("Plan")
    assert "arm" not in box.rows()[-1]
    box.write(PROJECT_FILE, committed + "    ended: dearer\n")
    assert screen(box, "model-guard", "trial", "own.csv", "team.csv").startswith(
        "Plan: sonnet is cheaper than opus. The agent costs 38% less."
    )


def test_quality_is_not_measured_by_runs_that_nobody_rated(box):
    with Turns(box, start(box)) as session:
        session.pairs(30, control=1, candidate=0.5)

    [found] = trials(box)

    assert pick(found, "verdict", "quality_gap") == ("cheaper", None)
    assert found["summary"].endswith("Quality was not measured.")
    assert "Quality was not measured" in screen(box)
    assert "ruled out" not in screen(box)

    box.run("model-guard", "rate", "--session", session.session, "good")

    # Wilson's bound for none of 30 is 0.254.
    assert "0 of 30 rated turns were bad, against 0 of 30 on opus. It could still be worse by up to 26" in screen(box)


def test_where_a_few_tasks_carry_the_bill_it_says_so_and_stays_undecided(box):
    with Turns(box, start(box)) as session:
        session.pairs(40, control=1, candidate=0.2)
        session.turn("control", 60)

    assert pick(trials(box)[0], "verdict", "cost_ratio_low") == ("undecided", 0)
    assert "cannot tell whether sonnet is cheaper than opus: a few tasks make up most of the cost" in screen(box)
    assert "Saved" not in screen(box, "audit", "report")


def ended_process():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        return process.pid


def test_runs_in_flight_are_running_until_their_client_is_gone(box):
    trial = start(box)
    box.spawn("Plan", env={"CLAUDE_PID": str(os.getpid())})
    with Turns(box, trial, days_ago=0, session="s1") as session:
        session.turn("candidate", *[0.5] * 44, parent=0, is_logged=False, control_model="fable")

    [found] = trials(box)

    assert (*pick(found, "runs_running", "runs_left_out"), found["candidate"]["turns"]) == (45, 0, 0)
    assert "Still running: 45 runs." in screen(box)
    assert "took no part" not in screen(box)

    [journal] = box.claude_folder.glob("agent-model-guard/journal/*")
    box.write(journal, journal.read_bytes().replace(b'"pid":"%d"' % os.getpid(), b'"pid":"%d"' % ended_process()))
    [found] = trials(box)

    assert (found["runs_running"], found["control"]["failed"] + found["candidate"]["failed"]) == (0, 45)


def test_runs_drawn_by_the_last_release_stay_visible_and_decide_nothing(box):
    with Turns(box, start(box)) as session:
        session.pairs(30, control=1, candidate=2)
        for row in (*session.spawns, *session.runs):
            del row["turn_id"], row["control_model"]

    found = [(*pick(each, "state", "verdict"), each["candidate"]["runs"]) for each in trials(box, "--all")]

    assert found == [("running", "undecided", 0), ("unlisted", "undecided", 30)]
    assert "release 0.3 drew these runs of sonnet one by one" in screen(box, "model-guard", "trial", "--all")
    assert saved(box) == (None, None, None)
