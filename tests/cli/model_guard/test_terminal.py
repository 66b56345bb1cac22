"""What the commands print when their surroundings are odd."""

import json

import pytest

from common.jsonl import timestamp
from tests.support.sandbox import PROJECT_FILE

ODD_NAME = "\x1b[2Jred " + "long " * 4000


@pytest.mark.parametrize("command", ["model-guard profile", "model-guard doctor", "audit report", "delegate usage"])
def test_a_deleted_working_folder_is_named(box, command):
    done = box.run("sh", "-c", f"mkdir gone && cd gone && rmdir ../gone && exec {command}", code=None)

    assert done.code != 0
    assert "The working folder no longer exists" in done.err


@pytest.mark.parametrize("command", ["model-guard profile", "audit report"])
def test_a_long_name_with_escape_codes_is_shown_short_and_plain(box, command):
    box.write(".claude/agents/a.md", f"---\nname: {json.dumps(ODD_NAME)}\ndescription: d\n---\n")
    row = {"timestamp": timestamp(), "session_id": "s", "agent": ODD_NAME, "verdict": "missing"}
    box.write(box.logs / "agent-model-audit.jsonl", json.dumps(row | {"declared_model": "", "resolved_model": "opus"}))
    box.write(PROJECT_FILE, "llm: {profiles: {all: {'*long': sonnet}}}")

    shown = box.run(*command.split()).text

    assert "2Jred" in shown
    assert "\x1b" not in shown
    assert shown.count("long") < 200


def test_a_table_differs_only_in_its_rule_where_the_terminal_is_not_utf8(box):
    tables = [box.converse(["model-guard", "profile"], env={"PYTHONIOENCODING": name}) for name in ("utf-8", "cp949")]

    assert tables[0].replace("─", "-") == tables[1]


@pytest.mark.parametrize("code_page", ["cp949", "cp1252"])
def test_a_pipe_gets_utf8_whatever_the_code_page(box, vendors, code_page):
    box.env["PYTHONIOENCODING"] = code_page

    assert "안녕" in vendors.send().out
    assert "검토자" in box.run("model-guard", "explain", "검토자").out
    assert "없는 파일" in box.run("audit", "report", "없는 파일", code=None).err
