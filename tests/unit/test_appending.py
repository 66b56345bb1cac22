import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from audit import guard_logs
from claude_code.project import Project
from common.jsonl import append_row


def test_writers_at_once_lose_no_row(tmp_path):
    log = tmp_path / "log.jsonl"

    with ThreadPoolExecutor(8) as writers:
        list(writers.map(lambda number: append_row(str(log), {"n": number, "pad": "가" * number}), range(400)))

    assert sorted(json.loads(line)["n"] for line in log.read_bytes().splitlines() if line) == list(range(400))


@pytest.mark.parametrize(("before", "after"), [(b"", b"*\n"), (b"*.jsonl\n", b"*.jsonl\n")])
def test_an_ignore_file_that_a_full_disk_left_empty_is_fixed(tmp_path, before, after):
    (tmp_path / ".git").mkdir()
    ignore_file = tmp_path / ".moai/logs/.gitignore"
    ignore_file.parent.mkdir(parents=True)
    ignore_file.write_bytes(before)

    guard_logs.write_row(Project(str(tmp_path)), guard_logs.SPAWNS, {})

    assert ignore_file.read_bytes() == after
