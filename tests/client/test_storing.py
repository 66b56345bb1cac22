"""A session is in the store when it has ended, with no command run."""

import shutil

import pytest

from tests.support.client import spawn
from tests.support.sandbox import pick


def test_a_session_outlasts_its_transcripts_and_logs_with_no_scan(box, claude):
    missed = claude.run(spawn("Plan", "a"))  # as if it had been killed
    box.run("model-guard", "init")
    ended = claude.run(spawn("Explore", "b"))

    shutil.rmtree(box.claude_folder / "projects")
    shutil.rmtree(box.logs)

    total = box.report(command="scan")["total"]
    billed = missed.result["total_cost_usd"] + ended.result["total_cost_usd"]
    assert (total["runs"], total["cost_usd"] + total["main_cost_usd"]) == (2, pytest.approx(billed))
    assert pick(box.report()["total"], "spawns", "runs", "unguarded") == (1, 1, 0)
    assert "The history database is intact" in box.run("model-guard", "doctor", code=None).out
