"""A busy week's spawns are grouped once, and the stored groups never outlive the rows that they count."""

from datetime import UTC, datetime
from unittest import mock

import pytest

from audit.history import Selection
from audit.sources import logs
from tests.support.histories import temporary_home
from tests.support.records import RUNS, SPAWNS, lines, moai_row, run_row, spawn_row

home = pytest.fixture(temporary_home, name="home")

EARLIER = {"timestamp": "2026-12-10T12:00:00Z", "session_id": "s0"}


def counts(home, **options):
    total = home.report(use_store=True, **options).total
    return total["spawns"], total["runs"]


def test_a_repeat_decodes_no_spawn_and_a_new_row_is_counted(home):
    ours = spawn_row("Plan")
    log = home.write(SPAWNS, lines(ours, *[moai_row()] * 1000))
    home.write(RUNS, lines(run_row(ours)))
    assert counts(home) == (1001, 1)

    with mock.patch.object(logs, "decode_spawn", side_effect=AssertionError):
        assert counts(home) == (1001, 1)
    log.write_bytes(log.read_bytes() + lines(moai_row(), moai_row(session_id="s2")))
    assert counts(home) == (1003, 1)


def test_a_period_that_cuts_a_week_counts_only_its_part(home):
    later = {"timestamp": "2026-12-15T12:00:00Z"}
    home.write(SPAWNS, lines(*[moai_row(**EARLIER)] * 1000, *[moai_row(**later)] * 1001))
    recent = Selection(since=datetime(2026, 12, 14, tzinfo=UTC))

    assert [counts(home, selection=each)[0] for each in (None, recent, None)] == [2001, 1001, 2001]


def test_a_twin_in_one_week_hides_no_row_of_another(home):
    home.write(SPAWNS, lines(moai_row(**EARLIER), spawn_row(**EARLIER), moai_row("Plan"), spawn_row("Explore")))

    assert counts(home) == (3, 0)


def test_forgetting_reaches_the_stored_groups(home):
    home.write(SPAWNS, lines(*[moai_row("secret-agent", **EARLIER)] * 1000, moai_row()))
    assert counts(home) == (1001, 0)

    home.forget(until=datetime(2026, 12, 15, tzinfo=UTC))

    assert counts(home) == (1, 0)
    assert b"secret-agent" not in home.store.read_bytes()
