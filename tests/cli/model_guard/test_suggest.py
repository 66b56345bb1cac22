"""`model-guard suggest`, on generated histories."""

import re
import shlex
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from rich.cells import cell_len

from tests.support.client import spawn
from tests.support.records import Transcripts
from tests.support.sandbox import PROJECT_FILE, pick

SHORT, LONG = 2, 20

_numbers = count()


def ran(box, agent, model="fable", requests=SHORT, *, runs=6, tokens=100_000, cwd=None):
    """Each run has `tokens` of output in all: by default $4 on fable, $2 on opus and $1 on sonnet."""
    session = Transcripts(box, f"s{next(_numbers)}", cwd)
    session.common["timestamp"] = f"{datetime.now(UTC).date() - timedelta(days=3)}T12:00:00Z"
    model = {"fable": "claude-fable-5-2", "opus": "claude-opus-5-6", "sonnet": "claude-sonnet-5-6"}.get(model, model)
    for _ in range(runs):
        replies = [session.reply(f"m{next(_numbers)}", tokens // requests, model) for _ in range(requests)]
        session.write_agent(f"a{next(_numbers)}", *replies, agentType=agent)


def suggest(box, *arguments, **options):
    found = box.run("model-guard", "suggest", "--json", *arguments, **options).json
    suggestions = {row["agent"]: row for row in found["suggestions"]}
    return found | {"suggestions": suggestions, "skipped": {row["agent"]: row["reason"] for row in found["skipped"]}}


def next_command(out):
    return shlex.split(re.search(r"^Next, .*\n(.*)", out, re.MULTILINE)[1])


def other_project(box):
    (box.home / "other" / ".git").mkdir(parents=True)
    return box.home / "other"


def test_each_agent_gets_its_row_or_its_reason_and_no_file_changes(box):
    ran(box, "log-reader", "opus")
    ran(box, "builder", "fable", LONG)
    box.define_agent("pinned", model="opus")
    box.write(PROJECT_FILE, "llm: {profiles: {low: {in-low: haiku, 'kit:*': haiku}}}")
    for agent in ("pinned", "Explore", "in-low", "kit:reader", "fork", "docs", "wild*"):
        ran(box, agent)
    ran(box, "cheap", "sonnet")
    ran(box, "foreign", "no-such-model")
    ran(box, "rare", runs=1, tokens=2_000_000)
    policy = box.read(PROJECT_FILE)

    found = suggest(box)

    fields = ("agent", "model", "effort", "runs", "cost_usd", "saving_usd", "basis")
    assert [pick(row, *fields) for row in found["suggestions"].values()] == [
        ("builder", "opus", "medium", 6, 24, 12, "repriced"),
        ("log-reader", "sonnet", "low", 6, 12, 6, "repriced"),
    ]
    reasons = {
        "pinned": "pins its model",
        "Explore": "default matrix",
        "in-low": "has a rule",
        "kit:reader": "has a rule",
        "fork": "parent's model",
        "docs": "A group",
        "wild*": "cannot name",
        "cheap": "cheap already",
        "foreign": "has a price",
        "rare": "Too few runs",
    }
    assert found["skipped"].keys() == reasons.keys()
    assert [agent for agent, reason in reasons.items() if reason not in found["skipped"][agent]] == []
    assert pick(found, "limits", "would_have_stopped", "applied") == ({"run_usd": 8}, 1, None)
    out = box.run("model-guard", "suggest").out
    assert out.startswith("2 new rules could cut about $18.00. That is an estimate.")
    assert "knows nothing of the quality" in out
    assert next_command(out) == ["model-guard", "suggest", "--apply"]  # a trial would take months
    assert "would have stopped 1 of 61 runs" in out
    assert max(map(cell_len, out.splitlines())) <= 80
    assert box.read(PROJECT_FILE) == policy


def test_apply_writes_every_profile_and_can_be_undone(box):
    odd_names = ["kit:코드 리뷰", "123", "yes", "-x", "it's #1", "[red]<b>"]
    for agent in odd_names:
        ran(box, agent)
    ran(box, "builder", "fable", LONG)
    before = box.resolved()

    applied = suggest(box, "--apply")["applied"]

    assert applied["file"] == str(box.project / PROJECT_FILE)
    assert "limits" not in box.read(PROJECT_FILE)
    box.run("model-guard", "check")
    for profile in ("high", "low", "medium"):
        box.run("model-guard", "profile", "set", profile)
        resolved = box.resolved()
        assert resolved["builder"] == f"opus/{profile} profile"
        assert set(pick(resolved, *odd_names)) == {"sonnet/low profile"}
    assert box.run("model-guard", "suggest", "--apply").out.startswith("Nothing to add")
    box.run("sh", "-c", applied["undo"])
    assert box.resolved() == before


def test_the_next_commands_lead_a_new_user_from_the_bill_to_a_trial(box):
    ran(box, "general-purpose", runs=30, tokens=20_000)
    ran(box, "log-reader", cwd=other_project(box))
    outs, commands = [], [["audit", "scan", "--all-projects"]]

    for _ in range(3):
        outs.append(box.run(*commands[-1], cwd=box.home).out)
        commands.append(next_command(outs[-1]))
    box.run(*commands[-1], cwd=box.home)

    assert list(map(" ".join, commands[1:])) == [
        "model-guard suggest --all-projects",
        "model-guard suggest --all-projects --trial",
        "model-guard init --inject --scope user",
    ]
    assert "Estimated from model prices: the same tokens would have cost $36.00 less" in outs[0]
    assert "log-reader: 50% of turns will try sonnet/low" in outs[2]
    assert "a verdict takes about" in outs[2]
    assert f"in {box.user_config}" in outs[2]
    assert "general-purpose" not in box.resolved()
    assert "on trial" in suggest(box, "--all-projects")["skipped"]["log-reader"]


@pytest.mark.parametrize(
    ("flags", "agents"),
    [([], {"reader", "writer"}), (["--scope", "user"], {"writer"}), (["--all-projects"], {"writer", "theirs"})],
)
def test_a_rule_for_every_project_respects_what_another_project_pins(box, flags, agents):
    other = other_project(box)
    box.define_agent("reader", other / ".claude/agents", model="haiku")
    ran(box, "reader")
    ran(box, "writer")
    ran(box, "theirs", cwd=other)

    assert suggest(box, *flags)["suggestions"].keys() == agents


def test_it_offers_no_model_that_is_ruled_out(box):
    ran(box, "reader")
    ran(box, "builder", "fable", LONG)
    box.write(PROJECT_FILE, "llm: {ceiling: sonnet}")
    box.write(".claude/settings.json", {"availableModels": ["opus", "fable"]})

    skipped = suggest(box)["skipped"]

    assert "ceiling" in skipped["builder"]
    assert "model lists rule out sonnet" in skipped["reader"]


def test_with_no_history_it_says_so_and_writes_nothing(box):
    done = box.run("model-guard", "suggest", "--apply", "--json")

    assert pick(done.json, "suggestions", "limits", "skipped") == ([], {}, [])
    assert "No history" in done.err
    assert not (box.project / PROJECT_FILE).exists()
    ran(box, "reader")
    assert "with these filters" in box.run("model-guard", "suggest", "--since", "1d").out


def test_a_broken_config_is_named_before_any_advice(box):
    ran(box, "reader")
    box.write(PROJECT_FILE, "llm: {profile: nonsense}")

    assert "model-guard.yaml:1" in box.run("model-guard", "suggest", "--apply", code=1).err
    assert next_command(box.run("audit", "scan").out) == ["model-guard", "check"]


def test_on_the_real_client_the_advice_saves_what_it_said(box, claude):
    spawns = [spawn("general-purpose", f"task{number}") for number in range(6)]
    before = claude.run(*spawns)
    [suggestion] = suggest(box, "--all-projects", "--apply")["suggestions"].values()
    box.run("model-guard", "init", "--inject", "--scope", "user")

    after = claude.run(*spawns)

    drop = before.result["total_cost_usd"] - after.result["total_cost_usd"]
    assert after.served("task0") == ("sonnet", "low")
    assert suggestion["saving_usd"] == pytest.approx(drop, abs=1e-6)
    assert drop > 0
    assert box.report("--all-projects")["total"]["repriced_usd"] == pytest.approx(drop, abs=1e-6)
