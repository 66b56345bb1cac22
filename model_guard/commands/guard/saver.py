"""Implement `model-guard saver`, with `on` and `off`."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import click

from audit import saver_ledger
from audit.analysis.causes.baseline import baseline_of
from audit.analysis.causes.explanation import explain
from audit.analysis.causes.proposal import PROPOSAL_DAYS, Proposal, default_since, propose
from audit.history import Gaps, Selection
from claude_code.project import Project, current_project
from common.errors import UserError
from common.i18n import tr
from model_guard.commands.audit.options import SINCE
from model_guard.commands.audit.sources import scanned_history
from model_guard.commands.base import json_option
from model_guard.install.scopes import wired_scopes
from model_guard.terminal import one_line, say, say_json, say_wrapped
from model_guard.views import saver as view
from model_guard.views.report_notes import gap_notes
from resolver.policy import load_policy
from resolver.policy_data import Policy

_OFF = {"keep_warm": 0, "compact_at": 0, "compact_idle_at": 0}
_NO_COMPACTION = {"compact_at": 0, "compact_idle_at": 0}

_since_option = click.option(
    "--since", type=SINCE, help=f"Use your history from this time. Default: {PROPOSAL_DAYS} days ago."
)


def _figure_option(name: str, metavar: str, meaning: str) -> Callable[[Any], Any]:
    def parse(_ctx: click.Context, option: click.Parameter, value: str | None) -> int | None:
        from resolver.config.schema import parse_pings, parse_tokens  # it loads pydantic

        try:
            return None if value is None else parse_pings(value) if option.name == "keep_warm" else parse_tokens(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return click.option(name, metavar=metavar, callback=parse, help=meaning)


@click.group(invoke_without_command=True)
@_since_option
@json_option
@click.pass_context
def saver(ctx: click.Context, since: datetime | None, as_json: bool) -> None:
    """Show what keeping the cache warm and compacting between tasks would save.

    The estimate comes from your own past requests, in all projects.
    """
    if ctx.invoked_subcommand:
        if since or as_json:
            raise click.UsageError(f"`saver {ctx.invoked_subcommand}` takes no option before it.")
        return
    project = current_project()
    settings = load_policy(project)["saver"]
    proposal, has_history, gaps = _proposal(project, since)
    ledger = saver_ledger.SaverLedger()
    done = saver_ledger.totals(entry for entry in ledger.entries if not since or entry.time >= since)
    if as_json:
        results = view.results_as_json(done, is_suspended=ledger.pings_are_suspended)
        say_json({"settings": settings, "proposal": view.proposal_as_json(proposal), **results})
    else:
        is_on = any(settings.values())
        lines = [*view.describe_settings(settings), *view.update_needed(project), ""]
        if settings["keep_warm"] and ledger.pings_are_suspended:
            lines += [tr(view.PINGS_ARE_SUSPENDED), "  model-guard saver on", ""]
        lines += view.describe_results(done, tr("Since {day:%Y-%m-%d}", day=since) if since else tr("So far"))
        if proposal:
            command = "model-guard saver on" + (f" --since {since:%Y-%m-%d}" if since else "")
            lines += view.describe_proposal(proposal, _period(since), command, is_on=is_on)
            if since:
                lines.append(tr("--since only picks the past sessions that the settings are based on."))
        else:
            lines.append(_why_no_proposal(since, has_history=has_history, is_on=is_on))
        _say_lines(lines)
    for note in gap_notes(gaps):
        say(note, err=True)


@saver.command()
@click.option("--no-compact", is_flag=True, help="Only keep the cache warm, which changes nothing that Claude sees.")
@_figure_option("--keep-warm", "N", "The most keep-alive requests in one pause.")
@_figure_option("--compact-at", "TOKENS", "From this size, compact once you are idle for two minutes.")
@_figure_option("--compact-idle-at", "TOKENS", "From this size, compact just before the cache expires.")
@_since_option
def on(no_compact: bool, since: datetime | None, **figures: int | None) -> None:
    """Turn the saver on in all your projects. With no figures, use the proposal."""
    project = current_project()
    values: Mapping[str, object] = {key: value for key, value in figures.items() if value is not None}
    if no_compact and any(map(values.get, _NO_COMPACTION)):
        raise click.UsageError("--no-compact contradicts a size to compact at. Leave one of them out.")
    if not values:
        values = _proposed_settings(project, since, no_compact=no_compact)
    policy = _save(project, {**values, **(_NO_COMPACTION if no_compact else {})})
    settings = policy["saver"]
    if settings["compact_at"] or settings["compact_idle_at"]:
        say_wrapped(tr(view.WHAT_COMPACTION_CHANGES))
    if any(settings.values()):
        saver_ledger.record_turning_on()
        _say_lines(view.update_needed(project))
        if not wired_scopes(project):
            say(tr("It does nothing until the guard is installed:") + "\n  model-guard init --scope user")
        say(tr("To turn it off:") + "\n  model-guard saver off")


@saver.command()
def off() -> None:
    """Turn the saver off."""
    _save(current_project(), _OFF)


def _proposal(project: Project, since: datetime | None) -> tuple[Proposal | None, bool, Gaps]:
    """Return the proposal, whether there was anything to replay, and what could not be read."""
    history = scanned_history(project, Selection(since or default_since()), all_projects=True, use_store=True)
    baseline = baseline_of(explain(history), project)
    proposal = propose(baseline)
    baseline.save_outcomes()
    return proposal, bool(baseline.conversations), history.gaps


def _proposed_settings(project: Project, since: datetime | None, *, no_compact: bool) -> Mapping[str, object]:
    proposal, has_history, _ = _proposal(project, since)
    if proposal and (plan := proposal.pings_alone if no_compact else proposal.best):
        say_wrapped(
            tr(
                "On your sessions {period}, these settings would have saved about {saving}.",
                period=_period(since),
                saving=view.worth(plan, proposal),
            )
        )
        return plan.settings
    if any(load_policy(project)["saver"].values()):
        return {}
    reason = _why_no_proposal(since, has_history=has_history, is_on=False)
    if proposal:
        reason = tr("Keep-alive requests alone would save nothing on this history.")
    message = tr("Nothing was changed. {reason}\nTo turn it on anyway, choose a setting:", reason=reason)
    raise UserError(f"{message}\n  model-guard saver on --keep-warm 2")


def _save(project: Project, values: Mapping[str, object]) -> Policy:
    """Write keys to the user's file, and say what is in force afterwards."""
    from resolver.config.edits import ConfigEdits  # it loads yaml and pydantic

    edits = ConfigEdits(project, "user")
    for key, value in values.items():
        if value:
            edits.set(("saver", key), value)
        else:
            edits.unset(("saver", key))
    if values == _OFF:
        edits.unset(("saver",))
    edits.save()
    policy = load_policy(project)
    lines = [
        *(tr("Saved in {path}", path=one_line(path)) for path in edits.changed),
        *view.describe_settings(policy["saver"]),
    ]
    for key, value in policy["saver"].items():
        if values.get(key, value) != value and (place := policy["places"].get(key)):
            lines.append(
                tr(
                    "saver.{key} stays {value}, because {place} overrides your file.",
                    key=key,
                    value=value,
                    place=one_line(place),
                )
            )
    say("\n".join(lines))
    return policy


def _period(since: datetime | None) -> str:
    return tr("since {day:%Y-%m-%d}", day=since) if since else tr("of the last {days} days", days=PROPOSAL_DAYS)


def _why_no_proposal(since: datetime | None, *, has_history: bool, is_on: bool) -> str:
    if not has_history:
        return tr("No session {period} was found, so there is nothing to propose.", period=_period(since))
    return tr("No other settings would save much more.") if is_on else tr(view.NOTHING_TO_GAIN)


def _say_lines(lines: list[str]) -> None:
    for line in lines:
        (say_wrapped if line[:1].strip() else say)(line)
