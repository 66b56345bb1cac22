"""Implement the `audit` group, with `report`, `scan` and `export`."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from audit.history import History, Selection
from claude_code.project import Project, current_project
from common.errors import UserError
from common.i18n import tr
from model_guard.commands.audit.forget import forget
from model_guard.commands.audit.machines import machines
from model_guard.commands.audit.options import (
    GIVEN,
    all_projects_option,
    label_option,
    output_option,
    paths_argument,
    place_options,
    report_options,
    selection_from,
    selection_options,
    store_option,
)
from model_guard.commands.audit.output import format_of, present
from model_guard.commands.audit.sources import reported_history, scanned_history
from model_guard.commands.audit.why import why
from model_guard.commands.base import Commands
from model_guard.output import writing_to
from model_guard.terminal import say
from model_guard.views import exports
from model_guard.views.columns import counted
from model_guard.views.report_notes import gap_notes, where_to_look
from resolver.profiles import PROFILES

if TYPE_CHECKING:
    from collections.abc import Iterator


_IF_NO_ROWS = "Run this in a project where you have used Claude Code, add --all-projects, or widen the filters."


@click.group(cls=Commands)
def audit() -> None:
    """See what Claude Code cost and why, and what your subagents ran on."""


@audit.command()
@paths_argument
@all_projects_option
@store_option
@label_option
@report_options
def report(paths: tuple[str, ...], **options: Any) -> None:
    """Show costs and what the guard did. Reads this project's logs, or the projects, logs and exports in PATHS."""
    is_one_project = len(paths) == 1 and os.path.isdir(os.path.join(paths[0], ".moai"))
    project = Project(paths[0]) if is_one_project else current_project()
    if_empty = tr("Run `audit scan` to read past sessions, or `model-guard init` to start logging new ones.")
    present(partial(_reported, project, paths, options), project, options, if_empty)


@audit.command()
@all_projects_option
@store_option
@click.option(
    "--profile", type=click.Choice(PROFILES, case_sensitive=False), help="Compare agents with this profile's models."
)
@click.option(
    "--policy", type=GIVEN, metavar="FILE", help="Compare agents with this config file, on top of the project's."
)
@report_options
def scan(**options: Any) -> None:
    """Show what your past sessions cost. Reads Claude Code's own transcripts, and needs no setup."""
    project = current_project()
    all_projects = options["all_projects"]
    read = partial(
        scanned_history,
        project,
        all_projects=all_projects,
        use_store=options["use_store"],
        profile=options["profile"] or "",
        policy_file=options["policy"] or "",
    )
    present(read, project, options, where_to_look(all_projects=all_projects))


@audit.command()
@paths_argument
@all_projects_option
@store_option
@click.option("--label", default="", metavar="NAME", help="Who or what these rows come from.")
@selection_options
@place_options
@click.option(
    "--format",
    "form",
    type=click.Choice(("jsonl", "csv"), case_sensitive=False),
    help="Default: jsonl, or by --output's ending.",
)
@output_option
@click.option(
    "--otlp", type=GIVEN, metavar="URL", help="Send the rows to this OpenTelemetry collector, over OTLP/HTTP."
)
@click.option("--send", is_flag=True, help="Send the sessions that the folder in export.to lacks, now.")
def export(
    paths: tuple[str, ...], label: str, form: str | None, output: str | None, otlp: str | None, **options: Any
) -> None:
    """Export your history as flat rows, to combine with your team's."""
    if options["send"]:
        if paths or label or form or output or otlp or selection_from(options).narrows or not options["use_store"]:
            raise click.UsageError("--send takes no other option, since the `export` config says what is sent.")
        _send_to_folder(current_project())
        return
    if otlp and (output or form):
        raise click.UsageError("--otlp sends the rows instead of writing them. Run a second export for the file.")
    history = _reported(current_project(), paths, options, selection_from(options), with_unguarded=True)
    is_empty = not (history.spawns or history.ended_turns or history.runs or history.main)
    if is_empty and output and os.path.isfile(output) and os.path.getsize(output):
        gaps = gap_notes(history.gaps)
        raise UserError(" ".join([f"There is nothing to export, so {output} is left as it was.", *gaps, _IF_NO_ROWS]))
    from audit.sources.exports import COLUMNS, export_rows
    from hooks.exporting.machine import machine_of

    history.machines = [*history.machines, *machine_of(history)]
    rows = export_rows(history, label)
    if otlp:
        count = _send(rows, otlp)
    else:
        with writing_to(output, history.paths):
            is_csv = (form or format_of(output)) == "csv"
            count = exports.write_csv(rows, COLUMNS) if is_csv else exports.write_jsonl(rows)
    say("\n".join([*gap_notes(history.gaps), f"Exported {count:,} rows."]), err=True)
    if not count:
        say(_IF_NO_ROWS, err=True)


audit.add_command(forget)
audit.add_command(machines)
audit.add_command(why)


def _reported(
    project: Project,
    paths: tuple[str, ...],
    options: dict[str, Any],
    selection: Selection,
    *,
    with_unguarded: bool = False,
) -> History:
    return reported_history(
        project,
        paths,
        selection,
        all_projects=options["all_projects"],
        use_store=options["use_store"],
        with_unguarded=with_unguarded,
    )


def _send_to_folder(project: Project) -> None:
    from hooks.exporting.destination import outbox_of
    from hooks.exporting.sender import deliver
    from hooks.exporting.staging import stage_all
    from resolver.policy import load_policy

    if not (outbox := outbox_of(project, load_policy(project))):
        raise UserError("No folder is set. Put export.to in your model-guard.yaml, and run `model-guard check`.")
    stage_all(outbox, project)
    count = deliver(outbox)
    if problem := outbox.problem():
        raise UserError(f"Could not write to {outbox.to}: {problem}. The sessions are kept, and will be sent later.")
    say(f"Sent {counted(count, 'session')} to {outbox.to} as {outbox.label}.")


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
