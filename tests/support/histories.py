"""Reports built in this process, over a temporary home."""

import json
import os
from unittest import mock

from audit.analysis.report import build_report
from audit.history import Selection
from audit.sources.forgetting import Forgetting
from audit.sources.histories import reported_history, scanned_history
from claude_code.project import Project


class Home:
    """Has what `records.Transcripts` needs of a sandbox."""

    def __init__(self, top):
        self.top = top
        self.claude_folder = top / ".claude"
        self.store = self.claude_folder / "agent-model-guard" / "usage.sqlite3"
        self.project = top / "app"
        (self.project / ".git").mkdir(parents=True)

    def write(self, path, content):
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    def scan(self, by="agent", selection=None, all_projects=False, use_store=False, **what_if):
        here, selection = Project(str(self.project)), selection or Selection()
        return build_report(
            scanned_history(here, selection, all_projects=all_projects, use_store=use_store, **what_if), by
        )

    def forget(self, **filters):
        Forgetting(Project(str(self.project)), Selection(**filters)).carry_out()

    def report(self, by="agent", selection=None, all_projects=False, use_store=False):
        here, selection = Project(str(self.project)), selection or Selection()
        return build_report(reported_history(here, (), selection, all_projects=all_projects, use_store=use_store), by)


def temporary_home(tmp_path):
    """For `home = pytest.fixture(temporary_home, name="home")`: the quick tests have no conftest."""
    places = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path))
    system = {name: os.environ[name] for name in ("SYSTEMROOT", "TZ") if name in os.environ}
    with mock.patch.dict(os.environ, places | system, clear=True):
        yield Home(tmp_path)
