"""What `audit report` and `audit scan` do once they have their history."""

import os
from typing import Any

import click

from audit.history import History
from audit.report import Report, build_report, gate_failures
from claude_code.project import Project
from common.errors import UserError
from model_guard.commands.audit_options import selection_from
from model_guard.output import writing_to
from model_guard.terminal import say
from model_guard.views import exports, report_text

_FORMAT_OF_ENDING = {".json": "json", ".csv": "csv", ".md": "markdown", ".html": "html", ".htm": "html"}


def format_of(output: str | None) -> str | None:
    return _FORMAT_OF_ENDING.get(os.path.splitext(output or "")[1].lower())


def present(history: History, project: Project, options: dict[str, Any], if_empty: str) -> None:
    output, selection = options["output"], selection_from(options)
    if options["as_json"] and options["form"] not in (None, "json"):
        raise click.UsageError("--json and --format ask for different things. Drop one.")
    form = "json" if options["as_json"] else options["form"] or format_of(output) or "table"
    built = build_report(history, options["by"], also=["day"] if form == "html" else [])
    no_data = f"No spawns or runs found{' with these filters' if selection.narrows else ''}. {if_empty}"
    with writing_to(output, history.paths, as_utf8=form in ("csv", "markdown", "html")):
        _render(built, form, project, no_data)
    if form in ("json", "csv"):
        for note in report_text.gap_notes(built.gaps) + ([no_data] if built.is_empty else []):
            say(note, err=True)
    if output:
        say(f"Wrote {output}", err=True)
    if failures := gate_failures(built, options["max_drift"], options["max_off_policy"]):
        raise UserError(" ".join(failures))


def _render(built: Report, form: str, project: Project, no_data: str) -> None:
    if form == "json":
        exports.write_json(built)
    elif form == "csv":
        exports.write_report_csv(built)
    elif form == "html":
        from model_guard.views.report_page import write_page

        write_page(built, report_text.steps_for(built, project), no_data)
    else:
        write = report_text.write_markdown if form == "markdown" else report_text.write_tables
        write(built, report_text.steps_for(built, project), no_data)
