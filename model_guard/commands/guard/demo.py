"""`model-guard demo`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from audit.analysis.next_steps import NextStep
from common.executables import command_line, executable
from common.i18n import tr
from hooks.exporting.destination import SAMPLE_VARIABLE
from model_guard.sample_session import PARENT_MODEL, SampleSession
from model_guard.sample_transcripts import SampleTranscripts
from model_guard.terminal import say, say_wrapped
from model_guard.views.report_text import say_step


@click.command()
@click.option("--html", type=click.Path(dir_okay=False), help="Also save the report as a page.")
def demo(html: str | None) -> None:
    """Try the guard, a spending limit and the saver on sample sessions in a temporary project."""
    with tempfile.TemporaryDirectory() as folder:
        project = _DemoProject(Path(folder))
        say_wrapped("These sessions are samples, run through the real guard. No model is called.")
        sessions = [_show_the_guard(project), _stop_a_runaway(project)]
        _show_the_saver(project)
        if html:
            for session in sessions:
                session.end()
            project.run("audit", "report", "--format", "html", "--output", html)
    say()
    say_step(NextStep(f"{_as_typed('model-guard')} audit scan --all-projects", tr("see what your own work costs")))


class _DemoProject:
    """A project and a Claude folder of their own, in which our commands touch nothing of the user's."""

    def __init__(self, folder: Path) -> None:
        self._project = folder / "demo"
        (self._project / ".git").mkdir(parents=True)
        self._folder = folder
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("CLAUDE_", "ANTHROPIC_"))}
        places = dict.fromkeys(("CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "DELEGATE_VAULT"), str(folder))
        self._environment = inherited | places | {SAMPLE_VARIABLE: "1", "CLAUDE_PROJECT_DIR": str(self._project)}

    def session(self, session_id: str) -> SampleSession:
        return SampleSession(SampleTranscripts(self._folder, self._project, session_id), self._environment)

    def run(self, *arguments: str) -> str:
        command = [*command_line("model-guard"), *arguments]
        done = subprocess.run(command, env=self._environment, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        if done.returncode:
            sys.exit(done.returncode)
        return str(done.stdout)

    def show(self, *arguments: str, with_output: bool = False) -> None:
        """Run a command and print it, with its output up to the commands that it suggests for this project."""
        output = self.run(*arguments).partition(tr("To use these settings from now on:"))[0]
        say(f"$ model-guard {' '.join(arguments)}")
        if with_output:
            say(output.rstrip())


def _show_the_guard(project: _DemoProject) -> SampleSession:
    say(f"\n1. The guard gives each agent its own model. The main conversation is on {PARENT_MODEL}.\n")
    session = project.session("guard")
    _spawn_each(session, [("Explore", "")])
    project.show("mode", "--inject", "--block")
    _spawn_each(session, [("Explore", ""), ("manager-git", "opus")])
    return session


def _spawn_each(session: SampleSession, spawns: list[tuple[str, str]]) -> None:
    for agent, model in spawns:
        asked = f"asks for {model}" if model else "names no model"
        say(f"  {agent:12} {asked:16} {session.spawn(agent, model)}")


def _stop_a_runaway(project: _DemoProject) -> SampleSession:
    say("\n2. A spending limit stops an agent that is stuck in a loop.\n")
    project.show("limits", "set", "run_usd", "1")
    session = project.session("runaway")
    for event in session.runaway("Plan"):
        say(f"  {event}")
    return session


def _show_the_saver(project: _DemoProject) -> None:
    say("\n3. The saver makes a long session with breaks cheaper. Your figure will differ.\n")
    project.session("long").transcripts.save_long_session(PARENT_MODEL)
    project.show("saver", with_output=True)


def _as_typed(name: str) -> str:
    """Return how to type a command. `make demo` runs it from a virtual environment that is not on the PATH."""
    return name if shutil.which(name) else shlex.quote(executable(name))
