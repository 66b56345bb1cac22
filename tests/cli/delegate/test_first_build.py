"""Before the plugin has built itself, a Korean reader is told how things stand."""

import sqlite3
import sys
from contextlib import closing

from model_guard import start

ASCII_ONLY = {"LC_ALL": "C", "LANG": "C"}


def notice(box, data, *arguments, code):
    command = (sys.executable, "-E", "-X", "utf8=0", start.__file__, "--data", data, *arguments)
    return box.run(*command, env=ASCII_ONLY, code=code)


def test_a_build_under_way_is_announced_in_korean_in_any_locale(box):
    with closing(sqlite3.connect(box.top / "build.lock")) as other_build:
        other_build.execute("BEGIN EXCLUSIVE")

        assert "준비를 하는 중" in notice(box, box.top, "--prepare", "agent-model-guard", code=0).json["systemMessage"]
        assert "준비를 하는 중" in notice(box, box.top, "delegate", code=1).err


def test_so_is_a_folder_that_cannot_be_made(box):
    assert "쓰기 권한" in notice(box, box.write(box.top / "a file", ""), "delegate", code=1).err
