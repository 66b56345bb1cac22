"""Observing, advising and blocking, on the real client."""

import shutil
from pathlib import Path

from tests.support.client import spawn
from tests.support.sandbox import pick

EXAMPLE = Path(__file__).parents[2] / "settings.json.example"


def test_a_spawn_with_no_model_runs_is_logged_and_advised(box, claude):
    box.run("model-guard", "init")

    session = claude.run(spawn("Explore", "first"), spawn("Explore", "second"))

    assert session.served("first") == ("opus", "medium")
    assert [pick(row, "agent", "verdict", "action") for row in box.rows()] == [("Explore", "missing", "advised")] * 2
    assert session.told_model().count('next time pass model: \\"sonnet\\"') == 2
    assert session.told_user.count("Explore was called with no model") == 1
    assert "- Explore: sonnet/low" in session.told_model()
    assert box.rows("errors") == []


def test_a_blocked_mismatch_never_reaches_the_api_and_a_missing_model_does(box, claude):
    box.run("model-guard", "init", "--block")

    session = claude.run(spawn("Explore", "wrong", model="fable"), spawn("Explore", "bare"))

    assert "wrong" not in session.requests
    assert "AGENT_MODEL_VIOLATION" in session.told_model()
    assert session.served("bare")[0] == "opus"
    assert pick(box.report()["total"], "spawns", "blocked", "runs", "uncorrected_rate") == (2, 1, 1, 0.5)


def test_the_example_settings_work_as_they_stand(box, claude):
    (box.project / ".claude").mkdir()
    shutil.copy(EXAMPLE, box.project / ".claude" / "settings.json")

    claude.run(spawn("Explore", "scout", model="sonnet"))

    assert [row["verdict"] for row in box.rows()] == ["ok"]
    assert len(box.rows("runs")) == 1


def test_a_hook_wired_twice_counts_once(box, claude):
    box.run("model-guard", "init", "--inject")
    assert "Also installed in the local scope" in box.run("model-guard", "init", "--scope", "project").out

    session = claude.run(spawn("Explore", "scout"))

    assert session.served("scout") == ("sonnet", "low")
    assert len(box.rows()) == 1
    assert pick(box.report()["total"], "spawns", "runs") == (1, 1)


def test_no_prompt_description_or_reply_is_in_any_file_of_ours(box, claude):
    box.run("model-guard", "init", "--inject")

    claude.run(spawn("Explore", "scout", prompt="[[scout]] HUSH", description="HUSH"), prompt="HUSH", scout=["HUSH"])

    ours = {path: data for path, data in box.files().items() if "agent-model" in str(path.relative_to(box.top))}
    assert box.logs / "agent-model-runs.jsonl" in ours
    assert [path for path, data in ours.items() if b"HUSH" in data] == []
