"""`model-guard check` and `doctor`."""

import os
import sys
from dataclasses import asdict

import click

from claude_code.project import current_project
from model_guard.commands.base import json_option
from model_guard.doctor.examination import config_problems, examine
from model_guard.terminal import say, say_json, say_styled
from resolver.config.locations import config_files
from resolver.policy import load_policy
from resolver.problems import describe

_STYLES = {"ok": "green", "warn": "yellow", "fail": "bold red"}


@click.command()
def check() -> None:
    """Find faults in the config, with file and line. Exits 1 if there are any."""
    project = current_project()
    for notice in load_policy(project)["expired"]:
        say(f"Note: {describe(notice)}")
    if problems := config_problems(project):
        say("\n".join(problems))
        sys.exit(1)
    paths = [path for path in config_files(project) if os.path.exists(path)]
    say("\n".join(f"OK {path}" for path in paths) or "OK. There is no config file, so the defaults apply.")


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the config and the installation. Exits 1 if anything fails."""
    findings = list(examine(current_project()))
    if as_json:
        say_json({"findings": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            fix = f"\n     Fix: {finding.fix}" if finding.fix else ""
            say_styled(f"{finding.level:5}", _STYLES[finding.level], finding.text + fix)
    sys.exit(any(finding.level == "fail" for finding in findings))
