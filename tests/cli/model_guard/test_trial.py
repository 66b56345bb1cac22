"""`model-guard trial` and `rate`."""

import pytest
from rich.cells import cell_len

from tests.support.sandbox import PROJECT_FILE, pick
from tests.support.trials import Turns, screen, start, trials


def ran(box, trial, *pairs, **options):
    with Turns(box, trial, **options) as session:
        session.pairs(*pairs)
    return session


def each_arm_in_a_session(box):
    """Twelve turns each, in the sessions "usual" and "tried", at half the cost in the second. Returns the first."""
    trial = start(box)
    with Turns(box, trial, session="usual") as usual, Turns(box, trial, session="tried") as tried:
        for _ in range(12):
            usual.turn("control", 2)
            tried.turn("candidate", 1)
    return usual


def end(box, session):
    path = session.transcripts.folder / f"{session.session}.jsonl"
    box.hook("SessionEnd", session_id=session.session, transcript_path=str(path), cwd=str(session.project))


def told_at_start(box, session="next"):
    return box.hook("SessionStart", session_id=session, source="startup").get("systemMessage", "")


def test_a_cheaper_candidate_is_told_once_and_waits_to_be_adopted(box):
    end(box, ran(box, start(box, "--effort", "low"), 28, 2, 1))

    assert "sonnet/low is cheaper than opus/low. The agent costs 50% less. Quality was not" in told_at_start(box)
    [trial] = trials(box)
    assert told_at_start(box, "later") == ""
    assert pick(trial, "state", "verdict", "cost_ratio", "runs_needed") == ("running", "cheaper", 0.5, None)
    figures = pick(trial["control"], "model", "turns", "cost_per_run_usd", "whole_cost_per_turn_usd", "troubled")
    assert figures == ("opus", 28, 2, 3, 0)
    out = box.run("model-guard", "trial").out
    assert out.startswith("Plan: sonnet/low is cheaper than opus/low. The agent costs 50% less.\n")
    assert max(map(cell_len, out.splitlines())) <= 80
    total = box.report()["total"]
    assert pick(total, "saved_usd", "saved_basis") == (pytest.approx(28), "trial")
    assert total["saved_low_usd"] == pytest.approx(56 / trial["whole_cost_ratio_high"] - 56, abs=1e-3)
    assert "Saved $28.00" in screen(box, "audit", "report")
    assert "A turn costs 33% less. The true figure" in screen(box, "audit", "report", "--format", "html")
    assert "Plan" not in box.resolved()

    adopted = box.run("sh", "-c", out.splitlines()[-1]).out

    assert box.resolved()["Plan"] == "sonnet/low override"
    assert pick(trials(box)[0], "state", "ended", "verdict") == ("ended", "adopted", "cheaper")
    box.run("sh", "-c", adopted.splitlines()[-1])
    assert "Plan" not in box.resolved()


def test_a_users_trial_counts_every_project_and_ends_itself_in_the_users_file(box):
    trial = start(box, "--scope", "user")
    other = box.home / "other"
    (other / ".git").mkdir(parents=True)
    end(box, ran(box, trial, 14, 1, 2))
    assert "ended" not in box.read(box.user_config)

    end(box, ran(box, trial, 14, 1, 2, project=other))

    assert "ended: dearer" in box.read(box.user_config)
    assert "The agent costs 2.0 times as much. Quality was not measured. The trial has ended." in told_at_start(box)


def test_bad_ratings_pause_a_trial_however_cheap_until_they_are_taken_back(box):
    run = each_arm_in_a_session(box).runs[0]["agent_id"]

    assert f"Rated Plan's run {run} bad." in box.run("model-guard", "rate", run, "BAD").out
    assert pick(trials(box)[0]["control"], "troubled", "rated", "rated_bad") == (1, 1, 1)
    box.run("model-guard", "rate", run, "good")
    out = screen(box, "model-guard", "rate", "--session", "tri", "bad")

    assert "sonnet does worse than opus. 12 of 12 turns had trouble, against 0 of 12." in out
    assert trials(box)[0]["state"] == "paused"
    box.run("model-guard", "rate", "--session", "tri", "good")
    assert (trials(box)[0]["state"], told_at_start(box)) == ("running", "")


def test_a_stored_verdict_is_told_in_the_language_of_the_next_session(box):
    each_arm_in_a_session(box)
    box.run("model-guard", "rate", "--session", "tried", "bad")
    box.write(box.claude_folder / "settings.json", {"language": "korean"})

    told = told_at_start(box)

    assert "문제가 생긴 턴은 12개 중 12개이고, 기존 쪽은 12개 중 0개입니다. 이 컴퓨터에서는 비교 실험을" in told
    assert "다음 단계 - 비교 실험 끝내기:" in box.run("model-guard", "trial").out


def test_each_kind_of_trouble_counts(box):
    with Turns(box, start(box)) as session:
        for trouble in ({"stopped": "run_usd"}, {"unfinished": True}, {}):
            session.turn("candidate", 1, 1, **trouble)

    assert pick(trials(box)[0]["candidate"], "turns", "troubled", "failed") == (3, 2, 2)


@pytest.mark.parametrize(
    ("pairs", "line"),
    [
        (
            (6, 2, 1),
            "too early to tell whether sonnet is cheaper than opus. It needs about 490 more turns (10 months).",
        ),
        ((170, 1, 1), "the agent costs about the same on sonnet as on opus."),
    ],
)
def test_an_undecided_trial_says_why(box, pairs, line):
    ran(box, start(box), *pairs)

    assert screen(box).startswith(f"Plan: {line}")


def test_a_trial_of_an_effort_is_told_in_efforts(box):
    box.write(PROJECT_FILE, "trials: {Plan: {effort: medium}}")
    ran(box, "/medium@", 28, 2, 1)

    assert screen(box).startswith("Plan: medium effort is cheaper than low effort on opus.")


def test_rate_lists_runs_blind_and_says_what_it_cannot_find(box):
    assert "No agent has run" in box.run("model-guard", "rate").out
    session = ran(box, "sonnet/@", 2, 1, 1)

    listed = box.run("model-guard", "rate").out

    assert session.runs[0]["agent_id"] in listed
    assert "opus" not in listed
    assert "start of 2 IDs" in box.run("model-guard", "rate", "control", "bad", code=1).err
    assert "No run matches 'zz'" in box.run("model-guard", "rate", "zz", "bad", code=1).err
    assert "rate last bad" in box.run("model-guard", "rate", "bad", code=2).err
    assert "Rated Plan's run" in box.run("model-guard", "rate", "last", "good").out


def test_exports_pool_a_teams_turns_with_their_ratings_and_end_nothing(box):
    trial = start(box)
    for name in ("ann", "bo"):
        (box.project / name / ".git").mkdir(parents=True)
        session = ran(box, trial, 14, 1, 2, project=name)
        box.run("model-guard", "rate", session.runs[0]["agent_id"], "bad", cwd=session.project)
        box.run("audit", "export", "--output", box.project / f"{name}.csv", cwd=session.project)

    [alone], [pooled] = trials(box, "ann.csv"), trials(box, "ann.csv", "bo.csv", "bo.csv")

    assert (alone["verdict"], pooled["verdict"], pooled["state"]) == ("undecided", "dearer", "running")
    assert pick(pooled["control"], "turns", "troubled", "whole_cost_per_turn_usd") == (28, 2, 2)
    assert box.report("ann.csv", "bo.csv")["total"]["saved_usd"] == pytest.approx(-28)


def test_a_stopped_trial_keeps_its_results_until_the_next_begins(box):
    ran(box, start(box), 1, 1, 1)

    assert "ended too early to tell" in box.run("model-guard", "trial", "stop", "plan").out
    box.run("model-guard", "trial", "start", "Plan", "--model", "haiku", "--share", "20%")

    found = [pick(each, "state", "share") + pick(each["candidate"], "model", "runs") for each in trials(box, "--all")]
    assert found == [("running", 20, "haiku", 0), ("unlisted", None, "sonnet", 1)]


def test_starting_says_how_long_it_takes_and_what_it_still_needs(box):
    dry = box.run("model-guard", "trial", "start", "plan", "--effort", "low", "--dry-run").out
    assert "120 turns if it costs half as much" in dry
    assert "There is no trial yet" in box.run("model-guard", "trial").out

    out = box.run("model-guard", "trial", "start", "plan", "--effort", "low").out

    assert out.startswith("Plan: 50% of turns will try low effort")
    assert out.endswith("  model-guard init --inject\n")
    assert "since inject is off" in box.run("model-guard", "trial").out
    assert "A rule needs a model" in box.run("model-guard", "trial", "stop", "Plan", "--adopt", code=1).err


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("start Plan", 2, "--model or --effort"),
        ("start Plan --model sonet", 2, "sonnet"),
        ("start Plan --model haiku --share 100", 2, "from 1 to 99"),
        ("start Plam --model haiku", 1, "Plan"),
        ("start fork --model haiku", 1, "parent's model"),
        ("start Explore --model sonnet", 1, "nothing to compare"),
        ("start Plan --model fable", 1, "above the ceiling"),
        ("start claude --model haiku", 1, "has a trial already"),
        ("stop Plan", 1, "claude"),
        ("strat Plan", 2, "start"),
        ("nowhere.csv", 2, "does not exist"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(box, words, code, message):
    config = "llm: {ceiling: opus}\ntrials: {claude: {model: sonnet}}\n"
    box.write(PROJECT_FILE, config)

    assert message in box.run("model-guard", "trial", *words.split(), code=code).err
    assert box.read(PROJECT_FILE) == config
