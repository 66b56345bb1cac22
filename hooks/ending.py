"""SessionEnd: put on record what the session's other witnesses could not. The client has ended the server by now."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from claude_code.transcript_paths import agent_transcripts
from common.state_files import remove_expired
from hooks import evidence, upgrade
from hooks.events import keeping, trials
from hooks.events.context import Context
from hooks.events.exporting import exporting_afterwards
from hooks.mod_variables import current_outage
from hooks.runs import is_recorded, record_run
from hooks.server.context import BatchContext, Memory
from hooks.server.limits.day import spending_folder, use_the_users_zone
from hooks.server.messages import SessionInfo
from hooks.server.reconciling import reconcile
from hooks.spawns.record import remove_expired_links, restore_old_records, unlogged_records

if TYPE_CHECKING:
    from claude_code.events import Reply

_GOES_ON = ("clear", "resume")  # reasons for which the process, and so the server, lives on
# For each walk over the agents, since a plugin's hook is cancelled after 1.5 s. The store reads the transcripts that
# are left out, and a resumed session catches up on them.
_WALK_SECONDS = 0.4


def session_ended(context: Context) -> Reply:
    with exporting_afterwards(context):
        _record_session(context)
    return {}


def _record_session(context: Context) -> None:
    restore_old_records(context)
    _log_waiting_spawns(context)
    _log_runs(context)
    if outage := current_outage(context.session_id):
        evidence.note_outage(context, outage)
    if outage or (context.has_mod and context.event.detail("reason") not in _GOES_ON):
        _count_what_is_left(context)
    keeping.keep_session(context)
    trials.judge(context)
    remove_expired(spending_folder())
    remove_expired_links()
    upgrade.remove_expired_files()


def _log_waiting_spawns(context: Context) -> None:
    """A call that was refused or interrupted never reached the mod."""
    for record in unlogged_records(context):
        if "called" in record.facts or "agent_id" in record.facts:
            record.write_row(context)


def _log_runs(context: Context) -> None:
    """SubagentStop never comes for an agent that failed, hit its turn limit or was stopped."""
    deadline = time.process_time() + _WALK_SECONDS
    for agent_id, path in agent_transcripts(context.event.text("transcript_path")).items():
        if time.process_time() < deadline and not is_recorded(context, agent_id, path):
            record_run(context, agent_id, path)


def _count_what_is_left(context: Context) -> None:
    use_the_users_zone(context.project)
    info = SessionInfo(context.session_id, context.project.start, client="", can_ask=False, running=[])
    batch = BatchContext(context.project, info, Memory())
    reconcile(batch, _WALK_SECONDS)
    batch.save_spending()
