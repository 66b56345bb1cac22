"""A report starts with the bill that the user has, and gives agents room according to their share of it."""

import re

import pytest
from rich.cells import cell_len

from audit.analysis.causes.proposal import LEAST_SHARE
from model_guard.text_layout import wrapped
from model_guard.views.columns import short_count
from model_guard.views.saver import NOTHING_TO_GAIN
from tests.support.planting import Talk, with_an_expiring_cache
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row

KOREAN = {"LANG": "ko_KR.UTF-8"}


def history(box, agent_output):
    """Write 12 sessions on as many days, which cost $1 to $12, and one agent. 50,000 output tokens cost $1."""
    for number in range(1, 13):
        session = Transcripts(box, f"s{number}")
        Talk(session, f"2026-12-{number:02}T12:00:00Z").request(output=50_000 * number).as_main()
    Talk(session, "2026-12-12T12:00:00Z").request(output=agent_output).as_agent("a1", "tester")


def titles(box, *arguments):
    return re.findall("^## (.*)", box.run("audit", *arguments, "--format", "markdown").out, re.MULTILINE)


def test_a_history_of_main_conversations_shows_sessions_and_days_with_tokens_and_totals(box):
    history(box, agent_output=50_000)

    shown = " ".join(box.run("audit", "scan").out.split())

    assert "Agents $1.00 1% of the total, in 1 run" in shown
    assert "s12 2026-12-12 650.0K $12.00 $1.00 $13.00 s11 2026-12-11 550.0K $11.00 $0.00 $11.00" in shown
    assert "7 others 1.4M $28.00 $0.00 $28.00 Total 4.0M $78.00 $1.00 $79.00" in shown
    assert "2 earlier days 150.0K $3.00 $0.00 $3.00 2026-12-03 150.0K $3.00 $0.00 $3.00" in shown
    assert titles(box, "scan") == ["Cost by session", "Cost by day"]
    assert "tester" not in box.run("audit", "scan", "--format", "html").out
    assert "What the agents cost" in titles(box, "scan", "--by", "agent")


@pytest.mark.parametrize(("output", "first"), [(1_000_000, "Cost by session"), (5_000_000, "What the agents cost")])
def test_agents_come_first_when_they_are_most_of_the_bill(box, output, first):
    history(box, output)

    found = titles(box, "scan")

    assert found[0] == first
    assert set(found) == {"Cost by session", "Cost by day", "What the agents cost", "Most expensive agent runs"}


@pytest.mark.parametrize("by", ["day", "session", "block"])
def test_a_grouping_lists_every_row(box, by):
    history(box, agent_output=50_000)

    table = box.run("audit", "scan", "--by", by, "--format", "markdown").out.split("## ")[1]

    assert len(re.findall(r"\dK \|", table)) == 12
    assert "| Total | 4.0M | $78.00 | $1.00 | $79.00 |" in table


def test_a_report_gives_drift_per_agent_however_little_the_agents_cost(box):
    spawn, session = spawn_row(), Transcripts(box)
    box.write(SPAWNS, lines(spawn))
    box.write(RUNS, lines(run_row(spawn)))
    session.write_main(session.reply("main", 100_000_000))

    shown = box.run("audit", "report").out

    assert re.search(r"Explore +1 +0 +1 +0 +0 +100%", shown)
    assert "What the agents cost" not in shown


def test_the_first_screens_are_in_korean_and_line_up(box):
    with_an_expiring_cache(Transcripts(box)).as_main()

    scan, why, saver = (
        box.run("model-guard", *command.split(), env=KOREAN).out for command in ("audit scan", "audit why", "saver")
    )

    assert ("총비용  $5.00" in scan, "캐시 재작성" in why, "절약 기능이 꺼져 있습니다" in saver) == (True, True, True)
    for screen in (scan, why):
        header, rule, row = re.search(r"(.*)\n(─+)\n(.*)", screen).groups()
        assert cell_len(header) == len(rule) == cell_len(row)
        assert max(map(cell_len, screen.splitlines())) <= 80
    for command in (["scan", "--json"], ["scan", "--format", "csv"], ["why", "--json"]):
        assert box.run("audit", *command, env=KOREAN).out.isascii()


def test_a_suggested_command_is_not_split_across_lines():
    assert wrapped("Now run `model-guard init` again.", 20) == ["Now run", "`model-guard init`", "again."]


def test_short_counts():
    assert list(map(short_count, (999, 1_000, 999_960, 1_250_000_001))) == ["999", "1.0K", "1.0M", "1.3B"]


def test_the_saver_names_its_real_threshold():
    assert f"less than {LEAST_SHARE:.0%}" in NOTHING_TO_GAIN
