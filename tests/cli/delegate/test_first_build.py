"""Before the plugin has built itself, a Korean reader is told how things stand."""

import sqlite3
import sys
from contextlib import closing

from model_guard.install import bootstrap

ASCII_ONLY = {"LC_ALL": "C", "LANG": "C"}


def notice(box, role, data):
    return box.run(sys.executable, "-I", "-X", "utf8=0", bootstrap.__file__, role, data, "1.0", env=ASCII_ONLY)


def test_a_build_under_way_is_announced_in_korean_in_any_locale(box):
    with closing(sqlite3.connect(box.top / "build.lock")) as other_build:
        other_build.execute("BEGIN EXCLUSIVE")

        assert "준비를 하는 중" in notice(box, "hook", box.top).json["systemMessage"]
        assert "준비를 하는 중" in notice(box, "command", box.top).out


def test_so_is_a_folder_that_cannot_be_made(box):
    assert "쓰기 권한" in notice(box, "command", box.write(box.top / "a file", "")).out
