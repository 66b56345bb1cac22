import shutil
import time
from pathlib import Path

import pytest

from common.session_notes import file_name
from hooks.server.limits.spending import (
    DaySpending,
    SessionSpending,
    Tally,
    main_spent_today,
    spending_folder,
    spent_today,
)
from resolver.limits import identity

STORED = Path(__file__).parents[1] / "stored" / "v1" / "spending"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    Path(spending_folder()).mkdir(parents=True)
    return Path(spending_folder())


def today(folder):
    return folder / time.strftime("day-%Y-%m-%d.jsonl")


def test_version_1_opens_whole(folder):
    shutil.copy(STORED / "session.jsonl", folder / f"session-{file_name('s1')}.jsonl")
    shutil.copy(STORED / "day.jsonl", today(folder))

    spending = SessionSpending("s1")

    assert spending.tallies == {"a1": Tally("a1", "Plan", "claude-opus-5-6", "medium", 3, 588 * 10**9, True, 2, True)}
    assert spending.answers == {identity({"key": "session_agents", "agent": "", "value": 1.0}): "lifted"}
    assert spent_today() == 0.588


def test_version_1_of_the_main_conversations_spending_opens_whole(folder):
    shutil.copy(STORED / "whole-bill-session.jsonl", folder / f"session-{file_name('s1')}.jsonl")
    shutil.copy(STORED / "main-day.jsonl", folder / f"main-{today(folder).name}")

    spending = SessionSpending("s1")

    assert (spending.main.cost, spending.main.context, spending.agents()) == (392 * 10**9, 70_000, 0)
    assert (main_spent_today(), spent_today()) == (0.392, 0)


def test_sessions_share_the_day_and_a_later_process_finds_its_own(folder):
    first, second = SessionSpending("s1"), SessionSpending("../s2")

    first.keep(Tally("a", "Plan", cost=5))
    assert second.day.total() == 5
    second.keep(Tally("b", "Plan", cost=7))
    first.keep(Tally("a", "Plan", cost=6))

    assert (first.day.total(), second.day.total()) == (13, 13)
    assert (SessionSpending("s1").total, SessionSpending("../s2").total) == (6, 7)


def test_a_half_written_row_counts_once_it_is_whole_and_a_cleared_day_starts_again(folder):
    day = DaySpending()

    totals = []
    for content in (b'{"v":1,"cost":2}\n{"v":1,"co', b'{"v":1,"cost":2}\n{"v":1,"cost":3}\n', b'{"v":1,"cost":1}\n'):
        today(folder).write_bytes(content)
        totals.append(day.total())

    assert totals == [2, 5, 1]
