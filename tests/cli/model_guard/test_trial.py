"""`model-guard trial` and `rate`, on logs of drawn runs."""

import pytest
from rich.cells import cell_len

from tests.support.records import RUNS, SPAWNS, lines, run_row, spawn_row
from tests.support.sandbox import PROJECT_FILE, pick

MODELS = {"control": ("claude-opus-5-6", 20), "candidate": ("claude-sonnet-5-6", 10)}  # with dollars a million tokens


def trials(box, *arguments, **options):
    return box.run("model-guard", "trial", *arguments, "--json", **options).json["trials"]


def start(box, *flags, agent="Plan"):
    box.switch(inject=True)
    box.run("model-guard", "trial", "start", agent, "--model", "sonnet", *flags)
    return trials(box)[0]["id"]


def ran(box, trial, project="", **costs):
    """Logs a run for each cost of each arm. An arm's runs have a session of their own."""
    spawns, runs = [], []
    for arm, amounts in costs.items():
        model, price = MODELS[arm]
        for number, usd in enumerate(amounts):
            drawn = {"trial": trial, "arm": arm, "session_id": f"{arm}{project}-session"}
            spawns.append(spawn_row("Plan", "ok", "none", resolved_model="inherit", **drawn))
            tokens = [[0, round(1e6 * usd / price), 0, 0, 0]]
            runs.append(run_row(spawns[-1], model, tokens, agent_id=f"{arm}-{number:02}", **drawn))
    box.write(box.project / project / SPAWNS, lines(*spawns))
    box.write(box.project / project / RUNS, lines(*runs))


def told_at_start(box, session="next"):
    return box.hook("SessionStart", session_id=session, source="startup").get("systemMessage", "")


def test_a_cheaper_candidate_is_told_once_and_waits_to_be_adopted(box):
    ran(box, start(box, "--effort", "low"), control=[1.8, 2.2] * 10, candidate=[0.9, 1.1] * 12)
    box.hook("SessionEnd")

    assert "sonnet/low is cheaper" in told_at_start(box)
    [trial] = trials(box)
    assert told_at_start(box, "later") == ""
    assert pick(trial, "state", "verdict", "cost_ratio", "runs_needed") == ("running", "cheaper", 0.5, None)
    assert pick(trial["control"], "model", "runs", "cost_per_run_usd", "troubled") == ("opus", 20, 2, 0)
    assert trial["trouble_gap_low"] < 0 < trial["trouble_gap_high"]
    out = box.run("model-guard", "trial").out
    assert out.startswith("Plan: sonnet/low is cheaper. A run costs 50% less than on opus/low.\n")
    assert max(map(cell_len, out.splitlines())) <= 80
    assert pick(box.report()["total"], "saved_usd", "saved_basis") == (pytest.approx(24), "trial")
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
    box.write(box.home / ".claude.json", {"projects": {str(other): {}}})
    ran(box, trial, control=[1] * 20)
    ran(box, trial, other, candidate=[1.25] * 20)

    box.hook("SessionEnd")

    assert "ended: dearer" in box.read(box.user_config)
    assert "A run costs 25% more than on opus. The trial has ended itself." in told_at_start(box)


def test_bad_ratings_end_a_trial_however_cheap(box):
    ran(box, start(box), control=[2] * 12, candidate=[1] * 12)

    assert "Rated Plan's run control-03 bad." in box.run("model-guard", "rate", "control-03", "BAD").out
    assert trials(box)[0]["control"]["troubled"] == 1
    box.run("model-guard", "rate", "control-03", "good")
    out = box.run("model-guard", "rate", "--session", "cand", "bad").out

    assert "sonnet does worse. 12 of 12 runs had trouble, against 0 of 12 on opus." in out
    assert "ended: worse" in box.read(PROJECT_FILE)


def test_rate_lists_runs_blind_and_says_what_it_cannot_find(box):
    assert "No agent has run" in box.run("model-guard", "rate").out
    ran(box, "sonnet/@", control=[1, 1], candidate=[1])

    listed = box.run("model-guard", "rate").out

    assert "control-01" in listed
    assert "opus" not in listed
    assert "start of 2 IDs" in box.run("model-guard", "rate", "control", "bad", code=1).err
    assert "No run matches 'zz'" in box.run("model-guard", "rate", "zz", "bad", code=1).err
    assert "rate last bad" in box.run("model-guard", "rate", "bad", code=2).err
    assert "Rated Plan's run" in box.run("model-guard", "rate", "last", "good").out


def test_exports_pool_a_teams_runs_with_their_ratings_and_end_nothing(box):
    trial = start(box)
    for person in ("ann", "bo"):
        (box.project / person / ".git").mkdir(parents=True)
        ran(box, trial, person, control=[1] * 8, candidate=[1.25] * 8)
        box.run("model-guard", "rate", "control-00", "bad", cwd=box.project / person)
        box.run("audit", "export", "--output", box.project / f"{person}.csv", cwd=box.project / person)

    [alone], [pooled] = trials(box, "ann.csv"), trials(box, "ann.csv", "bo.csv", "bo.csv")

    assert (alone["verdict"], pooled["verdict"], pooled["state"]) == ("undecided", "dearer", "running")
    assert pick(pooled["control"], "runs", "troubled") == (16, 2)


def test_a_stopped_trial_keeps_its_results_until_the_next_begins(box):
    ran(box, start(box), control=[1, 3], candidate=[1])

    assert "stopped too early to tell" in box.run("model-guard", "trial", "stop", "plan").out
    box.run("model-guard", "trial", "start", "Plan", "--model", "haiku", "--share", "20%")

    found = [pick(each, "state", "share") + pick(each["candidate"], "model", "runs") for each in trials(box, "--all")]
    assert found == [("running", 20, "haiku", 0), ("unlisted", None, "sonnet", 1)]


def test_starting_says_how_long_it_takes_and_what_it_still_needs(box):
    dry = box.run("model-guard", "trial", "start", "plan", "--effort", "low", "--dry-run").out
    assert "91 runs if it costs half as much" in dry
    assert "There is no trial yet" in box.run("model-guard", "trial").out

    out = box.run("model-guard", "trial", "start", "plan", "--effort", "low").out

    assert out.startswith("Plan: 50% of new runs will try low effort")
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
def test_a_slip_is_named_and_changes_nothing(box, words, code, message):
    config = "llm: {ceiling: opus}\ntrials: {claude: {model: sonnet}}\n"
    box.write(PROJECT_FILE, config)

    assert message in box.run("model-guard", "trial", *words.split(), code=code).err
    assert box.read(PROJECT_FILE) == config
