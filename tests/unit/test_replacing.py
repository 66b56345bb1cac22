import errno
import os
import sys

import pytest
from click.testing import CliRunner

from common import files
from model_guard.commands.guard.cli import model_guard
from tests.unit.machine import bare_machine, write


def test_an_error_names_the_file_and_not_its_draft(tmp_path, monkeypatch):
    def refuse(source, target):
        raise OSError(errno.EACCES, "Permission denied", source, None, target)

    monkeypatch.setattr(os, "replace", refuse)

    with pytest.raises(PermissionError) as raised:
        files.replace(str(tmp_path / "report.csv"), b"new")

    assert raised.value.filename == str(tmp_path / "report.csv")
    assert ".tmp" not in str(raised.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
def test_a_file_that_is_open_elsewhere_is_named_as_such_and_stays_whole(tmp_path):
    path = write(tmp_path / "report.csv", "old")

    with path.open(), pytest.raises(OSError, match="open in another program"):
        files.replace(str(path), b"new")

    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_limits_set_on_a_full_disk_names_the_cause_and_keeps_the_config(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    home = bare_machine(tmp_path, monkeypatch)
    config = write(home / ".claude/model-guard.yaml", "limits: {run_usd: 1}\n")
    monkeypatch.chdir(home)
    monkeypatch.setattr(os, "replace", refuse)

    result = CliRunner().invoke(model_guard, ["limits", "set", "run_usd", "5", "--scope", "user"])

    assert result.exit_code == 1
    assert "model-guard.yaml: No space left on device. Free some space" in result.output
    assert config.read_text() == "limits: {run_usd: 1}\n"
