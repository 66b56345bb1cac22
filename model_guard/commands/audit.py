"""`audit report`, `scan` and `export`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from audit import guard_logs
from audit.export import export_rows
from audit.log_files import files_at, logs_in
from audit.log_reader import LogRecords
from audit.prices import PriceList, load_prices
from claude_code.project import Project, current_project
from common.errors import UserError
from delegate.config import load_config
from delegate.vault import Vault
from model_guard.commands.audit_options import output_option, report_options, selection_from, selection_options
from model_guard.commands.audit_output import format_of, present
from model_guard.commands.base import Commands
from model_guard.output import progress_bar, writing_to
from model_guard.terminal import say
from model_guard.views import exports, report_text

if TYPE_CHECKING:
    from collections.abc import Iterator


_paths_argument = click.argument("paths", nargs=-1, type=click.Path(readable=False))


@click.group(cls=Commands)
def audit() -> None:
    """See what your subagents ran on, and what drift cost."""


@audit.command()
@_paths_argument
@report_options
def report(paths: tuple[str, ...], **options: Any) -> None:
    """Report from the guard's logs. Reads this project's, or the projects, logs and exports in PATHS."""
    is_one_project = len(paths) == 1 and os.path.isdir(os.path.join(paths[0], ".moai"))
    project = Project(paths[0]) if is_one_project else current_project()
    if_empty = "Run `model-guard init` and use a subagent, or `audit scan` to read past sessions now."
    present(_log_records(paths, project), project, options, if_empty)


@audit.command()
@click.option("--all-projects", is_flag=True, help="Read every project's transcripts.")
@report_options
def scan(all_projects: bool, **options: Any) -> None:
    """Report from Claude Code's own transcripts. Uses today's policy, and needs no hook."""
    from audit.scan import ScanRecords

    project = current_project()
    selection_from(options)  # a bad range is refused before the long read
    with progress_bar("Reading transcripts") as progress:
        records = ScanRecords(project, _prices(project), progress, all_projects=all_projects)
    elsewhere = "set CLAUDE_CONFIG_DIR if Claude Code's folder has moved" if all_projects else "add --all-projects"
    present(records, project, options, f"Run this in a project where Claude Code has used subagents, or {elsewhere}.")


@audit.command()
@_paths_argument
@click.option("--label", default="", metavar="NAME", help="Who or what these rows come from.")
@selection_options
@click.option(
    "--format",
    "form",
    type=click.Choice(("jsonl", "csv"), case_sensitive=False),
    help="Default: jsonl, or by --output's ending.",
)
@output_option
@click.option("--otlp", metavar="URL", help="Send the rows to this OpenTelemetry collector, over OTLP/HTTP.")
def export(
    paths: tuple[str, ...], label: str, form: str | None, output: str | None, otlp: str | None, **options: Any
) -> None:
    """Write one flat row for each spawn and run, for a team to pool."""
    project = current_project()
    records, selection = _log_records(paths, project), selection_from(options)
    if otlp and (output or form):
        raise click.UsageError("--otlp sends the rows instead of writing them. Run a second export for the file.")
    rows = export_rows(records, selection, label)
    if otlp:
        count = _send(rows, otlp)
    else:
        with writing_to(output, records.paths, as_utf8=True):
            count = (exports.write_csv if (form or format_of(output)) == "csv" else exports.write_jsonl)(rows)
    say("\n".join([*report_text.gap_notes(records.gaps), f"Exported {count:,} rows."]), err=True)
    if not count:
        say("Run `model-guard init` and use a subagent, or widen the filters.", err=True)


def _log_records(paths: tuple[str, ...], project: Project) -> LogRecords:
    files = [file for path in paths for file in files_at(path)] if paths else logs_in(guard_logs.log_folder(project))
    return LogRecords(files, _prices(project))


def _prices(project: Project) -> PriceList:
    return load_prices(str(Vault.of(load_config(project)).prices))


def _send(rows: Iterator[dict[str, Any]], url: str) -> int:
    if not url.lower().startswith(("http://", "https://")):
        raise click.BadParameter(
            "give the collector's OTLP/HTTP address, such as http://localhost:4318", param_hint="--otlp"
        )
    try:
        from audit.otlp import send
    except ModuleNotFoundError as error:
        raise UserError(
            '--otlp needs the optional extra. In the checkout, run: uv tool install --force ".[otlp]"'
        ) from error
    return send(rows, url)
