import errno
import os
import sys

import pytest

from common import files
from tests.unit.machine import write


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
