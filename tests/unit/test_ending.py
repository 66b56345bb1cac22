"""A session's end fits into the 1.5 s that the client gives a plugin, however slow the disk is."""

import time

import pytest

from claude_code import transcripts
from claude_code.events import Event
from hooks.ending import session_ended
from hooks.events.context import Context
from tests.support.histories import temporary_home
from tests.support.records import Transcripts

home = pytest.fixture(temporary_home, name="home")


def test_waiting_for_the_disk_counts_against_the_time_and_the_next_report_has_every_run(home, monkeypatch):
    t = Transcripts(home)
    main = t.write_main(t.reply("m"))
    for number in range(60):
        t.write_agent(f"a{number}", t.reply(f"m{number}"), agentType="Plan")
    reads, read = [], transcripts.read_transcript
    for module in ("claude_code.transcripts", "hooks.server.limits.meter"):
        monkeypatch.setattr(f"{module}.read_transcript", lambda path: reads.append(path) or read(path))
    monkeypatch.setattr(time, "monotonic", lambda: 0.04 * len(reads))
    monkeypatch.setattr(Context, "has_mod", True)
    event = {"hook_event_name": "SessionEnd", "session_id": "s1", "cwd": str(home.project), "reason": "other"}

    session_ended(Context(Event(event | {"transcript_path": str(main)})))

    assert 0.5 < time.monotonic() < 1.2  # which leaves time for starting Python
    assert home.scan(use_store=True).total["runs"] == 60
