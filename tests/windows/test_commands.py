"""The installed commands, with Windows' pipes, code pages and locks on open files."""

import json
import locale
from pathlib import Path

import pytest

from tests.support.records import Transcripts
from tests.support.vendors import gpt

ANSWER = "똠방각하 — 맞는 답입니다 ✅"


@pytest.mark.parametrize("code_page", [locale.getencoding()])
def test_a_korean_delegation_arrives_whole_both_ways(box, vendors, code_page):
    vendors.gpt = [gpt(ANSWER)]
    box.write("주문.txt", "장바구니 합계".encode("cp949"))
    assert box.run("python", "-c", "import locale; print(locale.getencoding())").out.strip() == code_page

    shown = box.run("delegate", "--mission", "-", "--file", "주문.txt", stdin="똠방각하를 리뷰해줘").out

    assert ANSWER in shown
    sent = json.dumps(vendors.requests[0].json, ensure_ascii=False)
    assert all(words in sent for words in ("똠방각하를 리뷰해줘", "주문.txt", "장바구니 합계"))
    script = "(delegate show --json | ConvertFrom-Json) | ConvertTo-Json -Depth 9 | Set-Content answer.json"
    box.run(box.pwsh, "-NoProfile", "-Command", script)
    assert ANSWER in box.read("answer.json")


def test_a_pipe_left_open_and_silent_does_not_hang_the_call(box, vendors):
    with box.start("delegate", "--mission", "hi", "--timeout", "60", "--json") as process:
        (result,) = json.loads(process.stdout.read())["results"]

    assert result["status"] == "ok"
    assert "No input arrived on stdin within 3 s" in result["notices"][0]


def test_input_from_a_program_or_from_powershell_goes_along(box, vendors):
    command = "delegate --mission review --dry-run --json"

    from_program = box.run(*command.split(), stdin="a log")
    from_powershell = box.run(box.pwsh, "-NoProfile", "-Command", f"& {{ sleep 5; 'a log' }} | {command}")

    assert from_program.json["requests"][0]["files"] == from_powershell.json["requests"][0]["files"] == ["stdin"]


def test_the_piped_list_of_a_loop_is_not_sent(box, vendors):
    loop = 'while read name; do exec delegate --mission "review $name"; done'  # under Wine, bash cannot fork

    assert "`while read` loop" in box.run(box.bash, "-c", loop, stdin="a.py\nb.py\n", code=2).err
    assert vendors.requests == []


def test_a_loop_over_a_file_is_sent_without_its_list(box, vendors):
    box.write("list", "a.py\nb.py\n")
    loop = 'while read name; do exec delegate --mission "review $name" --dry-run --json; done <list'

    (request,) = box.run(box.bash, "-c", loop).json["requests"]

    assert "TASK: review a.py" in request["packet"]
    assert "b.py" not in request["packet"]


def test_an_output_file_that_is_open_is_named_with_the_cause(box):
    with box.write("보고서.csv", "old").open():
        error = box.run("audit", "report", "--output", "보고서.csv", code=1).err

    assert "보고서.csv: The file is open in another program, such as Excel. Close it" in error
    assert box.read("보고서.csv") == "old"


def test_an_agents_glob_is_not_expanded_to_file_names(box):
    box.write("review.md", "text")

    box.run("model-guard", "override", "set", "review*", "haiku")

    assert "haiku" in box.run("model-guard", "explain", "reviewer").out


def test_a_period_may_start_in_1970(box):
    box.spawn("Explore")

    assert box.report("--since", "1970-01-01")["total"]["spawns"] == 1


@pytest.mark.parametrize("start", [0, 4096], ids=["header", "pages"])
def test_a_damaged_store_is_repaired_once(box, start):
    transcripts = Transcripts(box)
    path = transcripts.write_agent("a1", transcripts.reply("m1"), agentType="Explore")
    box.report(command="scan")
    path.unlink()
    store = box.claude_folder / "agent-model-guard/usage.sqlite3"
    store.write_bytes(store.read_bytes()[:start].ljust(store.stat().st_size, b"x"))

    first, second = (box.run("audit", "scan", "--json") for _ in range(2))

    assert first.json["total"]["runs"] == second.json["total"]["runs"] == 1
    assert ("damaged" in first.err, second.err) == (True, "")
    assert [file.name for file in store.parent.glob("*damaged*")] == ["usage.sqlite3.damaged"]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_store_of_an_earlier_release_is_migrated(box, version):
    old = (Path(__file__).parents[1] / "stored" / version / "usage.sqlite3").read_bytes()
    store = box.write(box.claude_folder / "agent-model-guard/usage.sqlite3", old)

    assert box.report("--all-projects", command="scan")["total"]["runs"] > 0
    assert store.read_bytes() != old
