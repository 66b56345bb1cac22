"""Simulated machines, in this process, that share a folder."""

import json
import os
import sys
from contextlib import chdir, contextmanager
from unittest import mock

from click.testing import CliRunner

from audit.journal import open_journal
from claude_code import settings
from claude_code.events import Event
from hooks.dispatch import handle
from hooks.events import exporting
from model_guard.commands.audit.cli import audit
from model_guard.commands.guard.cli import model_guard
from tests.support.histories import Home
from tests.support.planting import Talk, days_ago
from tests.support.records import Transcripts

_PATIENCE = dict.fromkeys(("_SECONDS_FOR_THE_WHOLE_END", "_SECONDS_TO_STAGE", "_SECONDS_TO_DELIVER"), 60)


class Machine(Home):
    def __init__(self, top, name):
        super().__init__(top / name)
        self.name = name
        self.folder = top / "shared"
        self.folder.mkdir(exist_ok=True)
        self.user_config = self.claude_folder / "model-guard.yaml"
        self.managed_config = self.top / "managed" / "model-guard.yaml"
        self.env = {"HOME": str(self.top), "USER": name, "TZ": "UTC", "PATH": os.defpath}
        self.configure()

    def configure(self, path=None, **sections):
        self.write(path or self.user_config, {"export": {"to": str(self.folder)}, **sections})

    @contextmanager
    def running(self):
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.dict(settings._MANAGED_FOLDERS, {sys.platform: str(self.managed_config.parent)}),
            chdir(self.project),
        ):
            yield

    def run(self, *words, code=0):
        command, words = (model_guard, words[1:]) if words[0] == "model-guard" else (audit, words)
        with self.running():
            result = CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *words):
        return json.loads(self.run(*words, "--json").stdout)

    def hook(self, name, session="s1", limits=(), **fields):
        """Return a hook's reply. A loaded test machine gets all the time that it needs, unless `limits` says less."""
        transcript = str(Transcripts(self, session).folder / f"{session}.jsonl")
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self.project), **fields}
        with self.running(), mock.patch.multiple(exporting, **_PATIENCE | dict(limits)):
            return handle(Event(event | {"transcript_path": transcript}))

    def told(self, session):
        return self.hook("SessionStart", session).get("systemMessage", "")

    def work(self, session, days=1, output=50_000, *, mod=True, ends=True, branch="main"):
        """Have a session on Opus: $0.61 and the output in the main conversation ($1), and $0.75 in an agent."""
        transcripts, start = Transcripts(self, session), days_ago(days)
        transcripts.common |= {"version": "2.1.340", "gitBranch": branch, "timestamp": start}
        if mod:
            with self.running():
                open_journal(session).append("mod", "", {"state": "served", "client": "2.1.358"})
        main = Talk(transcripts, start).request(write=100_000, calls=[("Read", 60_000)])
        main.request(read=100_000, write=18_000, output=output).as_main()
        Talk(transcripts, start).request(write=50_000, output=25_000).as_agent(f"a{session}", "Plan")
        if ends:
            self.hook("SessionEnd", session)
        return transcripts


def bill(figures):
    return round((figures["cost_usd"] or 0) + (figures["main_cost_usd"] or 0), 6)
