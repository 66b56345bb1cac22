"""The README's quick start, used interactively in auto mode, holds through whatever a working day brings.

DAYS=40 plays that many random days in place of the usual two, and FIRST_DAY=40 goes on from there.
"""

import os
import random

import pytest

from tests.support import interruptions
from tests.support.interruptions import CHANGES, OF_A_HELD_SERVER, STOPS
from tests.support.managed import managed_machine
from tests.support.working_day import WorkingDay

pytestmark = pytest.mark.slow

EVERYTHING = STOPS + CHANGES + OF_A_HELD_SERVER
CORE = [interruptions.stop_all_agents, interruptions.escape, interruptions.clear, interruptions.reload]
FIRST_DAY = int(os.environ.get("FIRST_DAY", "0"))
SEEDS = range(FIRST_DAY, FIRST_DAY + int(os.environ.get("DAYS", "2")))
EVENTS_A_DAY = 4


def live_through(box, claude, events):
    with WorkingDay(box, claude) as day:
        for event in events:
            print("Next:", event.__name__)  # shown where the test fails
            event(day)
            day.check()
            day.assert_no_complaint()
        day.assert_the_commands_say_that_it_holds()


@pytest.mark.parametrize("events", [STOPS, OF_A_HELD_SERVER, CHANGES], ids=["stops", "the server", "changes"])
def test_the_guard_works_after_each_event(box, claude, events):
    live_through(box, claude, events)


def test_it_works_under_managed_settings(box, claude):
    """Any at all keep the client's classic events from a user's mod."""
    folder, claude.prefix = managed_machine(box)
    box.write(folder / "managed-settings.json", {"cleanupPeriodDays": 30})

    live_through(box, claude, CORE)


@pytest.mark.parametrize("version", ["2.1.309", "2.1.330"])
def test_it_works_on_older_clients(box, claude_of, version):
    live_through(box, claude_of(version), CORE)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_works_through_a_random_day(box, claude, seed):
    live_through(box, claude, random.Random(seed).choices(EVERYTHING, k=EVENTS_A_DAY))
