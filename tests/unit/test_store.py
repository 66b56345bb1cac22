"""The store keeps each request once, and worse input takes nothing away."""

import os
import shutil
import sqlite3
import time
import zlib
from contextlib import closing
from datetime import UTC, datetime

import pytest

from audit.analysis.causes.explanation import explain
from audit.history import Selection
from audit.journal import journal_paths, open_journal
from audit.sources import transcript_import
from audit.sources.histories import reported_history
from audit.sources.ratings import rate
from audit.store import packing
from audit.store.database import Store
from audit.store.records import LogRecord, RequestsRecord
from claude_code import transcripts
from claude_code.billing import Request, Tokens
from claude_code.project import Project
from claude_code.repositories import remote_name
from tests.support.histories import temporary_home
from tests.support.records import (
    MILLION_OUT,
    NOON,
    RUNS,
    SPAWNS,
    Transcripts,
    lines,
    moai_row,
    run_row,
    spawn_row,
    write_sample_logs,
)

home = pytest.fixture(temporary_home, name="home")


def scan(home, *names, **options):
    total = home.scan(use_store=True, **options).total
    return tuple(total[name] for name in names)


def use(tool_use_id, tool):
    return {"type": "tool_use", "id": tool_use_id, "name": tool, "input": {"command": "a secret"}}


def result(t, tool_use_id, content, **extra):
    return t.row(
        "user", {"content": [{"type": "tool_result", "tool_use_id": tool_use_id, "content": content}]}, **extra
    )


def test_each_request_is_kept_with_what_followed_it(home):
    t = Transcripts(home)
    image = [{"type": "image", "source": {"data": "x" * 99_000}}]
    t.write_main(
        t.row("user", {"content": "go"}, timestamp="2026-12-20T11:00:00Z"),
        t.reply("m1", 7, content=[use("u1", "Bash")], effort="low", gitBranch="main"),
        result(t, "u1", "a secret"),
        t.reply("m1", 9, content=[use("u2", "Read")], effort="low", gitBranch="main"),
        result(t, "u2", image, timestamp="2026-12-20T12:00:05Z"),
        {"type": "system", "subtype": "compact_boundary"},
        t.reply("m2", 5, gitBranch="fix", timestamp="2026-12-20T12:09:00Z"),
    )
    home.scan(use_store=True)
    shutil.rmtree(t.folder)

    history = home.scan(use_store=True).history

    assert [
        (each.sent[11:], each.tokens.output, each.effort, each.branch, each.follows_compaction, each.tool_results)
        for each in history.archive.requests(history.main[0])
    ] == [("11:00:00Z", 9, "low", "main", False, (("Bash", 10), ("Read", 6000))), ("12:00:05Z", 5, "", "fix", True, ())]
    assert b"secret" not in home.store.read_bytes()


def test_a_run_keeps_its_parent_its_end_and_its_rating(home):
    t = Transcripts(home)
    stop = t.row("user", {"content": "[Request interrupted by user]"}, timestamp="2026-12-20T12:01:30Z")
    t.write_agent("a1", t.call("t2"), agentType="Plan")
    t.write_agent("a2", t.reply("m2"), stop, agentType="Explore", toolUseId="t2")
    rate(home.scan(use_store=True).history.runs[1:], "bad")
    shutil.rmtree(t.folder)

    runs = home.scan(use_store=True).history.runs

    assert [(run.parent, run.seconds, run.interrupted, run.rating) for run in runs] == [
        ("", 0, False, ""),
        ("a1", 90, True, "bad"),
    ]


def test_a_redo_is_noted_in_a_project_with_a_trial(home):
    t = Transcripts(home)
    task = {"description": "review", "prompt": "review the cart"}
    t.write_main(t.call("t1", **task), t.call("t2", **task))
    t.write_agent("a1", t.reply("m1"), agentType="Explore", toolUseId="t1")
    spawn = spawn_row(tool_use_id="t1", trial="x", arm="control")
    home.write(SPAWNS, lines(spawn))
    home.write(RUNS, lines(run_row(spawn, agent_id="a1", trial="x", arm="control")))

    assert [(run.arm, run.redone_by) for run in home.report(use_store=True).history.runs] == [("control", "t2")]


def test_causes_that_workers_computed_equal_those_of_one_process(home, monkeypatch):
    t = Transcripts(home)
    for number in range(3):
        t.write_agent(f"a{number}", t.reply(f"m{number}", usage={"input_tokens": 1000 * number}), agentType="Plan")
    alone = explain(home.scan().history).causes
    monkeypatch.setattr("audit.sources.scan._PARALLEL_ABOVE_REQUESTS", 0)
    monkeypatch.setattr("audit.sources.scan._RUNS_DERIVED_AT_ONCE", 2)

    assert explain(home.scan().history).causes == alone


def test_what_is_derived_is_worked_out_again_only_when_its_run_changes(home):
    t, asked = Transcripts(home), []

    def counts():
        history = home.scan(use_store=True).history
        return history.archive.derived(
            "n", 1, lambda run, all: asked.append(run.agent_id) or b"x" * len(all), history.runs
        )

    for agent_id in ("a1", "a2"):
        t.write_agent(agent_id, t.reply(agent_id), agentType="Plan")
    assert counts() == counts() == [b"x", b"x"]
    t.write_agent("a2", t.reply("later"), agentType="Plan")

    assert (counts(), asked) == ([b"x", b"xx"], ["a1", "a2", "a2"])


@pytest.mark.parametrize("kept", [slice(0, 1), slice(9, 10), slice(0, 0)], ids=["head", "tail", "nothing"])
def test_a_trimmed_transcript_without_its_sidecar_takes_nothing_away(home, kept):
    t = Transcripts(home)
    rows = [t.reply(f"m{number}") for number in range(10)]
    path = t.write_agent("a1", *rows, agentType="Explore")
    home.scan(use_store=True)
    path.with_suffix(".meta.json").unlink()

    t.write_agent("a1", *rows[kept])
    assert home.scan(use_store=True).rows["agent"]["Explore"]["requests"] == 10
    t.write_agent("a1", *rows[kept], t.reply("new"))
    assert home.scan(use_store=True).rows["agent"]["Explore"]["requests"] == 11


def test_a_repeat_reads_only_the_last_turn_until_the_reader_learns_more(home, monkeypatch):
    t = Transcripts(home)
    rows = [t.reply("first turn"), t.row("user", {"content": "go on"}), t.reply("m2")]
    t.write_main(*rows)
    home.scan(use_store=True)
    t.write_main(*rows, t.reply("m3"))
    parsed, decode = [], transcripts.decode_row
    monkeypatch.setattr(transcripts, "decode_row", lambda line: parsed.append(line) or decode(line))

    assert (scan(home, "main_cost_usd"), len(parsed)) == ((120,), 3)
    assert (scan(home, "main_cost_usd"), len(parsed)) == ((120,), 3)
    monkeypatch.setattr(transcript_import, "READER_VERSION", transcripts.READER_VERSION + 1)
    assert (scan(home, "main_cost_usd"), len(parsed)) == ((120,), 7)


def test_a_project_outside_git_is_known_by_its_logs_after_a_renaming(home):
    write_sample_logs(home)
    t = Transcripts(home)
    t.write_main(t.reply("m1"))
    home.scan(use_store=True)

    home.project = home.project.rename(home.top / "renamed")

    assert scan(home, "main_cost_usd") == (40,)
    assert home.report(use_store=True).total["spawns"] == 6


def test_what_is_forgotten_leaves_the_file_and_does_not_come_back(home):
    t = Transcripts(home)
    old, new = ({"timestamp": f"2026-12-{day}T12:00:00Z"} for day in (10, 20))
    main = [t.reply("m1", **old), t.call("t1") | old, t.reply("m2", **new), t.bill(5_000_000)]
    t.write_main(*main)
    t.write_agent("a1", t.reply("m3", **old), agentType="old-agent")
    t.write_agent("a2", t.reply("m4", **new), agentType="Plan")
    home.write(RUNS, lines(run_row(spawn_row("old-agent", **old), agent_id="a1")))

    home.forget(until=datetime(2026, 12, 15, tzinfo=UTC))
    t.write_main(*main, t.reply("m5", **new))
    t.write_agent("a1", t.reply("m3", **old), agentType="old-agent")

    assert scan(home, "spawns", "runs", "main_cost_usd") == (0, 1, 80)
    assert home.report(use_store=True).total["runs"] == 0
    assert b"old-agent" not in home.store.read_bytes()


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Team/App.git",
        "ssh://git@example.com:2222/team/app",
        "https://example.com/team/app.git/",
        "https://me:token@example.com/team/app",
        "https://me:to/ken@example.com/team/app.git",
    ],
)
def test_every_address_of_a_remote_has_one_name_without_credentials(url):
    assert remote_name(url) == "example.com/team/app"


@pytest.mark.parametrize("url", ["/srv/app.git", "../app", "file:///srv/app", "C:/code/app", ""])
def test_a_remote_on_disk_has_no_name(url):
    assert remote_name(url) == ""


def test_a_transcript_that_was_rewritten_before_its_bookmark_is_read_from_its_start(home):
    t = Transcripts(home)
    last_turn = [t.row("user", {"content": "go on"}), t.reply("m3")]
    t.write_main(first := t.reply("m1"), *last_turn)
    home.scan(use_store=True)

    t.write_main(lines(first).replace(b'"m1"', b'"m2"'), *last_turn)

    assert scan(home, "main_cost_usd") == (120,)


def test_a_log_that_was_rewritten_before_its_bookmark_is_read_from_its_start(home):
    log = home.write(SPAWNS, lines(spawn_row(tool_use_id="t1")))
    home.report(use_store=True)

    log.write_bytes(log.read_bytes().replace(b'"t1"', b'"t2"') + b"\n")

    assert home.report(use_store=True).total["spawns"] == 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_in_the_project", [True, False])
def test_of_two_rows_for_a_run_the_larger_stands_in_either_order(home, order, is_in_the_project):
    spawn = spawn_row()
    rows = [run_row(spawn, requests=[MILLION_OUT] * count) for count in (1, 3)][::order]
    path = home.write(RUNS if is_in_the_project else home.top / "copy.jsonl", lines(*rows))

    history = reported_history(Project(str(home.project)), () if is_in_the_project else (str(path),))

    assert [run.cost_usd for run in history.runs] == [120]


def test_rows_in_both_the_journal_and_the_log_count_once_and_either_is_enough(home):
    spawn = spawn_row(action="injected")
    turn = spawn_row("(main)", "unmapped", "limited", tool_use_id="")
    rows = {"spawn": [spawn, turn, turn], "run": [run_row(spawn, trial="x", arm="candidate")]}
    home.write(SPAWNS, lines(*rows["spawn"]))
    home.write(RUNS, lines(*rows["run"]))
    journal = open_journal("s1")
    journal.append("session", "", {"session_id": "s1", "project": str(home.project)})
    for kind, of_kind in rows.items():
        for row in of_kind:
            journal.append(kind, "", row)

    for _ in range(2):
        report = home.report()
        figures = [report.total[name] for name in ("injected", "turns_ended", "runs", "cost_usd")]
        assert (figures, report.history.runs[0].arm) == ([1, 2, 1, 40], "candidate")
        shutil.rmtree(home.project / ".moai", ignore_errors=True)


def test_a_journal_is_removed_after_thirty_days_and_its_rows_stay(home):
    for session, days in (("old", 31), ("recent", 29)):
        journal = open_journal(session)
        journal.append("session", "", {"session_id": session, "project": str(home.project)})
        journal.append("spawn", "", spawn_row(session_id=session))
        os.utime(journal.path, (time.time() - days * 86_400,) * 2)

    for _ in range(2):
        assert home.report(use_store=True).total["spawns"] == 2
        assert journal_paths() == [journal.path]


def test_an_old_journal_stays_while_its_session_can_be_resumed(home):
    t, journal = Transcripts(home), open_journal("s1")
    transcript = t.write_main(t.reply("m1"))
    journal.append("session", "", {"session_id": "s1", "project": str(home.project)})
    os.utime(journal.path, (time.time() - 31 * 86_400,) * 2)

    home.report(use_store=True)
    assert journal_paths() == [journal.path]

    transcript.unlink()
    home.report(use_store=True)
    assert journal_paths() == []


def test_importing_everything_again_changes_no_row(home):
    write_sample_logs(home)
    home.write(SPAWNS, (home.project / SPAWNS).read_bytes() + lines(*[moai_row(session_id="theirs")] * 2))
    t = Transcripts(home)
    t.write_main(t.call("t1"), t.bill(3_000_000))

    def rows():
        home.report(use_store=True)
        with closing(sqlite3.connect(home.store)) as connection:
            kinds = ("projects", "spans", "runs", "requests", "decisions")
            return [sorted(connection.execute(f"SELECT * FROM {table}")) for table in kinds]

    before, content = rows(), home.store.read_bytes()
    assert (rows(), home.store.read_bytes()) == (before, content)
    Store(str(home.store)).run(lambda tables: tables.write(dropped=tables.read(LogRecord)))
    os.utime(t.folder / "s1.jsonl", (1, 1))
    assert rows() == before


def test_a_period_reads_only_its_own_sessions_and_the_originals_of_its_forks(home):
    old = {"timestamp": "2026-06-01T12:00:00Z"}
    original, fork, unrelated = (Transcripts(home, session) for session in ("s1", "s2", "s3"))
    original.write_main(original.call("t1") | old)
    original.write_agent("a1", original.reply("m1", **old), agentType="Explore", toolUseId="t1")
    fork.write_main(
        {"type": "queue-operation", "timestamp": NOON}, fork.call("t1") | old, fork.reply("m2"), fork.bill(3_000_000)
    )
    unrelated.write_main(unrelated.reply("m3", timestamp="2026-09-01T12:00:00Z"))

    report = home.scan(selection=Selection(since=datetime(2026, 12, 19, tzinfo=UTC)), use_store=True)

    assert (report.total["runs"], report.total["main_cost_usd"]) == (0, 40)
    assert sorted(map(os.path.basename, report.history.paths)) == ["agent-a1.jsonl", "s1.jsonl", "s2.jsonl"]


def test_requests_that_were_stored_before_a_field_was_added_have_its_default():
    columns = {"id": ["m1"], "time": [NOON], "model": ["opus"], "effort": [""], "tokens": [MILLION_OUT], "gone": [1]}

    (request,) = packing.requests_in(RequestsRecord(1, "a1", zlib.compress(packing.pack(columns))))

    assert request == Request("m1", NOON, "opus", "", Tokens(output=1_000_000))
