"""Implement `model-guard check` and `doctor`."""

import os
import sys
from collections import Counter
from dataclasses import asdict
from typing import get_args

import click
from rich.cells import set_cell_size

from claude_code.project import current_project
from common.cache import read_sources
from common.i18n import ENGLISH, N_, localize, tr, tr_n, use_language
from delegate.config_reader import build_config
from model_guard.commands.base import json_option
from model_guard.doctor.examination import config_problems, examine
from model_guard.terminal import say, say_json, say_styled
from resolver.config.layer import Layer
from resolver.config.locations import config_files, is_shared, layer_kind, user_config
from resolver.policy import load_policy
from resolver.policy_data import LayerKind
from resolver.problems import describe

_STYLES = {"ok": "green", "warn": "yellow", "fail": "bold red"}
_LABELS = {"ok": N_("ok"), "warn": N_("warn"), "fail": N_("fail")}


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False), required=False)
@click.option(
    "--scope",
    type=click.Choice(get_args(LayerKind), case_sensitive=False),
    help="What FILE will be deployed as. Default: by its folder.",
)
def check(file: str | None, scope: LayerKind | None) -> None:
    """Find errors in the config, or in FILE alone, with file and line. Exits 1 if there are any."""
    if file:
        _check_file(file, scope or _likely_scope(file))
        return
    if scope:
        raise click.UsageError("--scope describes FILE. Name the file too.")
    project = current_project()
    for notice in load_policy(project)["expired"]:
        say(f"Note: {describe(notice)}")
    if problems := config_problems(project):
        say("\n".join(problems))
        sys.exit(1)
    paths = [path for path in config_files(project) if os.path.exists(path)]
    say("\n".join(f"OK {path}" for path in paths) or "OK. There is no config file, so the defaults apply.")


def _check_file(file: str, scope: LayerKind) -> None:
    (content,) = read_sources([file]).values()
    problems = [describe(problem.as_problem()) for problem in Layer(file, content, scope).problems]
    # How the `delegate` section is read depends on the file's location, so the file is put there.
    stand_in = user_config() if scope == "user" else file
    delegation = build_config({stand_in: content})
    for kind in ("errors", "project_errors", "warnings"):
        problems += (problem.replace(stand_in, file, 1) for problem in delegation[kind])
    if problems:
        say("\n".join(dict.fromkeys(problems)))
        sys.exit(1)
    say(f"OK {file}, as a {scope} file")


def _likely_scope(file: str) -> LayerKind:
    path = os.path.abspath(file)
    folder = os.path.basename(os.path.dirname(path))
    if folder in ("claude-code", "ClaudeCode"):
        return "managed"
    return layer_kind(path) if folder == ".claude" or is_shared(path) else "user"


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the config and the installation. Exits 1 if anything fails."""
    if as_json:
        with use_language(ENGLISH):
            findings = list(examine(current_project()))
        say_json({"findings": [asdict(finding) for finding in findings]})
    else:
        findings = list(examine(current_project()))
        for finding in findings:
            fix = "\n     " + tr("Fix: {fix}", fix=finding.fix) if finding.fix else ""
            say_styled(
                set_cell_size(tr(_LABELS[finding.level]), 5), _STYLES[finding.level], localize(finding.text) + fix
            )
        say("\n" + _conclusion(Counter(finding.level for finding in findings)), err=True)  # stdout has only findings
    sys.exit(any(finding.level == "fail" for finding in findings))


def _conclusion(levels: Counter[str]) -> str:
    if levels["fail"]:
        return tr_n(
            "{count} check failed. Its fix is shown above.",
            "{count} checks failed. Their fixes are shown above.",
            levels["fail"],
        )
    if levels["warn"]:
        return tr("No check failed, but read the warnings above.")
    return tr("All checks passed. There is nothing to do.")
