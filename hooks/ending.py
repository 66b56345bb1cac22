"""Handle SessionEnd: record what the other hooks and the server could not. The client has stopped the server by now."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from claude_code.transcript_paths import agent_transcripts
from common.state_files import remove_expired
from hooks import evidence, upgrade
from hooks.events import storing, trials
from hooks.events.context import Context
from hooks.events.exporting import exporting_afterwards
from hooks.mod_variables import current_outage
from hooks.runs import is_recorded, record_run
from hooks.server.context import BatchContext, Memory
from hooks.server.limits.day import spending_folder, use_the_users_zone
from hooks.server.messages import SessionInfo
from hooks.server.reconciling import FEWEST_AGENTS, reconcile
from hooks.spawns.record import remove_expired_links, restore_old_records, unlogged_records

if TYPE_CHECKING:
    from claude_code.events import Reply

_GOES_ON = ("clear", "resume")  # end reasons after which the process, and so the server, keeps running
# A plugin's hook is cancelled after 1.5 s of real time, so no step begins another file this long after the start.
# The store reads the transcripts that are left out, and a resumed session catches up on them.
_LOGGING_SECONDS, _COUNTING_SECONDS, _STORING_SECONDS = 0.6, 0.75, 0.9


def session_ended(context: Context) -> Reply:
    with exporting_afterwards(context):
        _record_session(context)
    return {}


def _record_session(context: Context) -> None:
    start = time.monotonic()
    restore_old_records(context)
    _log_waiting_spawns(context)
    _log_runs(context, start + _LOGGING_SECONDS)
    if outage := current_outage(context.session_id):
        evidence.note_outage(context, outage)
    if outage or (context.has_mod and context.event.detail("reason") not in _GOES_ON):
        _count_what_is_left(context, start + _COUNTING_SECONDS)
    storing.store_session(context, start + _STORING_SECONDS - time.monotonic())
    trials.judge(context)
    remove_expired(spending_folder())
    remove_expired_links()
    upgrade.remove_expired_files()


def _log_waiting_spawns(context: Context) -> None:
    """Log the spawns that still wait for the mod. A call that was refused or interrupted never reached the mod."""
    for record in unlogged_records(context):
        if "called" in record.facts or "agent_id" in record.facts:
            record.write_row(context)


def _log_runs(context: Context, deadline: float) -> None:
    """Log the runs that have no row yet.

    SubagentStop never comes for an agent that failed, hit its turn limit or was stopped.
    """
    agents = agent_transcripts(context.event.text("transcript_path")).items()
    unlogged = ((agent_id, path) for agent_id, path in agents if not is_recorded(context, agent_id, path))
    for done, (agent_id, path) in enumerate(unlogged):
        if done >= FEWEST_AGENTS and time.monotonic() > deadline:
            return
        record_run(context, agent_id, path)


def _count_what_is_left(context: Context, deadline: float) -> None:
    use_the_users_zone(context.project)
    info = SessionInfo(context.session_id, context.project.start, client="", can_ask=False, running=[])
    batch = BatchContext(context.project, info, Memory())
    reconcile(batch, deadline - time.monotonic())
    batch.save_spending()
