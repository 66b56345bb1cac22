"""SessionEnd: put on record what the session's other witnesses could not. The client has ended the server by now."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code.transcript_paths import agent_transcripts
from hooks import evidence
from hooks.events import keeping, trials
from hooks.events.context import Context
from hooks.mod_variables import current_outage
from hooks.runs import is_recorded, record_run
from hooks.server.context import BatchContext, Memory
from hooks.server.limits.day import use_the_users_zone
from hooks.server.limits.spending import forget_old_spending
from hooks.server.messages import SessionInfo
from hooks.server.reconciling import reconcile
from hooks.spawns.record import forget_old_agents, unlogged_records

if TYPE_CHECKING:
    from claude_code.events import Reply

_GOES_ON = ("clear", "resume")  # reasons for which the process, and so the server, lives on
_RECONCILING_SECONDS = 2


def session_ended(context: Context) -> Reply:
    _log_waiting_spawns(context)
    _log_runs(context)
    if outage := current_outage(context.session_id):
        evidence.note_outage(context, outage)
    if outage or (context.has_mod and context.event.detail("reason") not in _GOES_ON):
        _book_what_is_left(context)
    keeping.keep_session(context)
    trials.settle(context)
    _forget_old_state(context)
    return {}


def _log_waiting_spawns(context: Context) -> None:
    """A call that was refused or interrupted never reached the mod."""
    for record in unlogged_records(context):
        if "called" in record.facts or "agent_id" in record.facts:
            record.write_row(context)


def _log_runs(context: Context) -> None:
    """SubagentStop never comes for an agent that failed, hit its turn limit or was stopped."""
    for agent_id, path in agent_transcripts(context.event.text("transcript_path")).items():
        if not is_recorded(context, agent_id, path):
            record_run(context, agent_id, path)


def _book_what_is_left(context: Context) -> None:
    use_the_users_zone(context.project)
    info = SessionInfo(context.session_id, context.project.start, client="", can_ask=False, running=[])
    reconcile(BatchContext(context.project, info, Memory()), _RECONCILING_SECONDS)


def _forget_old_state(context: Context) -> None:
    context.notes.forget_old_sessions()
    forget_old_agents(context)
    forget_old_spending()
    evidence.forget_old_evidence(context.project)
