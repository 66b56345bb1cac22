"""Define `audit why` and its options. Every audit command loads this file, so the rest is imported on demand."""

import os
import re
import shlex
from typing import Any

import click

from claude_code.project import current_project
from model_guard.commands.audit.options import (
    GIVEN,
    all_projects_option,
    label_option,
    output_option,
    place_options,
    selection_from,
    selection_options,
    store_option,
)
from model_guard.commands.audit.output import chosen_format
from model_guard.commands.base import json_option

_FORMATS = ("table", "json", "html")
_TRANSCRIPT = re.compile(r"(agent-\w+|[0-9a-f-]{36})\.jsonl")
_AS_TYPED = "why.arguments"


class _Repeatable(click.Command):
    """Keeps its arguments as they were typed, to offer them again with --apply."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_AS_TYPED] = list(args)
        return super().parse_args(ctx, args)


@click.command(cls=_Repeatable)
@click.argument("words", metavar="[ID] [PATHS]...", type=GIVEN, nargs=-1)
@all_projects_option
@selection_options
@place_options
@label_option
@json_option
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="Default: table, or by --output's ending.",
)
@output_option
@click.option("--apply", is_flag=True, help="Write the fixes with an exact saving to your Claude Code settings.")
@click.option(
    "--fix",
    "settings",
    multiple=True,
    type=GIVEN,
    metavar="SETTING",
    help="With --apply: write this fix instead, even an estimated one.",
)
@click.option("--undo", multiple=True, metavar="SETTING[=VALUE]", help="Undo a fix. --apply prints this command.")
@store_option
@click.pass_context
def why(
    ctx: click.Context,
    /,
    words: tuple[str, ...],
    apply: bool,
    settings: tuple[str, ...],
    undo: tuple[str, ...],
    **options: Any,
) -> None:
    """Show what you paid for, and which settings would have cost less.

    With the start of a run's or a session's ID, look into that one. With PATHS, explain the exports there.
    """
    from model_guard.commands.audit import explaining

    run_id, paths = _id_and_paths(words)
    if paths and (apply or undo):
        raise click.UsageError("--apply and --undo are for your own history. Leave out the paths.")
    form = chosen_format(options)
    if form not in _FORMATS:
        raise click.UsageError(f"`audit why` writes no {form}. End the file's name with .html, .json or .txt.")
    if undo and (apply or run_id):
        raise click.UsageError("--undo takes neither an ID nor --apply. Write a value as SETTING=5m.")
    if settings and not apply:
        raise click.UsageError("--fix names what --apply writes. Add --apply.")
    if (apply or undo) and (options["output"] or form == "html"):
        raise click.UsageError("--apply and --undo write no report. Run `audit why` again for the file.")
    project = current_project()
    question = explaining.WhyQuery(
        project, selection_from(options), run_id, options["all_projects"], options["use_store"], paths
    )
    if undo:
        explaining.undo(undo, project, as_json=form == "json")
    elif apply:
        explaining.apply(question, settings, as_json=form == "json")
    else:
        explaining.show(question, form, options["output"], _command_to_apply(ctx.meta[_AS_TYPED]))


def _id_and_paths(words: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """Return the ID, if there is one, and the paths. A transcript's file name counts as an ID."""
    ids = [
        word for word in words if _TRANSCRIPT.fullmatch(word) or not (os.path.lexists(word) or os.path.dirname(word))
    ]
    if len(ids) > 1:
        raise click.UsageError(f"Give one ID at most. No file or folder is called {' or '.join(ids)}.")
    return "".join(ids), tuple(word for word in words if word not in ids)


def _command_to_apply(arguments: list[str]) -> str:
    """Return the same command with --apply, and without --output, which --apply refuses."""
    kept = []
    for word in (words := iter(arguments)):
        if word in ("-o", "--output"):
            next(words, None)
        elif word != "--" and not word.startswith(("-o", "--output=")):
            kept.append(word)
    return shlex.join(["audit", "why", *kept, "--apply"])
