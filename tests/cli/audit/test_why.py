import json
import os
import shlex
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.planting import Talk, with_a_warm_cache, with_an_expiring_cache
from tests.support.records import Transcripts, lines

WORDS = ("make secret-target", "src/private_plan.py", "Mend the merger")


@pytest.fixture
def session(box):
    return Transcripts(box)


@pytest.fixture
def settings(box):
    return box.claude_folder / "settings.json"


@pytest.fixture
def expired(session):
    with_an_expiring_cache(session).as_agent("a1b2c3", "tester")


def loop(session, agent="fixer", tool="Bash", task=WORDS[2]):
    talk = Talk(session)
    for turn in range(4):
        calls = [(tool, 4000, {"command": WORDS[0]}), ("Read", 4000, {"file_path": WORDS[1]})]
        talk.request(write=10_000 + 2_000 * turn, output=10, calls=calls, after=600)
    talk.as_agent("a77", agent, description=task)


def another_project(box):
    (folder := box.home / "other" / ".git").mkdir(parents=True)
    return Transcripts(box, "s2", folder.parent)


@pytest.mark.usefixtures("expired")
def test_the_answer_comes_first_and_fits_80_columns(box, session):
    loop(session)
    shown = box.run("audit", "why", "--agent", "tester").out
    assert " ".join(shown.split()).startswith(
        "1 session (2026-12-20) cost $5.00. The largest part, 86%, was cache rebuilds: context paid for again after"
    )
    assert "\n$4.02: keep agents' cache for an hour." in shown
    assert "  audit why --agent tester --apply\n" in shown
    for text in (shown, box.run("audit", "why", "a77").out):
        assert max(map(len, text.splitlines())) <= 80


@pytest.mark.usefixtures("expired")
def test_the_total_is_the_scans_whole_bill(box, session):
    with_a_warm_cache(session).as_main()
    total = box.report(command="scan")["total"]
    assert box.run("audit", "why", "--json").json["cost_usd"] == 5.68 == total["cost_usd"] + total["main_cost_usd"]


@pytest.mark.usefixtures("expired")
@pytest.mark.parametrize("before", [b'{\r\n\t"model": "opus"\r\n}\r\n', b'{"subagentPromptCacheTtl": "5m"}'])
def test_apply_shows_an_undo_that_brings_the_file_back(box, settings, before):
    box.write(settings, before)
    undo = box.run("audit", "why", "--apply").out.partition("To undo it:")[2]
    assert json.loads(settings.read_bytes()) == json.loads(before) | {"subagentPromptCacheTtl": "1h"}
    assert "Nothing was changed" in box.run("audit", "why", "--apply").out
    box.run(*shlex.split(undo))
    assert settings.read_bytes() == before


@pytest.mark.usefixtures("expired")
def test_apply_leaves_a_broken_settings_file_as_it_is(box, settings):
    box.write(settings, b'{"model": ')
    assert "is not valid JSON" in box.run("audit", "why", "--apply", code=1).err
    assert settings.read_bytes() == b'{"model": '


@pytest.mark.usefixtures("expired")
def test_apply_writes_nothing_that_would_lose_in_all_projects_together(box, settings):
    with_a_warm_cache(another_project(box), tokens=1_500_000).as_agent("b1", "Explore")  # $4.50 more
    refusal = box.run("audit", "why", "--apply", code=1).err
    assert "cost $0.48 more" in refusal
    assert "settings.local.json" in refusal
    assert not settings.exists()


def test_apply_judges_a_fix_on_the_whole_history_and_not_on_the_period(box, session, settings):
    talk = Talk(session, "2026-12-18T12:00:00Z", "1h").request(write=200_000)
    for _ in range(10):
        talk.request(read=200_000, after=1200)  # each would cost $0.96 more, and the write $0.60 less
    talk.as_main()
    with_a_warm_cache(Transcripts(box, "s2"), lifetime="1h").as_main()  # $0.30 less
    assert "cost $8.70 more" in box.run("audit", "why", "--since", "2026-12-20", "--apply", code=1).err
    assert not settings.exists()


@pytest.mark.parametrize("before", [{}, {"env": {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "25000", "A": "b"}}])
def test_an_estimated_fix_is_written_only_by_name(box, session, settings, before):
    box.write(settings, before)
    Talk(session).request(write=10_000, calls=[("Read", 160_000)]).request(read=10_000, write=40_000).as_main()
    name = "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"

    assert f"  audit why --apply --fix env.{name}\n" in box.run("audit", "why").out
    assert "Nothing was changed" in box.run("audit", "why", "--apply").out
    assert "no fix of autoCompactWindow" in box.run("audit", "why", "--apply", "--fix", "autocompactwindow", code=1).err
    assert "autoCompactWindow" in box.run("audit", "why", "--apply", "--fix", "autoCompactWindo", code=1).err
    undo = box.run("audit", "why", "--apply", "--fix", name).out.partition("To undo it:")[2]
    assert json.loads(settings.read_bytes()) == {"env": before.get("env", {}) | {name: "10000"}}
    box.run(*shlex.split(undo))
    assert json.loads(settings.read_bytes()) == before


@pytest.mark.usefixtures("expired")
@pytest.mark.parametrize("obstacle", ["is read-only", "has hard links", "belongs to another user"])
def test_apply_does_not_replace_a_file_that_would_lose_by_it(box, settings, obstacle):
    box.write(settings, b"{}")
    if obstacle == "is read-only":
        settings.chmod(0o444)
    elif obstacle == "has hard links":
        os.link(settings, box.home / "dotfile.json")
    elif hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown(settings, 12345, 12345)
    else:
        pytest.skip("only root can give a file away")
    refusal = box.run("audit", "why", "--apply", code=1).err
    assert f'{obstacle}, so it was not changed. Edit it yourself: set subagentPromptCacheTtl to "1h".' in refusal
    assert settings.read_bytes() == b"{}"


def test_it_answers_after_the_transcripts_are_gone_and_no_words_were_kept(box, session):
    loop(session)
    with_transcripts = box.run("audit", "why", "a77", "--json").json
    assert {with_transcripts["task"], *(each["call"] for each in with_transcripts["repeated_calls"])} == set(WORDS)
    for name in ("why.json", "why.html", "why.txt"):
        box.run("audit", "why", "a77", "-o", name)
    box.run("audit", "export", "-o", "export.jsonl")
    shutil.rmtree(box.claude_folder / "projects")

    assert [path for path, content in box.files().items() for word in WORDS if word.encode() in content] == []
    with closing(sqlite3.connect(box.claude_folder / "agent-model-guard" / "usage.sqlite3")) as store:
        assert store.execute("select count(*) from requests").fetchone() == (1,)
    gone = box.run("audit", "why", "a77", "--json")
    assert gone.json == with_transcripts | {"task": None, "repeated_calls": None}
    assert "The transcript was deleted" in gone.err


def test_a_run_that_has_gone_on_is_explained_anew(box, session):
    talk = with_an_expiring_cache(session)
    talk.as_agent("a1", "tester")
    box.run("audit", "why")
    talk.request(write=100_000, after=600).as_agent("a1", "tester")
    largest = box.run("audit", "why", "--json").json["causes"][0]
    assert (largest["cause"], largest["cost_usd"]) == ("cache_rebuilds", 4.8)


def test_names_stay_text_in_the_page_and_the_terminal(box, session):
    loop(session, "<b>agent</b>", "<i>tool</i>", "task\x1b[2J")
    page = box.run("audit", "why", "a77", "--format", "html").out
    assert ("<b>agent" in page, "<i>tool" in page, "&lt;b&gt;agent" in page) == (False, False, True)
    assert (page.count("<path "), page.count("<rect ")) == (4, 3)  # the chart's layers, and its rebuilds
    assert "\x1b" not in box.run("audit", "why", "a77").out


@pytest.mark.usefixtures("expired")
def test_an_id_is_found_by_its_start_in_any_project(box, session):
    loop(session)
    Talk(another_project(box)).request(output=50_000).as_main()
    assert box.run("audit", "why", "A1", "--json").json["cost_usd"] == 5
    assert box.run("audit", "why", "s2", "--json").json["cost_usd"] == 1
    assert "2 IDs start with a: a1b2c3, a77" in box.run("audit", "why", "a", code=1).err
    assert "No run or session" in box.run("audit", "why", "zz", code=1).err


def test_with_no_history_it_says_where_to_look(box):
    assert "--all-projects" in box.run("audit", "why").out
    assert box.run("audit", "why", "--json").json["cost_usd"] == 0
    assert "No usage was found" in box.run("audit", "why", "--format", "html").out


def test_a_window_is_shared_out_over_all_projects(box, session):
    now = datetime.now(UTC)
    earlier, within = ((now - timedelta(hours=hours)).isoformat() for hours in (6, 1))
    Talk(session, within).request(output=250_000).as_agent("a1", "tester")
    Talk(session, earlier).request(output=900_000).request(output=100_000, after=5 * 3600).as_main()
    Talk(another_project(box), within).request(output=50_000).as_main()
    reading = {"v": 1, "time": now.isoformat(), "window": "five_hour", "percent": 80}
    reading["resets_at"] = (now + timedelta(hours=2)).isoformat()
    box.write(box.claude_folder / "agent-model-guard" / "plan" / f"{now:%Y-%m-%d}.jsonl", lines(reading))

    (window,) = box.run("audit", "why", "--json").json["plan"]
    assert window["agents"] == [{"name": "tester", "percent": 50}, {"name": "(main)", "percent": 20}]
    shown = " ".join(box.run("audit", "why").out.split())
    assert "5-hour limit is 80% used. Estimated shares of it: tester 50%, main conversation 20%." in shown


@pytest.mark.usefixtures("expired")
@pytest.mark.parametrize("output", ["-o why.txt", "--output=why.txt", "-owhy.txt --"])
def test_the_command_in_a_saved_answer_can_be_run(box, output):
    box.run("audit", "why", "--agent", "tester", *output.split(), "a1b")
    assert "  audit why --agent tester a1b --apply\n" in box.read("why.txt")


@pytest.mark.usefixtures("expired")
def test_an_id_that_is_empty_or_filtered_out_is_named_as_that(box):
    assert "it is empty" in box.run("audit", "why", "", "--apply", code=2).err
    assert "The filters leave out a1b" in box.run("audit", "why", "a1b", "--since", "2026-12-21", code=1).err


def test_the_json_names_what_its_figures_leave_out(box, session):
    session.write_main(session.reply("m1"), session.reply("m2", model="no-such-model"), b"torn\n")
    answer = box.run("audit", "why", "--json").json
    assert (answer["cost_usd"], answer["unpriced_models"], answer["skipped_lines"]) == (40, ["no-such-model"], 1)
