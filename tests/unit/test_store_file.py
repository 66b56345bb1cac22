"""The store's file survives damage, dumps, kills, locks and upgrades."""

import errno
import os
import random
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

from audit.analysis.gates import gate_failures
from audit.history import Selection
from audit.sources.exports import export_rows
from audit.sources.histories import history_of_trials
from audit.sources.ratings import rate
from audit.store import database, tables
from claude_code.events import Event
from claude_code.project import Project
from hooks.events import storing
from hooks.events.context import Context
from model_guard.doctor.store import check_store
from tests.support.histories import temporary_home
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row, write_sample_logs

home = pytest.fixture(temporary_home, name="home")

STORED = Path(__file__).parents[1] / "stored"
PAGE = 4096


def everything(home):
    """Return every figure and row, with the single requests behind them."""
    reports = [read("session", all_projects=True, use_store=True) for read in (home.scan, home.report)]
    history = reports[0].history
    requests = [history.archive.requests(run) for run in history.runs]
    return [report.as_json() for report in reports], list(export_rows(reports[1].history, "")), requests


@pytest.fixture
def whole(home):
    """All of a store whose transcripts and logs are gone, but for a session that is newer than its backup."""
    for session in range(3):
        t = Transcripts(home, f"s{session}")
        for number in range(5 * session, 5 * session + 5):
            t.write_agent(f"a{number}", t.reply(f"m{number}"), agentType="Explore", toolUseId=f"t{number}")
    write_sample_logs(home)
    home.forget(sessions=("s0",))
    rate(home.report(use_store=True).history.runs[:1], "bad")
    shutil.rmtree(t.folder)
    shutil.rmtree(home.project / ".moai")
    t = Transcripts(home, "newer")
    t.write_agent("a99", t.reply("m99"), agentType="Plan")
    found = everything(home)
    assert [report["total"]["cost_usd"] for report in found[0]] == [440, 110]
    return found


def flipped(content, place, bit):
    return content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :]


def end_session(home, session_id="ending"):
    t = Transcripts(home, session_id)
    fields = {"session_id": session_id, "cwd": str(home.project), "hook_event_name": "SessionEnd"}
    context = Context(Event(fields | {"transcript_path": str(t.write_main(t.reply(f"m-{session_id}")))}))
    storing.store_session(context, seconds=60)
    return context


def notices(home, session_id="next"):
    context = Context(Event({"session_id": session_id, "cwd": str(home.project), "hook_event_name": "SessionStart"}))
    storing.tell_of_store_problem(context)
    return context.messages


def test_a_store_that_is_zeroed_cut_short_or_has_flipped_bits_comes_back_whole(home, whole):
    intact, rng = home.store.read_bytes(), random.Random(26)
    used = [place for place, byte in enumerate(intact) if byte]
    pages = rng.sample(range(len(intact) // PAGE), 4)
    damaged = [
        bytes(len(intact)),
        *(intact[: page * PAGE] + bytes(PAGE) + intact[(page + 1) * PAGE :] for page in pages),
        *(intact[:length] for length in (0, 50, len(intact) // 2, len(intact) - 1000)),
        *(flipped(intact, place, 2) for place in (0, 17, 63)),  # the last is the format's version
        *(flipped(intact, place, rng.randrange(8)) for place in rng.sample(used, 25)),
    ]
    for number, content in enumerate(damaged):
        home.store.write_bytes(content)
        assert everything(home) == whole, number


def test_a_period_is_not_lost_to_a_flipped_bit_in_its_index_or_its_table(home, whole):
    intact, since = home.store.read_bytes(), Selection(datetime(2026, 12, 19, tzinfo=UTC))
    noon = (1_797_768_000).to_bytes(4) * 2
    places = [place for place in range(len(intact)) if intact.startswith(noon, place)]
    assert len(places) > 20
    for place in places[::3]:
        home.store.write_bytes(flipped(flipped(intact, place, 6), place + 4, 6))  # to 1992
        assert home.scan(selection=since, use_store=True).total["cost_usd"] == 440, place


def test_a_repair_is_made_once_and_said_and_no_handle_is_open_when_the_file_is_replaced(home, whole, monkeypatch):
    home.store.write_bytes(home.store.read_bytes().replace(b"Explore", b"Explode"))
    replace, open_files = os.replace, []

    def watched(draft, path):
        links = Path("/proc/self/fd").glob("*")
        open_files.extend({draft, path}.intersection(os.path.realpath(link) for link in links))
        replace(draft, path)

    monkeypatch.setattr(os, "replace", watched)

    first, second = (home.scan(use_store=True).gaps.notes for _ in range(2))

    assert ("restored from its backup" in first[0], second, open_files) == (True, [], [])


def test_damage_is_never_backed_up_and_doctor_repairs_it(home, whole):
    home.store.write_bytes(home.store.read_bytes().replace(b"bad", b"dab"))

    assert [finding.level for _ in range(2) for finding in check_store()] == ["warn", "ok"]
    assert everything(home) == whole


def test_a_backup_that_fails_is_named_and_takes_nothing_from_the_store_or_from_forgetting(home, whole, monkeypatch):
    def full_disk(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)

    home.forget(sessions=("s2",))

    assert not os.path.exists(f"{home.store}.backup")
    assert home.scan(use_store=True).total["cost_usd"] == 240
    assert [finding.level for finding in check_store()] == ["fail"]


def test_a_backup_is_taken_weekly_and_one_older_than_the_transcripts_is_a_loss(home, whole):
    backup = f"{home.store}.backup"
    for days, is_renewed in ((6, False), (8, True)):
        os.utime(backup, (then := time.time() - days * 86_400, then))
        home.scan(use_store=True)
        assert (os.path.getmtime(backup) > then + 1) == is_renewed
    os.utime(backup, (1e9, 1e9))
    home.store.write_bytes(b"")

    assert gate_failures(home.scan(use_store=True), max_off_policy=100)
    assert [finding.level for finding in check_store()] == ["fail"]


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
def test_a_store_that_was_restored_from_a_dump_opens_and_takes_new_sessions(home, version):
    home.write(home.store, (STORED / version / "usage.sqlite3").read_bytes())
    with closing(sqlite3.connect(home.store)) as connection:
        dump = "\n".join(connection.iterdump())
    expected = everything(home)
    shutil.rmtree(home.store.parent)
    home.store.parent.mkdir()
    with closing(sqlite3.connect(home.store)) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF;{dump}")

    assert everything(home) == expected
    end_session(home)
    shutil.rmtree(home.claude_folder / "projects")
    assert home.scan(use_store=True).total["main_cost_usd"] == 40


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_kill_at_any_step_of_a_migration_loses_nothing(home, version):
    old = (STORED / version / "usage.sqlite3").read_bytes()
    home.write(home.store, old)
    expected = everything(home)
    assert expected[0][0]["total"]["cost_usd"]
    for module, name, calls in ((tables, "_checksum", 3), *((os, "replace", calls) for calls in range(3))):
        shutil.rmtree(home.store.parent)
        home.write(home.store, old)
        if not (child := os.fork()):
            with suppress(BaseException):
                real, made = getattr(module, name), count()
                setattr(module, name, lambda *args: real(*args) if next(made) < calls else signal.raise_signal(9))  # noqa: B023
                everything(home)
            os._exit(0)

        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
        assert (home.store.read_bytes(), everything(home)) == (old, expected)
        assert not list(home.store.parent.glob("*.tmp"))


def test_a_migration_names_what_damage_took_and_keeps_the_rest_and_the_old_file(home):
    home.write(home.store, (STORED / "v2" / "usage.sqlite3").read_bytes().replace(b"Explore", b"Explode"))

    report = home.scan(all_projects=True, use_store=True)

    assert "damage took some of its" in report.gaps.unreadable[str(home.store)]
    assert report.total["main_cost_usd"]
    assert b"Explode" in Path(f"{home.store}.format-2").read_bytes()


def test_a_sessions_end_stores_it_with_its_logs_and_catches_up_on_a_killed_one(home, monkeypatch):
    monkeypatch.setattr(storing, "_SECONDS_FOR_OTHERS", 60)
    write_sample_logs(home)
    killed = Transcripts(home, "s2")
    killed.write_main(killed.reply("m2"))
    killed.write_agent("a1", killed.reply("m3"), agentType="Plan")

    end_session(home)

    shutil.rmtree(killed.folder)
    shutil.rmtree(home.project / ".moai")
    total = home.scan(use_store=True).total
    assert (total["cost_usd"], total["main_cost_usd"], notices(home)) == (40, 80, [])
    assert home.report(use_store=True).total["cost_usd"] == 110


def test_a_locked_store_is_no_error_at_a_sessions_end_and_the_next_command_stores_the_session(home, monkeypatch):
    monkeypatch.setattr(database, "_HURRIED_LOCK_SECONDS", 0.01)
    home.write(RUNS, lines(run_row(spawn_row(), trial="x", arm="control")))
    home.scan(use_store=True)
    project = Project(str(home.project))
    with closing(sqlite3.connect(home.store)) as other:
        other.execute("BEGIN EXCLUSIVE")
        end_session(home)
        assert history_of_trials(project, ["x"], all_projects=False) is None

    assert (notices(home), list(home.top.rglob("*errors*"))) == ([], [])
    assert home.scan(use_store=True).total["main_cost_usd"] == 40


def test_a_sessions_end_leaves_a_long_repair_to_the_next_command_and_the_next_session_says_so_once(
    home, whole, monkeypatch
):
    monkeypatch.setattr(database, "_HURRIED_BYTES", 1000)
    home.store.write_bytes(damaged := bytes(9000))

    end_session(home)

    assert home.store.read_bytes() == damaged
    ([notice], again) = notices(home), notices(home)
    assert ("Run `audit scan` once" in notice, again) == (True, [])
    total = home.scan(use_store=True).total
    assert (total["cost_usd"], total["main_cost_usd"], notices(home, "later")) == (440, 40, [])


def test_a_trial_at_a_sessions_end_reads_only_the_sessions_that_it_drew_in(home):
    spawns = [spawn_row(session_id=f"s{number}") for number in range(3)]
    home.write(SPAWNS, lines(*spawns))
    arms = ({"trial": "x", "arm": "control"}, {"trial": "other", "arm": "control"}, {})
    home.write(RUNS, lines(*(run_row(spawn, **arm) for spawn, arm in zip(spawns, arms, strict=True))))
    end_session(home)

    runs = history_of_trials(Project(str(home.project)), ["x"], all_projects=False).runs

    assert [(run.session_id, run.arm, run.cost_usd) for run in runs] == [("s0", "control", 40)]
