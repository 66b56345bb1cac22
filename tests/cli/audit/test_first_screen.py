"""What a report says before its tables."""

import re
import shlex

import pytest
from rich.cells import cell_len

from tests.support.planting import Talk, with_a_warm_cache, with_an_expiring_cache
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row


def first_screen(box, *arguments):
    rows = box.run("audit", *arguments).out.splitlines()
    end = next(place for place, row in enumerate(rows) if re.match("Cost by |What the agents cost|Costs ", row))
    assert end <= 24
    assert max(map(cell_len, rows[:end])) <= 80
    return " ".join(" ".join(rows[:end]).split())


def usual_days(box, days=4):
    """Each costs $0.68."""
    for day in range(10, 10 + days):
        with_a_warm_cache(Transcripts(box, f"s{day}"), f"2026-12-{day}T12:00:00Z").as_main()


def test_the_bill_its_causes_the_unusual_day_and_the_step_that_saves_most(box):
    usual_days(box)
    with_an_expiring_cache(Transcripts(box, "s13")).as_agent("a1b2c3", "tester")

    assert first_screen(box, "scan") == (
        "2026-12-10 to 2026-12-20, from your Claude Code transcripts "
        "Total cost $7.72 4 sessions, 5.0M tokens "
        "Agents $5.00 65% of the total, in 1 run "
        "What you paid for (`audit why` has the details) "
        "Cache rebuilds $4.32 56%: context paid for again after a cache miss "
        "Start-up $3.40 44%: system prompt, tools, CLAUDE.md, first message "
        "2026-12-20 cost $5.00, 7 times the usual $0.68. "
        "$5.00 of it was 1 run of tester (a1b2c3), mostly for cache rebuilds. "
        "Next, keep agents' cache for an hour: audit why --apply "
        "With that setting, the same requests would have cost $4.02 less."
    )
    for form in ("markdown", "html"):
        out = box.run("audit", "scan", "--format", form).out
        assert [part for part in ("56%: context paid", "7 times the usual", "4.02 less") if part not in out] == []
    assert ">a1b2c3</td>" in out
    day = {"day": "2026-12-20", "cost_usd": 5, "usual_usd": 0.68, "agent": "tester", "runs": ["a1b2c3"]}
    assert box.report(command="scan")["unusual_day"] == day | {"runs_cost_usd": 5, "cause": "cache_rebuilds"}
    assert "Next" not in first_screen(box, "scan", "--agent", "tester")
    box.run(*shlex.split("audit why --apply"))
    assert "Next" not in first_screen(box, "scan")


def test_a_day_of_many_runs_names_their_agent_in_exports_too(box):
    usual_days(box)
    for number in range(9):
        Talk(Transcripts(box, "s13")).request(output=50_000).as_agent(f"a{number}", "긴-이름-" * 20)
    box.run("audit", "export", "-o", "mine.jsonl")

    assert re.search(r"\$9\.00 of it was 9 runs of 긴-\S+ ?\.\.\., mostly for output\.", first_screen(box, "scan"))
    pooled = first_screen(box, "report", "mine.jsonl")
    assert "13 times the usual $0.68. $9.00 of it was 9 runs" in pooled
    assert "What you paid for" in pooled
    assert "mostly for" in pooled


@pytest.mark.parametrize(("days", "output"), [(2, 500_000), (4, 100_000)])
def test_no_day_is_unusual_among_too_few_or_below_three_times(box, days, output):
    usual_days(box, days)
    Talk(Transcripts(box)).request(output=output).as_main()
    assert "usual" not in first_screen(box, "scan")


def test_a_guard_that_corrects_every_spawn_does_not_look_like_a_failure(box):
    box.run("model-guard", "init", "--inject")
    spawns = [spawn_row(action="injected", injected_model="sonnet") for _ in range(3)]
    box.write(SPAWNS, lines(*spawns))
    box.write(RUNS, lines(*(run_row(spawn, "claude-sonnet-5-6", unaided_model="opus") for spawn in spawns)))

    shown = first_screen(box, "report")

    assert "Corrected 3 starts no agent started on the wrong model" in shown
    assert "Saving not measured estimate: $30.00 less for the same tokens" in shown
    assert not re.search(r"[Dd]rift|100%|\$0\.00|Next", shown)
