import re
from typing import get_args

import pytest

from delegate import labels
from delegate.credentials.shapes import CredentialKind
from delegate.money.attempt import Ending, Failure, Status
from delegate.sending.retry import EXPLANATIONS
from model_guard.commands.delegate.cli import delegate


def test_every_failure_and_credential_has_its_words():
    assert EXPLANATIONS.keys() == set(get_args(Failure))
    assert {*get_args(Ending), *get_args(Status), *get_args(CredentialKind)} <= labels.LABELS.keys()


@pytest.mark.parametrize(
    "line",
    [
        "--mision",
        "--zzz",
        "--mod",
        "--role",
        "--dry-run=1",
        "usag",
        "--effort max",
        "--timeout soon",
        "--max-output-tokens many",
        "--max-output-tokens 0",
        "--output .",
        "usage --month 12",
        "show a b",
        "settle",
        "settle a --krw x",
        "init --vault Makefile",
    ],
)
def test_a_usage_error_is_wholly_korean(line, tmp_path, monkeypatch, capsys):
    (tmp_path / "Makefile").touch()
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "DELEGATE_VAULT", "CLAUDE_PROJECT_DIR"):
        monkeypatch.setenv(name, str(tmp_path))

    assert delegate.main(line.split(), "delegate", standalone_mode=False) == 2

    error = capsys.readouterr().err.partition("오류: ")[2]
    assert re.search("[가-힣]", error)
    assert not re.search(r"[A-Za-z]+ [a-z]+\b", error)
    assert not re.search(r"\(입력: .*[가-힣]", error)  # only what was typed is quoted as the input
