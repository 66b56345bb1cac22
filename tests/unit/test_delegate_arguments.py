import json
import os
import sys
from types import SimpleNamespace

import click

from model_guard.commands.delegate.cli import delegate


def test_on_windows_the_mission_goes_as_typed_and_a_path_can_start_at_home(tmp_path, monkeypatch, capsys):
    (tmp_path / "notes.md").write_bytes(b"from home")
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "DELEGATE_VAULT", "CLAUDE_PROJECT_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID", raising=False)
    monkeypatch.setenv("DATABASE", "private")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    arguments = ["--mission", "Why is $DATABASE unset?", "--file", "~/*.md", "--dry-run", "--json"]
    monkeypatch.setattr(sys, "argv", ["delegate", *arguments])

    delegate.main(standalone_mode=False)

    packet = json.loads(capsys.readouterr().out)["requests"][0]["packet"]
    assert "TASK: Why is $DATABASE unset?" in packet
    assert "from home" in packet
