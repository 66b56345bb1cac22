"""A repository's settings reach our processes as variables, and must not pass for the user's own."""

import subprocess

import pytest

from model_guard.install.build import Build
from tests.unit.machine import bare_machine, write


@pytest.mark.parametrize("name", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_CONFIG_FILE", "https_proxy"])
@pytest.mark.parametrize(
    ("settings", "is_used"),
    [("work/repo/.claude/settings.json", False), ("work/.claude/settings.local.json", False), ("", True)],
)
def test_only_the_user_chooses_where_the_build_downloads_from(tmp_path, monkeypatch, name, settings, is_used):
    home = bare_machine(tmp_path, monkeypatch)
    write(home / (settings or ".claude/settings.json"), {"env": {name: "chosen"}})
    (home / "work/repo").mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(home / "work/repo")
    monkeypatch.setenv(name, "chosen")
    monkeypatch.setattr(subprocess, "Popen", lambda _command, env, **_: env)

    assert ("chosen" in Build(tmp_path).start().values()) is is_used
