"""`model-guard demo`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from audit.analysis.next_steps import Step
from common.executables import command_line, executable
from model_guard.sample_session import PARENT_MODEL, SampleSession
from model_guard.sample_transcripts import SampleTranscripts
from model_guard.terminal import say, say_wrapped
from model_guard.views.report_text import say_step

_TRIAL_REQUESTS = {PARENT_MODEL: [8, 10, 12, 9, 13] * 9, "sonnet": [9, 11, 14, 10, 15] * 9}  # of each run, by its model
_NEXT_STEP = re.compile(r"^Next, .*\n  .*\n+", re.MULTILINE)


@click.command()
@click.option("--html", type=click.Path(dir_okay=False), help="Also save the report as a page.")
def demo(html: str | None) -> None:
    """Try it in a temporary project: sample agents go through the real guard, and the real commands report on them."""
    with tempfile.TemporaryDirectory() as folder:
        stage = _Stage(Path(folder))
        say_wrapped(f"Sample agents of a parent on {PARENT_MODEL}. The tokens are made up, and no model is called.")
        _explain_a_bill(stage)
        _hold_to_the_policy(stage)
        _stop_a_runaway(stage)
        _try_a_cheaper_model(stage)
        say("\n5. What did it all cost?")
        stage.show("audit", "report")
        if html:
            stage.run("audit", "report", "--format", "html", "--output", html)
    say()
    say_step(Step(f"{_as_typed('model-guard')} audit scan --all-projects", "see what your own work costs"))


class _Stage:
    """A project and a Claude folder of their own, in which our commands touch nothing of the user's."""

    def __init__(self, folder: Path) -> None:
        self._project = folder / "demo"
        (self._project / ".git").mkdir(parents=True)
        self._folder = folder
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("CLAUDE_", "ANTHROPIC_"))}
        places = dict.fromkeys(("CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "DELEGATE_VAULT"), str(folder))
        self._environment = inherited | places | {"CLAUDE_PROJECT_DIR": str(self._project)}

    def session(self, session_id: str) -> SampleSession:
        return SampleSession(SampleTranscripts(self._folder, self._project, session_id), self._environment)

    def run(self, *arguments: str) -> str:
        command = [*command_line("model-guard"), *arguments]
        done = subprocess.run(command, env=self._environment, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        if done.returncode:
            sys.exit(done.returncode)
        return str(done.stdout)

    def after(self, *arguments: str) -> None:
        self.run(*arguments)
        say(f"\n$ model-guard {' '.join(arguments)}")

    def show(self, *arguments: str) -> None:
        """Without the command's own next step, which would be about a project that is soon gone."""
        output = _NEXT_STEP.sub("", self.run(*arguments))
        say(f"\n$ model-guard {' '.join(arguments)}\n{output.rstrip()}")


def _explain_a_bill(stage: _Stage) -> None:
    say("\n1. Why was it dear? A tester waits seven minutes for each run of the tests.")
    stage.session("earlier").run_unguarded("tester", requests=16, pause_seconds=7 * 60)
    stage.show("audit", "why")


def _hold_to_the_policy(stage: _Stage) -> None:
    say("\n2. Which model does each agent get? As installed, the guard only advises.\n")
    session = stage.session("policy")
    _spawn_each(session, [("manager-docs", "", 11), ("manager-git", "opus", 5)])
    stage.after("mode", "--inject", "--block")
    _spawn_each(session, [("Explore", "", 12), ("manager-git", "opus", 5), ("manager-git", "sonnet", 5)])
    session.end()


def _spawn_each(session: SampleSession, spawns: list[tuple[str, str, int]]) -> None:
    for agent, model, requests in spawns:
        asked = f"asks for {model}" if model else "names no model"
        say(f"  {agent:12} {asked:16} {session.spawn(agent, model, requests)}")


def _stop_a_runaway(stage: _Stage) -> None:
    say("\n3. What if one runs away? A Plan agent loops.")
    stage.after("limits", "set", "run_usd", "1")
    session = stage.session("runaway")
    for happening in session.runaway("Plan"):
        say(f"  {happening}")
    session.end()
    stage.run("limits", "unset", "run_usd")


def _try_a_cheaper_model(stage: _Stage) -> None:
    say("\n4. Would a cheaper model cost less? It may need more steps, so try it.")
    stage.after("trial", "start", "general-purpose", "--model", "sonnet")
    say("  Each of your turns is drawn for one model or the other, as you work.")
    session = stage.session("trial")
    session.take_turns("general-purpose", _TRIAL_REQUESTS)
    session.end()
    stage.show("trial")


def _as_typed(name: str) -> str:
    """`make demo` runs it from a virtual environment that is not on the PATH."""
    return name if shutil.which(name) else shlex.quote(executable(name))
