"""The store changes how long a report takes, and nothing else but that no history is lost."""

import json
import os
import random
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from audit.sources import log_import, transcript_import
from audit.store import tables
from audit.store.records import FORMAT_VERSION
from tests.support.histories import temporary_home
from tests.support.records import (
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
from tests.support.sandbox import pick

VERSION_1 = Path(__file__).parents[2] / "stored" / "v1" / "usage.sqlite3"

home = pytest.fixture(temporary_home, name="home")


class Churn:
    """Changes transcripts and logs at random. IDs come from small sets, so that files repeat each other."""

    def __init__(self, home, seed):
        self.home = home
        self.rng = random.Random(seed)
        self.sessions = [Transcripts(home, f"s{number}") for number in range(3)]
        folder = self.sessions[0].folder
        self.transcripts = [folder / f"s{number}.jsonl" for number in range(3)]
        self.transcripts += [folder / f"s{number % 3}/subagents/agent-a{number % 4}.jsonl" for number in range(5)]
        self.unwritten = {}
        self.numbers = count()
        self.logs = [home.project / SPAWNS, home.project / RUNS]

    def grow(self):
        """A transcript may be caught in the middle of a line."""
        path = self.rng.choice(self.transcripts + self.logs * 2)
        new = self.unwritten.pop(path, b"") + lines(*(self._row(path) for _ in range(self.rng.randint(1, 12))))
        if self.rng.random() < 0.2:
            new, self.unwritten[path] = new[:-40], new[-40:]
        if "agent-a" in path.name and not path.with_suffix(".meta.json").exists() and self.rng.random() < 0.5:
            self.home.write(path.with_suffix(".meta.json"), {"agentType": self._agent(), "toolUseId": self._id("t")})
        self.home.write(path, (path.read_bytes() if path.exists() else b"") + new)

    def spoil(self, path):
        old = path.read_bytes().splitlines(keepends=True)
        cut = self.rng.randint(0, len(old))
        self.home.write(path, b"".join(self.rng.choice((old[:cut], old[cut:], []))))
        path.with_suffix(".meta.json").unlink(missing_ok=True)

    def _row(self, path):
        rng = self.rng
        time = NOON
        if path in self.logs:
            common = {"timestamp": time, "session_id": f"s{rng.randint(0, 2)}"}
            spawn = spawn_row(tool_use_id=self._id("t"), **common)
            if path.name in RUNS:
                return run_row(
                    spawn, requests=[[9999] * 5] * rng.randint(0, 3), agent_id=f"a{spawn['tool_use_id'][1:]}"
                )
            return rng.choice((spawn, moai_row("Plan", timestamp=time, session_id=f"theirs {next(self.numbers)}")))
        t = next(session for session in self.sessions if session.session in (path.stem, path.parent.parent.name))
        reply = t.reply(f"m{rng.randint(0, 60)}", rng.randint(1, 9999), timestamp=time)
        number = rng.randint(0, 7)
        rare = (
            t.call(f"t{number}", ("Explore", "Plan")[number % 2], prompt="look"),
            t.result(f"t{number}", agentId=f"a{number}"),
            t.row("user", {"content": "look"}, timestamp=time),
            t.bill(rng.randint(0, 10**7)),
        )
        return reply if rng.random() < 0.6 else rng.choices(rare, weights=(4, 4, 4, 2))[0]

    def _agent(self):
        return self.rng.choice(("Explore", "Plan", "manager-git"))

    def _id(self, prefix):
        return f"{prefix}{self.rng.randint(0, 7)}"


def figures(home, **options):
    reports = (home.scan("session", **options), home.report("model", **options))
    assert [report.gaps.notes for report in reports] == [[], []]
    return [report.as_json() for report in reports]


def killed_while_writing(work, rows_before_the_kill):
    if not (child := os.fork()):
        try:
            rows, checksum = count(), tables._checksum
            tables._checksum = lambda row: (
                checksum(row) if next(rows) < rows_before_the_kill else os.kill(os.getpid(), signal.SIGKILL)
            )
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("seed", range(3))
def test_a_report_with_the_store_equals_one_without_and_outlasts_its_files(home, monkeypatch, seed):
    monkeypatch.setattr(log_import, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(transcript_import, "_FILES_TO_A_TRANSACTION", 2)
    churn, kills = Churn(home, seed), 0

    for round_number in range(25):
        for _ in range(churn.rng.randint(1, 4)):
            churn.grow()
        if round_number % 5 == 0:
            kills += killed_while_writing(lambda: figures(home, use_store=True), churn.rng.randint(0, 30))
        assert figures(home, use_store=True) == figures(home), round_number

    def counted(reports):
        return [report | {"skipped_lines": 0} for report in reports]

    before = counted(figures(home))
    for change in (churn.spoil, Path.unlink):
        for path in filter(Path.exists, churn.transcripts + churn.logs):
            change(path)
            assert counted(figures(home, use_store=True)) == before, path
    assert kills
    assert before[0]["total"]["requests"]
    assert not home.scan().total["runs"]


def test_new_prices_apply_to_what_is_stored(home):
    write_sample_logs(home)
    t = Transcripts(home, "s9")
    path = t.write_agent("a1", t.reply("m1"), agentType="Explore")
    figures(home, use_store=True)
    path.unlink()
    home.write(home.top / ".delegate/_logs/llm_pricing.json", {"claude-fable-5-2": {"input": 1, "output": 1}})

    assert [report["total"]["cost_usd"] for report in figures(home, use_store=True)] == [1, 32]


def store_of(box):
    return box.claude_folder / "agent-model-guard" / "usage.sqlite3"


def test_a_full_disk_during_the_migration_loses_nothing(box):
    box.write(store_of(box), VERSION_1.read_bytes())
    box.run("model-guard", "check")  # which fills the cache of the config
    box.limits = {"RLIMIT_FSIZE": 20_000}

    done = box.run("audit", "scan", "--all-projects", "--json")

    assert done.json["total"]["cost_usd"] == 0.09494
    assert "Nothing new was saved" in done.err
    assert store_of(box).read_bytes() == VERSION_1.read_bytes()


def test_a_store_of_a_newer_release_is_named_and_left_as_it_is(box):
    t = Transcripts(box)
    t.write_agent("a1", t.reply("m1"), agentType="Explore")
    box.report(command="scan")
    with closing(sqlite3.connect(store_of(box))) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
        connection.executescript("UPDATE format SET version = version + 1")
    newer = store_of(box).read_bytes()

    done = box.run("audit", "scan", "--json", "--max-off-policy", "100", code=1)

    assert (done.json["total"]["cost_usd"], store_of(box).read_bytes()) == (40, newer)
    assert "newer release" in done.err


def test_a_loss_that_no_backup_has_fails_gates_until_it_is_accepted(box):
    t = Transcripts(box)
    paths = [t.write_agent(f"a{n}", t.reply(f"m{n}"), agentType="Explore", toolUseId=f"t{n}") for n in (1, 2)]
    box.report(command="scan")
    paths[0].unlink()
    for path in (store_of(box), store_of(box).with_suffix(".sqlite3.backup")):
        box.write(path, bytes(9000))
    gate = ("audit", "scan", "--max-off-policy", "100")

    for _ in range(2):
        assert "it has no usable backup" in " ".join(box.run(*gate, code=1).out.split())
    assert "`audit forget --damaged` first" in box.run("audit", "forget", "--yes", code=1).err
    assert list(store_of(box).parent.glob("*damaged*"))
    box.run("audit", "forget", "--damaged")

    assert box.run(*gate, "--json").json["total"]["runs"] == 1
    assert not list(store_of(box).parent.glob("*damaged*"))


def test_history_outlasts_git_clean_a_removed_worktree_and_a_new_name(box):
    box.commit()
    box.run("git", "worktree", "add", "../sibling")
    spawn = spawn_row(action="injected", tool_use_id="t1")
    for number, cwd in enumerate((box.project, box.home / "sibling"), 1):
        t = Transcripts(box, f"s{number}", cwd)
        t.write_main(t.call(f"t{number}"))
        t.write_agent(f"a{number}", t.reply(f"m{number}"), agentType="Explore", toolUseId=f"t{number}")
    box.write(SPAWNS, lines(spawn))
    box.write(RUNS, lines(run_row(spawn, agent_id="a1", unaided_model="opus")))
    before = [box.report(command=command)["total"] for command in ("scan", "report")]

    box.run("git", "clean", "-fdx")
    box.run("git", "worktree", "remove", "../sibling")
    box.project = box.project.rename(box.home / "new name")

    assert [box.report(command=command)["total"] for command in ("scan", "report")] == before
    assert [pick(total, "runs", "injected") for total in before] == [(2, None), (1, 1)]
    assert [row["project"] for row in box.report("--all-projects", "--by", "project")["groups"]] == ["new name"]
    exported = map(json.loads, box.run("audit", "export").out.splitlines())
    assert {row["spawn_id"]: row["action"] for row in exported if row["action"]} == {"t1": "injected", "t2": "none"}


def test_forget_takes_filters_and_will_not_take_everything_unasked(box):
    write_sample_logs(box)

    assert "Add --yes" in box.run("audit", "forget", code=1).err
    assert (
        "Forgot 3 runs, 3 agent starts and 0 main conversations of 내 프로젝트."
        in box.run("audit", "forget", "--agent", "explore").out
    )
    assert list(box.report()["agents"]) == ["Plan", "manager-git"]
    assert "Nothing matches" in box.run("audit", "forget", "--session", "s9").out


def test_commands_at_once_share_a_private_store_that_holds_no_prompt(box):
    t = Transcripts(box)
    t.write_main(t.call("t1", prompt="a secret"), t.reply("m0", content=[{"type": "text", "text": "a secret"}]))
    agents = [t.write_agent(f"a{n}", t.reply(f"m{n}"), agentType="Plan", description="a secret") for n in range(1, 51)]
    path = box.claude_folder / "agent-model-guard" / "usage.sqlite3"
    expected = box.run("audit", "scan", "--json", "--no-store").out.encode()
    assert not path.exists()

    commands = [box.start("audit", "scan", "--json") for _ in range(4)]

    assert [command.communicate() for command in commands] == [(expected, b"")] * 4
    assert (path.stat().st_mode & 0o777, b"secret" in path.read_bytes()) == (0o600, False)
    agents[0].unlink()
    assert [box.report(*flag, command="scan")["total"]["runs"] for flag in ([], ["--no-store"])] == [50, 49]


@pytest.mark.parametrize(("forgotten", "left"), [("s1", (0, 20)), ("s2", (1, 80))])
def test_a_fork_neither_brings_back_what_is_forgotten_nor_takes_its_original_along(home, forgotten, left):
    original, fork = Transcripts(home), Transcripts(home, "s2")
    original.write_main(original.reply("m1"), original.call("t1"))
    own = fork.reply("m2", 500_000, timestamp="2026-12-20T12:01:00Z")
    fork.write_main(fork.reply("m1"), fork.call("t1"), own)

    home.forget(sessions=(forgotten,))
    os.utime(fork.folder / "s2.jsonl", (1, 1))  # so that it is read again

    assert pick(home.scan(use_store=True).total, "spawns", "main_cost_usd") == left


def test_ten_sessions_that_end_at_once_log_no_error_and_lose_nothing(box):
    hooks = []
    for number in range(10):
        t = Transcripts(box, f"s{number}")
        event = {"hook_event_name": "SessionEnd", "session_id": t.session, "cwd": str(box.project)}
        event["transcript_path"] = str(t.write_main(t.reply(f"m{number}")))
        hooks.append((box.start("agent-model-guard"), json.dumps(event).encode()))
    for hook, event in hooks:
        hook.stdin.write(event)
        hook.stdin.close()
    for hook, _ in hooks:
        with hook:
            assert hook.wait() == 0

    assert not list(box.top.rglob("*errors.jsonl")) + list(box.top.rglob("*.problem"))
    assert box.report(command="scan")["total"]["main_cost_usd"] == 400


@pytest.mark.parametrize(
    ("period", "runs"), [("--since=1970-01-01", 4), ("--until=9000-01-01", 4), ("--until=0001-01-01", 0)]
)
def test_a_period_may_reach_beyond_what_the_system_has_a_local_time_for(box, period, runs):
    write_sample_logs(box)

    assert box.report(period)["total"]["runs"] == runs


def test_a_store_that_cannot_be_used_is_named_once_in_the_next_session(box):
    store_of(box).mkdir(parents=True)
    box.hook("SessionEnd")

    first, second = (str(box.hook("SessionStart", session_id="next")) for _ in range(2))

    assert ("Sessions are not being stored" in first, "stored" in second) == (True, False)
