"""What the report says was served, against what the real client really sent."""

import json
import re

import pytest

from tests.support.client import api_error, spawn, tool, workflow
from tests.support.sandbox import pick

WORK = tool("Bash", command="true")
ONLY_THE_GUARD_KNOWS = ("injected", "blocked", "unguarded", "limited", "repriced_usd", "turns_ended")
ADVISOR_TURN = {"type": "advisor_message", "model": "claude-fable-5-2", "input_tokens": 3300, "output_tokens": 1600}


def whole_bill(report):
    return pytest.approx(report["total"]["cost_usd"] + report["total"]["main_cost_usd"], abs=1e-9)


def test_with_inject_off_inherited_runs_are_off_policy(box, claude):
    box.run("model-guard", "init")

    claude.run(spawn("Explore", "bare"), spawn("Explore", "named", model="sonnet", effort="low"))

    assert pick(box.report()["total"], "runs", "off_policy", "off_effort", "unguarded") == (2, 1, 1, 0)


def test_a_forced_subagent_model_is_off_policy_and_the_user_is_warned(box, claude):
    box.run("model-guard", "init", "--inject")
    forced = {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}

    session = claude.run(spawn("Explore", "scout"), env=forced)

    assert session.served("scout")[0] == "haiku"
    assert "Explore should run on sonnet, but Claude Code started it on claude-haiku" in session.told_user
    total = box.report()["total"]
    assert pick(total, "uncorrected_rate", "off_policy") == (1, 1)
    assert total["excess_usd"] < 0


def test_a_remapped_alias_is_on_policy(box, claude):
    box.run("model-guard", "init", "--inject")

    session = claude.run(spawn("Explore", "scout"), env={"ANTHROPIC_DEFAULT_SONNET_MODEL": "house-model-7"})

    assert session.requests["scout"][0]["model"] == "house-model-7"
    report = box.report()
    assert pick(report["total"], "runs", "off_policy", "cost_usd") == (1, 0, None)
    assert report["unpriced_models"] == ["house-model-7"]
    assert "should run on" not in session.told_user


def test_a_resumed_agent_counts_once_with_all_its_requests(box, claude):
    box.run("model-guard", "init", "--inject")
    box.define_agent("manager-git")

    def resume(request):
        return tool("SendMessage", to=re.search(r"agentId: (\w+)", str(request))[1], message="more", summary="more")

    session = claude.run(spawn("manager-git", "scout"), resume)

    assert len(session.requests["scout"]) == 2
    assert session.served("scout")[0] == "sonnet"
    assert pick(box.report()["total"], "spawns", "runs", "requests") == (1, 1, 2)


def test_agents_that_fail_or_hit_their_turn_limit_still_count(box, claude):
    box.run("model-guard", "init")
    box.define_agent("brief", maxTurns=1)

    claude.run(
        spawn("Explore", "failing"),
        spawn("brief", "limited"),
        failing=[WORK, api_error(400, "invalid_request_error", "no")],
        limited=[WORK, WORK],
    )

    agents = box.report()["agents"]
    assert pick(agents["Explore"], "runs", "failed", "requests") == (1, 1, 1)
    assert pick(agents["brief"], "runs", "requests", "unguarded") == (1, 1, 0)


def test_without_the_plugin_a_workflows_agent_is_unguarded(box, claude):
    (box.bin / "claude").unlink()
    assert "claude plugin install" in box.run("model-guard", "init").out

    claude.run(workflow(("scripted", {"agentType": "Explore"})))

    assert pick(box.report()["total"], "spawns", "runs", "unguarded", "off_policy") == (0, 1, 1, 1)


def test_costs_agree_with_the_clients_own_and_scan_agrees_with_report(box, claude):
    box.run("model-guard", "init")
    box.define_agent("manager-git")
    models = {"Explore": "claude-sonnet-5-6", "manager-git": "claude-opus-5-6", "Plan": "claude-haiku-5-5"}

    session = claude.run(
        [spawn("explore", "a", model="sonnet"), spawn("manager-git", "b", model="opus")],
        spawn("Plan", "c", model="haiku", run_in_background=True),
        workflow(("d", {"agentType": "Explore", "model": "sonnet"})),
        a=[["Looking.", WORK], WORK],
        b=[WORK],
        model="fable",
    )

    report, scan = box.report(), box.report(command="scan")
    for agent, model in models.items():
        ours, theirs = report["agents"][agent], session.result["modelUsage"][model]
        assert ours["cost_usd"] == pytest.approx(theirs["costUSD"], abs=1e-9)
        assert pick(ours, "input_tokens", "output_tokens", "cache_read_tokens") == pick(
            theirs, "inputTokens", "outputTokens", "cacheReadInputTokens"
        )
        assert ours["cache_write_5m_tokens"] + ours["cache_write_1h_tokens"] == theirs["cacheCreationInputTokens"]
        assert scan["agents"][agent] == ours | dict.fromkeys(ONLY_THE_GUARD_KNOWS)
    assert scan["agents"].keys() == report["agents"].keys() == models.keys()
    assert scan["skipped_lines"] == 0
    assert whole_bill(report) == session.result["total_cost_usd"] == whole_bill(scan)


@pytest.mark.parametrize(
    "usage",
    [
        {"speed": "fast"},
        {"inference_geo": "us"},
        {"server_tool_use": {"web_search_requests": 3}},
        {"iterations": [ADVISOR_TURN | {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}]},
    ],
    ids=lambda usage: next(iter(usage)),
)
def test_each_billing_field_costs_what_the_client_says(box, claude, usage):
    box.run("model-guard", "init")

    session = claude.run(spawn("Plan", "a"), usage=usage)

    billed = session.result["total_cost_usd"]
    agents_share = len(session.requests["a"]) / sum(map(len, session.requests.values()))
    (box.claude_folder / "projects").rename(box.top / "transcripts")
    assert box.report()["total"]["cost_usd"] == pytest.approx(billed * agents_share)  # from the log alone
    (box.top / "transcripts").rename(box.claude_folder / "projects")
    for report in (box.report(), box.report(command="scan")):
        assert whole_bill(report) == billed
        assert report["total"]["subagent_share"] == pytest.approx(agents_share)


def test_a_compaction_and_a_forked_session_are_in_the_bill_once(box, claude):
    claude.run(spawn("Plan", "a"))
    claude.run(prompt="/compact", marked=False, args=["--continue"])

    fork = claude.run(args=["--continue", "--fork-session"])

    assert whole_bill(box.report(command="scan")) == fork.result["total_cost_usd"]  # which goes on from the original's


def test_repriced_is_the_drop_in_the_clients_own_bill_for_the_same_tokens(box, claude):
    def bill():
        calls = [spawn("Explore", "a"), spawn("manager-git", "b"), spawn("Plan", "c")]
        scripted = workflow(("d", {"agentType": "manager-git"}))
        return claude.run(calls, scripted, a=[WORK, WORK], model="fable").result["total_cost_usd"]

    box.define_agent("manager-git")
    box.run("model-guard", "init")
    without_inject = bill()
    box.run("model-guard", "mode", "--inject")
    with_inject = bill()

    assert with_inject < without_inject
    assert box.report()["total"]["repriced_usd"] == pytest.approx(without_inject - with_inject)


@pytest.mark.slow
def test_a_report_before_the_session_ends_has_every_request_of_quick_agents(box, claude):
    """Many of them stop before the client has flushed their transcripts."""
    box.run("model-guard", "init")
    names = [f"quick{number}" for number in range(60)]
    waves = [[spawn("Plan", name) for name in names[start : start + 10]] for start in range(0, 60, 10)]

    session = claude.run(*waves, tool("Bash", command="audit report --json > midway.json"), mode="default")

    midway = json.loads(box.read("midway.json"))["total"]
    assert pick(midway, "runs", "requests") == (60, sum(len(session.requests[name]) for name in names))
