"""The evidence that sessions leave, as the first format stored it."""

import os
import shutil
from pathlib import Path

import pytest

from audit.journal import journal_path, state_folder
from claude_code.project import Project
from common.state_files import file_name
from hooks import evidence
from hooks.session import Session

STORED = Path(__file__).parents[1] / "stored" / "evidence-1" / "session.jsonl"
SEEN = [
    ("no mod", "", "2026-12-31T09:00:00Z"),
    ("served", "2.1.358", "2026-12-31T09:05:00Z"),
    ("lapsed", "", "2026-12-31T09:30:00Z"),
    ("served", "2.1.358", "2026-12-31T09:30:00Z"),
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (tmp_path / ".git").mkdir()
    project = Project(str(tmp_path))
    path = Path(state_folder("evidence"), file_name(project.main), f"{file_name('s1')}.jsonl")
    path.parent.mkdir(parents=True)
    shutil.copy(STORED, path)
    return project


def test_the_first_format_opens_whole(project):
    assert evidence.observations(project, "s1") == evidence.last_observations(project) == SEEN


def test_a_resumed_session_adds_to_it_past_a_torn_row(project):
    Session(project, "s1", "Hello").first_time("anything")
    with open(journal_path("s1"), "ab") as file:
        file.write(b'\xff\n{"v":1,"sta')

    evidence.note(Session(project, "s1", "Hello"), "served", "2.1.360")

    *earlier, last = evidence.observations(project, "s1")
    assert (earlier, last.state, last.client) == (SEEN, "served", "2.1.360")
    assert evidence.last_observations(project) == [*SEEN, last]


@pytest.mark.parametrize("server_has_hook_variables", [True, False])
def test_a_managed_hook_recognizes_its_clients_server(project, monkeypatch, server_has_hook_variables):
    client = "77" if server_has_hook_variables else str(os.getppid())
    monkeypatch.setenv("CLAUDE_PID", "77")
    if server_has_hook_variables:
        monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", "plugin")
    Session(project, "new", "Hello").note_client_process()

    for pid, is_served in ((client, True), ("78", False)):
        monkeypatch.setenv("CLAUDE_PID", pid)
        assert Session(project, "new", "PreToolUse").is_served_unseen() == is_served
