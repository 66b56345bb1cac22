"""Define the options that the audit commands share."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, TypeVar

import click

from audit.analysis.report import DIMENSIONS
from audit.history import FIRST_YEAR, LAST_YEAR, Selection, label_key
from claude_code.names import agent_key
from claude_code.repositories import remote_name
from model_guard.commands.base import json_option

Command = TypeVar("Command", bound=Callable[..., Any])

FORMATS = ("table", "json", "csv", "markdown", "html")

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def _as_local(moment: datetime) -> datetime:
    """Return a moment in local time. Windows has none before 1970 or after 3000, where there is no history either."""
    if FIRST_YEAR <= moment.year <= LAST_YEAR:
        return moment.astimezone()
    return (
        datetime(FIRST_YEAR - 1, 7, 1, tzinfo=UTC)
        if moment.year < FIRST_YEAR
        else datetime(LAST_YEAR + 1, 7, 1, tzinfo=UTC)
    )


class _TimeParam(click.ParamType[datetime]):
    name = "when"

    def __init__(self, *, is_end: bool) -> None:
        self._is_end = is_end

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        text, now = value.strip().lower(), datetime.now().astimezone()
        try:
            if span := re.fullmatch(r"(\d+) ?([hdw])", text):
                return now - timedelta(**{_UNITS[span[2]]: int(span[1])})
            if len(text) > len("2026-12-25"):
                return _as_local(datetime.fromisoformat(value.strip()))
            day = now.date() - timedelta(days=_DAYS_AGO[text]) if text in _DAYS_AGO else date.fromisoformat(text)
            day += timedelta(days=self._is_end)  # a day that ends a range belongs to it
            return _as_local(datetime.combine(day, time()))
        except (ValueError, OverflowError):
            examples = "today, yesterday, 2026-12-25, 2026-12-25T09:30, or 12h, 7d or 4w"
            self.fail(f"{value!r} is not a time. Write {examples}.", param, ctx)


SINCE = _TimeParam(is_end=False)


class _Given(click.ParamType[str]):
    """A non-empty value. An empty ID, as from a script's unset variable, would match every session."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value.strip():
            self.fail("it is empty. Give a value, or leave the option out.", param, ctx)
        return value


class _DollarsParam(click.ParamType[float]):
    name = "usd"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> float:
        from resolver.config.schema import parse_dollars  # it loads pydantic

        try:
            return parse_dollars(value)
        except ValueError:
            self.fail(f"{value!r} is not an amount in dollars. Write it like 5 or 1200.50.", param, ctx)


class _Percentage(click.ParamType[float]):
    name = "percent"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if not re.fullmatch(r"\d+(\.\d+)?%?", value.strip()) or (number := float(value.strip().rstrip("%"))) > 100:
            self.fail(f"{value!r} is not a percentage from 0 to 100.", param, ctx)
        return number


def _one_grouping(_ctx: click.Context, _param: click.Parameter, groupings: tuple[str, ...]) -> str:
    """Return the grouping, and refuse a second one, which click would silently take in place of the first."""
    if len(set(groupings)) > 1:
        raise click.BadParameter(f"a report has one grouping. Run it once for each of {', '.join(groupings)}.")
    return groupings[0] if groupings else ""


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


GIVEN = _Given()

selection_options = _together(
    click.option("--since", type=SINCE, help="From today, yesterday, a date or time, or a span such as 7d."),
    click.option("--until", type=_TimeParam(is_end=True), help="Up to and including this date."),
    click.option("--agent", "agents", type=GIVEN, multiple=True, metavar="NAME", help="Only this agent. Repeatable."),
    click.option(
        "--session",
        "sessions",
        type=GIVEN,
        multiple=True,
        metavar="ID",
        help="Only this session, or the start of its ID.",
    ),
)
place_options = _together(
    click.option("--branch", "branches", type=GIVEN, multiple=True, metavar="NAME", help="Only this branch."),
    click.option("--repo", "repos", type=GIVEN, multiple=True, metavar="NAME", help="Only this one, as in owner/name."),
)
label_option = click.option(
    "--label", "labels", type=GIVEN, multiple=True, metavar="NAME", help="Only the exports with this label."
)
paths_argument = click.argument("paths", nargs=-1, type=click.Path(readable=False))
all_projects_option = click.option("--all-projects", is_flag=True, help="Every project, not only this one.")
store_option = click.option(
    "--no-store", "use_store", flag_value=False, default=True, help="Do not read or write the history database."
)
output_option = click.option("--output", "-o", type=click.Path(dir_okay=False), help="Write to a file.")
report_options = _together(
    selection_options,
    place_options,
    click.option("--compare", is_flag=True, help="Add the period before --since, and what changed most."),
    click.option(
        "--by",
        type=click.Choice(DIMENSIONS, case_sensitive=False),
        multiple=True,
        callback=_one_grouping,
        help="Group by this. Default: the top sessions, recent days and agents.",
    ),
    json_option,
    click.option(
        "--format",
        "form",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="Default: table, or by --output's ending.",
    ),
    output_option,
    click.option(
        "--max-drift",
        type=_Percentage(),
        help="Exit 1 if more of the agent starts had no model or the wrong one, uncorrected.",
    ),
    click.option(
        "--max-off-policy",
        type=_Percentage(),
        help="Exit 1 if more of the runs used another model than the policy sets.",
    ),
    click.option("--max-cost", type=_DollarsParam(), help="Exit 1 if the total cost is above this, or unknown."),
    click.option(
        "--max-stopped",
        type=click.IntRange(0),
        metavar="N",
        help="Exit 1 if limits stopped more agent starts, runs and turns.",
    ),
)


def selection_from(options: dict[str, Any]) -> Selection:
    since, until = options["since"], options["until"]
    if since and until and since >= until:
        raise click.UsageError("--since is after --until, so nothing could match. Swap them.")
    return Selection(
        since,
        until,
        frozenset(map(agent_key, options["agents"])),
        options["sessions"],
        labels=frozenset(map(label_key, options.get("labels", ()))),
        branches=frozenset(name.strip().removeprefix("refs/heads/") for name in options.get("branches", ())),
        repositories=tuple(remote_name(name) or name.strip(" /").lower() for name in options.get("repos", ())),
    )


def period_before(options: dict[str, Any]) -> Selection | None:
    """Return the selection that --compare adds: the same filters, for as long a time just before --since."""
    selection = selection_from(options)
    if not options["compare"]:
        return None
    now = datetime.now(UTC)
    if not selection.since or selection.since >= now:
        raise click.UsageError("--compare needs a period that has begun. Give one, as in --since 7d.")
    length = min(selection.until or now, now) - selection.since
    since = max(selection.since.timestamp() - length.total_seconds(), 0)
    return replace(selection, since=datetime.fromtimestamp(since, UTC), until=selection.since)
