"""A rule that put a reviewer on Sonnet, where it takes more steps, as the report and `suggest` tell it."""

import re

import pytest
from rich.cells import cell_len

from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row
from tests.support.sandbox import PROJECT_FILE, pick

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"
UNDO = "model-guard override unset reviewer"


def reviewed(box, runs, noise):
    """Before the guard, 4 requests on Opus: $4.88 for six runs. Then 10 on Sonnet: $6.10."""
    box.write(PROJECT_FILE, "llm: {agent_overrides: {reviewer: sonnet}}")
    before, spawns, rows = Transcripts(box, "before"), [], []
    for number in range(runs):
        tokens = round(10_167 * (1 + noise * (-1) ** number))
        replies = [before.reply(f"{number}-{step}", tokens, OPUS) for step in range(4)]
        before.write_agent(f"a{number}", *replies, agentType="reviewer")
        spawns.append(spawn_row("reviewer", action="injected", injected_model="sonnet", unaided_model=OPUS))
        rows.append(run_row(spawns[-1], SONNET, [[0, tokens, 0, 0, 0]] * 10, unaided_model=OPUS))
    box.write(SPAWNS, lines(*spawns))
    box.write(RUNS, lines(*rows))


def test_six_noisy_reviews_are_too_early_to_tell(box):
    reviewed(box, 6, noise=0.5)

    total, report = box.report()["total"], box.run("audit", "report").out
    advice = box.run("model-guard", "suggest").out

    assert pick(total, "saved_usd", "repriced_usd") == pytest.approx((-1.22, 6.10), abs=0.005)
    assert total["saved_low_usd"] < 0 < total["saved_high_usd"]
    assert re.search(r"too early +\$1.22 more so far; needs a trial of about \d+ runs", report)
    assert not re.search(r"Saved +\$", report)
    assert max(map(cell_len, report.splitlines())) <= 80
    assert "has cost $1.22 more in 6 runs" in advice
    assert "too early to tell. To settle it:\n  model-guard trial start reviewer --model opus\n" in advice


def test_twenty_read_as_a_rule_that_cost_more_until_it_is_undone(box):
    reviewed(box, 20, noise=0.1)

    report, page = (box.run("audit", "report", "--format", form).out for form in ("table", "html"))

    assert re.search(r"Cost more +\$4.07 ", report)
    assert UNDO in report
    assert UNDO in page
    assert "A run costs 25% more, against past runs." in page
    assert [each["undo"] for each in box.run("model-guard", "suggest", "--json").json["take_back"]] == [UNDO]

    box.run(*UNDO.split())

    assert "since undone" in box.run("audit", "report").out
    assert box.run("model-guard", "suggest", "--json").json["take_back"] == []
