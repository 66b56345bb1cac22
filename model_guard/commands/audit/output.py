"""Produce the output of `audit report` and `audit scan` from a loaded history."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from audit.analysis.gates import gate_failures
from audit.analysis.report import build_report
from audit.history import History, Selection
from claude_code.project import Project
from common.errors import UserError
from common.i18n import tr
from model_guard.commands.audit.options import period_before, selection_from
from model_guard.output import writing_to
from model_guard.terminal import say
from model_guard.views import exports
from model_guard.views.report_notes import gap_notes

_FORMAT_OF_ENDING = {".json": "json", ".csv": "csv", ".md": "markdown", ".html": "html", ".htm": "html"}


def format_of(output: str | None) -> str | None:
    return _FORMAT_OF_ENDING.get(os.path.splitext(output or "")[1].lower())


def present(read: Callable[[Selection], History], project: Project, options: dict[str, Any], if_empty: str) -> None:
    """Read the history, write the report in the format that the options ask for, and apply their gates."""
    output = options["output"]
    form = chosen_format(options)
    selection, before = selection_from(options), period_before(options)
    if before and form == "csv":
        raise click.UsageError("A CSV file has no place for --compare. Use --json, or run it once for each period.")
    both = read(replace(selection, since=before.since) if before else selection)
    history = selection.of(both) if before else both
    is_for_programs = form in ("json", "csv")
    needs_days = form == "html" or (not is_for_programs and bool(history.runs or history.main))
    report = build_report(history, options["by"] or "agent", also=["day"] if needs_days else [])
    comparison = None
    if before and before.since and before.until:
        from audit.analysis.comparison import compare

        comparison = compare(report, before.of(both), before.since, before.until)
    nothing = tr("No usage was found with these filters.") if selection.narrows else tr("No usage was found.")
    notes = [f"{nothing} {if_empty}"] if report.is_empty else []
    with writing_to(output, history.paths):
        if form == "json":
            exports.write_json(report, comparison.as_json() if comparison else {})
        elif form == "csv":
            exports.write_report_csv(report)
        else:
            from model_guard.commands.audit.answer import write_report  # output for programs needs no advice

            write_report(report, form, project, options, notes, comparison)
    if is_for_programs:
        for note in gap_notes(report.gaps) + notes:
            say(note, err=True)
    if output:
        say(f"Wrote {output}", err=True)
    gates = {name: options.get(name) for name in ("max_drift", "max_off_policy", "max_cost", "max_stopped")}
    if failures := gate_failures(report, **gates):
        raise UserError(" ".join(failures))


def chosen_format(options: dict[str, Any]) -> str:
    if not options["as_json"]:
        return options["form"] or format_of(options["output"]) or "table"
    if options["form"] not in (None, "json"):
        raise click.UsageError("--json and --format ask for different formats. Use only one.")
    return "json"
