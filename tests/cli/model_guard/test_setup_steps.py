"""The questions of `/model-guard setup`, and what each answer does."""

import json

import pytest

from tests.cli.model_guard.test_saver import OFF, settings
from tests.support.planting import Talk, days_ago, with_a_warm_cache, with_long_tasks
from tests.support.records import Transcripts


def job(box, **fields):
    return box.run("agent-model-guard", "--typed", stdin=json.dumps(fields)).json


def tour(box):
    return job(box, type="SetUp")


def names(box):
    return [step["name"] for step in tour(box)["steps"]]


def typed(box, arguments):
    printed = job(box, type="Typed", arguments=arguments, columns=80)
    assert printed["exit_code"] == 0, printed["text"]


def undo(box, choice):
    typed(box, choice["done"].partition("Undo: /model-guard ")[2])


def explore_on_opus(box, costs):
    for number, cost in enumerate(costs):
        Talk(Transcripts(box), days_ago(2)).request(output=int(50_000 * cost)).as_agent(f"a{number}", "Explore")


def test_on_long_sessions_it_leads_with_the_saver(box):
    with_long_tasks(Transcripts(box)).as_main()
    explore_on_opus(box, [1])
    proposal = box.run("model-guard", "saver", "--json").json["proposal"]
    step, models = tour(box)["steps"]
    everything, pings, _ = step["choices"]

    assert (step["name"], models["name"]) == ("Saver", "Models")
    assert f"about ${proposal['saving_usd']:.2f}" in step["question"]
    assert "summary, so Claude can forget details" in step["question"]
    assert "no summarizing" in pings["label"]
    typed(box, pings["arguments"])
    assert settings(box) == OFF | {"keep_warm": 2}
    typed(box, everything["arguments"])
    typed(box, models["choices"][0]["arguments"])
    assert (settings(box), names(box)) == ({key: proposal[key] for key in OFF}, [])
    undo(box, everything)
    undo(box, models["choices"][0])
    assert tour(box)["steps"] == [step, models]


def test_the_savers_share_is_of_the_whole_bill_even_where_runs_cannot_be_replayed(box):
    with_long_tasks(Transcripts(box)).as_main()  # $9.59
    explore_on_opus(box, [1])  # with no prompt tokens

    question = tour(box)["steps"][0]["question"]

    assert question.startswith("These sessions cost $10.59, and would cost about $5.56 with the saver's proposal.")
    assert "$5.03 (47% of $10.59)" in question


@pytest.mark.parametrize(("client", "is_too_old"), [("2.1.330", True), ("2.1.358", False)])
def test_the_saver_is_offered_with_the_update_that_it_needs(box, client, is_too_old):
    with_long_tasks(Transcripts(box)).as_main()
    info = {"session_id": "s", "folder": str(box.project), "client": client, "can_ask": True, "running": []}
    batch = {"info": info, "messages": [{"type": "Hello"}]}
    box.run("agent-model-guard", "--serve", stdin=json.dumps(batch) + "\n")

    texts = [tour(box)["steps"][0]["question"], *(box.run("model-guard", "saver", *on).out for on in ([], ["on"]))]

    assert ["claude update" in text for text in texts] == [is_too_old] * 3


def test_where_only_a_smaller_window_helps_it_leads_with_that(box):
    with_long_tasks(Transcripts(box), pause=10).as_main()
    (step,) = tour(box)["steps"]
    assert "A summary loses detail" in step["question"]
    typed(box, step["choices"][0]["arguments"])
    assert json.loads((box.claude_folder / "settings.json").read_bytes()) == {"autoCompactWindow": 200_000}


def test_a_subscriber_with_nothing_to_gain_is_told_so(box):
    with_a_warm_cache(Transcripts(box), days_ago(1), lifetime="1h").as_main()
    found = tour(box)
    assert (found["steps"], "nothing to set up" in found["opening"][-1]) == ([], True)


def test_with_no_history_it_asks_nothing(box):
    found = tour(box)
    assert (found["steps"], "No session" in found["opening"][0]) == ([], True)


def test_it_asks_at_most_three_questions_with_the_largest_saving_first(box):
    with_long_tasks(Transcripts(box)).as_main()
    explore_on_opus(box, [0.5] * 24 + [20])
    for day in (5, 6, 7):
        with_a_warm_cache(Transcripts(box, f"s{day}"), days_ago(day)).as_main()
    first = tour(box)["steps"]
    assert ([step["name"] for step in first[:2]], len(first)) == (["Models", "Saver"], 3)
    for step in first:
        typed(box, step["choices"][0]["arguments"])
    assert names(box)[-1] == "Day limit"


def test_it_names_an_error_in_the_config_and_offers_nothing(box):
    box.write(box.user_config, "llm:\n  profile: low\n ceiling: sonnet\n")
    found = tour(box)
    assert (found["steps"], "model-guard.yaml:3" in found["closing"][0]) == ([], True)


def test_it_offers_no_inject_that_the_project_would_outrank(box):
    explore_on_opus(box, [1])
    box.switch(inject=False)
    found = tour(box)
    assert (found["steps"], "workflow.yaml" in found["closing"][0]) == ([], True)
