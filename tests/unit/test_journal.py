"""The journal, beside other writers and on a disk that fails."""

import subprocess
import sys
from pathlib import Path

import pytest

from audit.journal import Journal, journal_path
from claude_code.project import Project
from hooks import evidence
from hooks.server.limits.spending import SessionSpending
from tests.unit.machine import bare_machine, write

STORED = Path(__file__).parents[1] / "stored" / "journal-1" / "session.jsonl"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal" / "session.jsonl"


def test_version_1_opens_whole(tmp_path, monkeypatch):
    project = Project(str(bare_machine(tmp_path, monkeypatch) / "work/repo"))
    write(Path(journal_path("s1")), STORED.read_text())

    spending = SessionSpending("s1")

    assert (spending.main.cost, spending.tallies["a"].cost) == (2.25e12, 0.5e12)
    assert spending.answer({"key": "session_usd", "agent": "", "value": 0.5}) == "lifted"
    assert [seen[:2] for seen in evidence.observations(project, "s1")] == [("served", "2.1.358")]
    assert spending.journal.last("spawn")["injected_model"] == "sonnet"
    assert spending.journal.last("run")["served"][0]["requests"] == [[0, 50_000, 0, 0, 0]]
    assert spending.journal.last("request", "p1")["source"] == "ping"


def test_a_reader_sees_rows_that_were_added_since_it_last_looked(path):
    reader, writer = Journal(str(path)), Journal(str(path))
    assert reader.last("answer", 'a "한글"\n') == {}
    for count in (1, 2):
        writer.append("answer", 'a "한글"\n', {"count": count})
        writer.append("answers", "b", {"count": 9})
        assert reader.last("answer", 'a "한글"\n')["count"] == count
    assert [row["count"] for row in reader.rows("answer", 'a "한글"\n')] == [1, 2]
    assert reader.keys("answer") == ['a "한글"\n']


def test_a_torn_row_hides_neither_the_row_before_nor_the_row_after(path):
    journal = Journal(str(path))
    journal.append("total", "", {"count": 1})
    with path.open("ab") as file:
        file.write(b'{"kind":"total","key":"","cou')
    assert journal.last("total")["count"] == 1
    journal.append("total", "", {"count": 3})
    assert [row["count"] for row in journal.rows("total")] == [1, 3]


def test_a_row_whose_key_is_not_text_is_skipped(path):
    write(path, "".join(f'{{"kind":"facts","key":{key},"timestamp":"","v":1}}\n' for key in ("7", "[]", '"a"')))

    assert Journal(str(path)).keys("facts") == ["a"]


def test_rows_that_cannot_be_written_wait_for_the_next_write(path):
    path.parent.write_text("in the way")
    journal = Journal(str(path))
    assert not journal.append("total", "", {"count": 1})
    assert journal.error
    assert journal.last("total")["count"] == 1
    path.parent.unlink()
    assert journal.append("total", "", {"count": 2})
    assert [row["count"] for row in Journal(str(path)).rows("total")] == [1, 2]


def test_exactly_one_process_wins_each_claim(path):
    code = (
        "import sys; from audit.journal import Journal; journal = Journal(sys.argv[1]); input()\n"
        "print(*(key for key in range(200) if journal.claim('told', str(key))))"
    )
    command = [sys.executable, "-c", code, str(path)]
    rivals = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(3)]
    for rival in rivals:
        rival.stdin.write(b"\n")
    won = [int(key) for rival in rivals for key in rival.communicate()[0].split()]
    assert sorted(won) == list(range(200))
