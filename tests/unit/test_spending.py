import shutil
import time
from pathlib import Path

import pytest

from common.state_files import file_name
from hooks.server.limits.day import DaySpending, main_spent_today, spending_folder, spent_today
from hooks.server.limits.spending import AgentSpend, SessionSpending

STORED = Path(__file__).parents[1] / "stored" / "v1" / "spending"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    Path(spending_folder()).mkdir(parents=True)
    return Path(spending_folder())


def today(folder):
    return folder / time.strftime("day-%Y-%m-%d.jsonl")


def spend(spending, agent_id, total):
    spending.update(AgentSpend(agent_id, "Plan", counted=total))
    spending.save()


def test_version_1_opens_whole(folder):
    shutil.copy(STORED / "session.jsonl", folder / f"session-{file_name('s1')}.jsonl")
    shutil.copy(STORED / "day.jsonl", today(folder))

    spending = SessionSpending("s1")

    (tally,) = spending.tallies.values()
    assert (tally.agent_id, tally.agent, tally.model, tally.effort) == ("a1", "Plan", "claude-opus-5-6", "medium")
    assert (tally.requests, tally.cost) == (3, 588 * 10**9)
    assert (tally.was_warned, tally.requests_at_limit, tally.was_stopped) == (True, 2, True)
    assert spending.answer({"key": "session_agents", "agent": "", "value": 1.0}) == "lifted"
    assert spent_today() == 0.588


def test_version_1_of_the_main_conversations_spending_opens_whole(folder):
    shutil.copy(STORED / "whole-bill-session.jsonl", folder / f"session-{file_name('s1')}.jsonl")
    shutil.copy(STORED / "main-day.jsonl", folder / f"main-{today(folder).name}")

    spending = SessionSpending("s1")

    assert (spending.main.cost, spending.main.context, spending.agents()) == (392 * 10**9, 70_000, 0)
    assert (main_spent_today(), spent_today()) == (0.392, 0)


def test_version_1_carries_on_in_the_journal_and_outlasts_its_file(folder):
    old = Path(shutil.copy(STORED / "session.jsonl", folder / f"session-{file_name('s1')}.jsonl"))
    spend(SessionSpending("s1"), "b", 10**9)
    assert SessionSpending("s1").total == 589 * 10**9

    old.unlink()

    assert (SessionSpending("s1").total, spent_today()) == (589 * 10**9, 0.001)


def test_sessions_share_the_day_and_a_later_process_finds_its_own(folder):
    first, second = SessionSpending("s1"), SessionSpending("../s2")

    spend(first, "a", 5)
    assert second.day.total() == 5
    spend(second, "b", 7)
    spend(first, "a", 6)

    assert (first.day.total(), second.day.total()) == (13, 13)
    assert (SessionSpending("s1").total, SessionSpending("../s2").total) == (6, 7)


def test_a_half_written_row_counts_once_it_is_whole_and_a_cleared_day_starts_again(folder):
    day = DaySpending()

    totals = []
    for content in (b'{"v":1,"cost":2}\n{"v":1,"co', b'{"v":1,"cost":2}\n{"v":1,"cost":3}\n', b'{"v":1,"cost":1}\n'):
        today(folder).write_bytes(content)
        totals.append(day.total())

    assert totals == [2, 5, 1]
