"""The store changes how long a report takes, and nothing else but that deleted transcripts stay counted."""

import os
import random
import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from audit.sources import log_reading, transcript_reading
from audit.store import database as store
from common import row_batches
from tests.support.histories import temporary_home
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, moai_row, run_row, spawn_row, write_sample_logs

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
        self.logs = [home.project / SPAWNS, home.project / RUNS]

    def step(self):
        path = self.rng.choice(self.transcripts + self.logs * 2)
        old = path.read_bytes() if path.exists() else b""
        new = lines(*(self._row(path) for _ in range(self.rng.randint(1, 12))))
        cut = self.rng.randint(0, len(old))
        change = self.rng.choice(("grow", "grow", "grow", "tear", "shrink", "rewrite", "edit", "replace", "sidecar"))
        if change == "sidecar" and "agent-a" in path.name:
            self.home.write(path.with_suffix(".meta.json"), {"agentType": self._agent(), "toolUseId": self._id("t")})
        elif change == "replace":
            os.replace(self.home.write(path.with_name("draft"), new + old), path)
        else:
            edited = old.replace(b"Explore", b"explorE", 1).replace(b"fable", b"haiku", 1) + new[: cut % 2 * len(new)]
            contents = {"tear": old + new[:-40], "shrink": old[:cut], "rewrite": new, "edit": edited}
            self.home.write(path, contents.get(change, old + new))

    def _row(self, path):
        rng = self.rng
        time = f"2026-12-2{rng.randint(0, 1)}T12:00:0{rng.randint(0, 9)}Z"
        if path in self.logs:
            common = {"timestamp": time, "session_id": f"s{rng.randint(0, 2)}"}
            spawn = spawn_row(self._agent(), action=rng.choice(("advised", "injected")), **common)
            spawn["tool_use_id"] = self._id("t")
            if path.name in RUNS:
                return run_row(spawn, requests=[[rng.randint(0, 9999)] * 5] * rng.randint(0, 3), agent_id=self._id("a"))
            return rng.choice((spawn, moai_row(self._agent(), **common)))
        t = rng.choice(self.sessions)
        reply = t.reply(f"m{rng.randint(0, 60)}", rng.randint(1, 9999), timestamp=time)
        rare = (
            t.call(self._id("t"), self._agent(), prompt="look"),
            t.result(self._id("t"), agentId=self._id("a")),
            t.row("user", {"content": "look"}, isSidechain=True),
            t.bill(rng.randint(0, 10**7)),
            {"type": "fork-context-ref"},
        )
        return reply if rng.random() < 0.6 else rng.choices(rare, weights=(4, 4, 1, 2, 1))[0]

    def _agent(self):
        return self.rng.choice(("Explore", "Plan", "manager-git"))

    def _id(self, prefix):
        return f"{prefix}{self.rng.randint(0, 7)}"


def figures(home, **options):
    reports = (home.scan("session", **options), home.report("model", **options))
    assert [report.gaps.notes for report in reports] == [[], []]
    return [report.as_json() for report in reports]


def killed_while_writing(home, rows_before_the_kill):
    if not (child := os.fork()):
        try:
            rows, seal = count(), store._sealed
            store._sealed = lambda row: (
                seal(row) if next(rows) < rows_before_the_kill else os.kill(os.getpid(), signal.SIGKILL)
            )
            figures(home, use_store=True)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("seed", range(4))
def test_a_report_with_the_store_equals_one_without(home, monkeypatch, seed):
    monkeypatch.setattr(row_batches, "_BATCH_BYTES", 20)  # several chunks to a log
    monkeypatch.setattr(log_reading, "_BATCHES_TO_A_CHUNK", 5)
    monkeypatch.setattr(transcript_reading, "_FILES_TO_A_TRANSACTION", 2)
    churn, kills = Churn(home, seed), 0

    for round_number in range(40):
        for _ in range(churn.rng.randint(1, 4)):
            churn.step()
        if round_number % 5 == 0:
            kills += killed_while_writing(home, churn.rng.randint(0, 3))
        assert figures(home, use_store=True) == figures(home), round_number

    before = figures(home)
    for path in churn.transcripts:
        path.unlink(missing_ok=True)
        assert figures(home, use_store=True) == before
    assert kills
    assert before[0]["total"]["requests"]
    assert not home.scan().total["runs"]


def test_a_repeat_parses_only_what_is_new(home, monkeypatch):
    t = Transcripts(home)
    main = t.write_main(t.call("t1"), t.reply("old reply"))
    t.write_agent("a1", t.reply("old agent"), agentType="Explore")
    home.scan(use_store=True)
    with main.open("ab") as file:
        file.write(lines(t.reply("new")))
    parsed, loads = [], transcript_reading.orjson.loads
    monkeypatch.setattr(transcript_reading.orjson, "loads", lambda line: parsed.append(line) or loads(line))

    assert home.scan(use_store=True).total["main_cost_usd"] == 120
    assert not [line for line in parsed if b'"old ' in line]


def test_new_prices_apply_to_what_is_stored(home):
    write_sample_logs(home)
    t = Transcripts(home, "s9")
    path = t.write_agent("a1", t.reply("m1"), agentType="Explore")
    figures(home, use_store=True)
    path.unlink()
    home.write(home.top / ".delegate/_logs/llm_pricing.json", {"claude-fable-5-2": {"input": 1, "output": 1}})

    assert [report["total"]["cost_usd"] for report in figures(home, use_store=True)] == [1, 32]


def _newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")


def _under_a_file(path):
    path.unlink()
    path.parent.rmdir()
    path.parent.write_bytes(b"")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"fable", b"haiku")), "is damaged"),
        (_newer, "newer release"),
        (_under_a_file, "cannot be used"),
    ],
    ids=["garbage", "cut short", "one word changed", "newer", "unwritable"],
)
def test_a_store_that_cannot_be_used_is_named_and_left_as_it_is(home, spoil, cause):
    t = Transcripts(home)
    t.write_agent("a1", t.reply("m1"), agentType="Explore")
    home.scan(use_store=True)
    spoil(home.store)
    spoilt = home.store.is_file() and home.store.read_bytes()
    t.write_agent("a2", t.reply("m2"), agentType="Explore")

    report = home.scan(use_store=True)

    assert report.total["cost_usd"] == 80
    assert cause in report.gaps.notes[0]
    assert (home.store.is_file() and home.store.read_bytes()) == spoilt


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
    path.write_bytes(b"damaged" * 99)
    assert "Went on without the store" in box.run("audit", "scan", "--json").err


def test_a_count_written_as_true_does_not_spoil_the_store(home):
    session = Transcripts(home)
    path = session.write_agent("a1", session.reply("r1", usage={"input_tokens": True}), agentType="Plan")
    assert home.scan(use_store=True).total["input_tokens"] == 1
    path.unlink()
    assert home.scan(use_store=True).total["input_tokens"] == 1
