"""`model-guard demo`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from common.executables import executable
from model_guard.sample_session import SampleSession
from model_guard.terminal import say

_ACTS = {  # the flags of `model-guard mode`, then each spawn's agent, declared model and number of requests
    (): [
        ("Explore", "", 14),
        ("Explore", "", 9),
        ("manager-develop", "opus", 31),
        ("manager-git", "opus", 5),
        ("manager-docs", "", 11),
        ("general-purpose", "", 22),
    ],
    ("--inject", "--block"): [
        ("Explore", "", 12),
        ("manager-develop", "", 27),
        ("manager-git", "opus", 5),
        ("manager-git", "sonnet", 5),
    ],
}


@click.command()
@click.option("--html", type=click.Path(dir_okay=False), help="Also save the report as a page.")
def demo(html: str | None) -> None:
    """Try it in a temporary project. Sends sample spawns through the real hook, and prints the real report."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "demo")
        (project / ".git").mkdir(parents=True)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("CLAUDE_", "ANTHROPIC_"))
        }
        places = dict.fromkeys(("CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "DELEGATE_VAULT"), folder)
        session = SampleSession(project, inherited | places | {"CLAUDE_PROJECT_DIR": str(project)})

        def run(*arguments: str, quietly: bool = False) -> None:
            command, stdout = [executable("model-guard"), *arguments], subprocess.DEVNULL if quietly else None
            if code := subprocess.run(command, env=session.environment, stdout=stdout, check=False).returncode:
                sys.exit(code)

        say("Sample spawns from a parent on fable. The token counts are made up, and no model is called.")
        for flags, spawns in _ACTS.items():
            run("mode", *flags, quietly=True)
            say(
                f"\nAfter `model-guard mode {' '.join(flags)}`:" if flags else "\nAs installed, the guard only advises:"
            )
            for agent, model, requests in spawns:
                asked = f"asks for {model}" if model else "names no model"
                say(f"  {agent:16} {asked:16} {session.spawn(agent, model, requests)}")
        run("limits", "set", "run_usd", "1", quietly=True)
        say("\nAfter `model-guard limits set run_usd 1`, a Plan agent loops:")
        for happening in session.runaway("Plan"):
            say(f"  {happening}")
        say("\n$ audit report")
        run("audit", "report")
        if html:
            run("audit", "report", "--format", "html", "--output", html)
