import shutil
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from audit.plan_readings import Recorder, latest_windows, open_windows, readings

STORED = Path(__file__).parents[1] / "stored" / "plan-1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    return tmp_path / "agent-model-guard" / "plan"


def at(hour, minute=0, day=25):
    return datetime(2026, 12, day, hour, minute, tzinfo=UTC)


def note(now, percent, session=None, window="five_hour", resets_at=None):
    milliseconds = int((resets_at or at(14)).timestamp() * 1000)
    (session or Recorder()).note([SimpleNamespace(window=window, percent=percent, resets_at=milliseconds)], now)


def standing(now):
    return [(window.window, window.percent, window.full_at) for window in open_windows(now)]


def test_the_first_format_opens_past_a_torn_row(folder):
    shutil.copytree(STORED, folder)
    with (folder / "2026-12-25.jsonl").open("ab") as file:
        file.write(b'\xff\n{"v":1,"ti')
    assert standing(at(11)) == [("five_hour", 60, at(12)), ("seven_day", 7.5, None)]


def test_only_a_change_is_kept_whichever_session_sees_it():
    one, other = Recorder(), Recorder()
    for minute, (session, percent) in enumerate([(one, 20), (other, 20), (other, 21), (one, 20), (one, 21)]):
        note(at(10, minute), percent, session)
    assert [(each.time, each.percent) for each in readings(at(11))] == [(at(10), 20), (at(10, 2), 21)]


def test_one_reading_gives_the_pace_since_the_window_opened():
    note(at(9, 30), 25)
    assert standing(at(9, 30)) == [("five_hour", 25, at(11))]


def test_a_window_that_is_idle_or_slow_does_not_fill():
    note(at(10), 90)
    assert standing(at(11)) == [("five_hour", 90, None)]
    note(at(11), 91)
    assert standing(at(11)) == [("five_hour", 91, None)]


def test_a_weeks_pace_is_that_of_its_last_day():
    for day, percent in ((23, 10), (24, 40), (25, 60)):
        note(at(12, day=day), percent, window="seven_day", resets_at=at(0, day=29))
    assert standing(at(12)) == [("seven_day", 60, at(12, day=27))]


def test_a_full_window_says_when_it_filled():
    note(at(10), 100)
    assert standing(at(12)) == [("five_hour", 100, at(10))]


def test_a_fall_is_believed_at_its_second_reading():
    note(at(10), 50)
    note(at(10, 1), 4)
    assert open_windows(at(10, 1))[0].percent == 50
    note(at(10, 2), 5)
    assert open_windows(at(10, 2))[0].percent == 5


def test_a_window_that_has_reset_gives_way_to_the_next():
    note(at(13), 95)
    assert (open_windows(at(14)), latest_windows(at(14))[0].percent) == ([], 95)
    note(at(15), 2, resets_at=at(19))
    note(at(15, 1), 95)
    assert standing(at(15, 1)) == [("five_hour", 2, None)]
