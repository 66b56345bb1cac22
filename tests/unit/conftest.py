import time

import pytest

from tests.support.replay import Replay
from tests.support.saver_replay import SaverReplay
from tests.unit.machine import bare_machine

EXPECTED_ERRORS = ("config", "no answer in time", "no price", "No space left on device")


@pytest.fixture(params=["steady", "forgetful", "echoing"])
def mod(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    replay = Replay(bare_machine(tmp_path, monkeypatch), request.param)
    yield replay
    errors = [row for row in replay.rows("errors") if row["kind"] not in EXPECTED_ERRORS]
    monkeypatch.undo()
    if hasattr(time, "tzset"):
        time.tzset()
    assert errors == []


@pytest.fixture
def session(mod):
    """A session in a terminal that has begun, on a clock that the test moves."""
    session = SaverReplay(mod)
    session.begin()
    return session
