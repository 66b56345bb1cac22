"""Put the sessions that the team's folder lacks into the outbox, by the same query as `audit export`."""

import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from audit.analysis.trials.turns import drawn_turns
from audit.history import Selection
from audit.outbox import CATCH_UP_SECONDS, Outbox, entry_name
from audit.sources.exports import export_rows
from audit.sources.histories import Query
from audit.sources.scan import sessions_in
from audit.store.database import Store
from audit.store.location import store_path
from audit.store.records import RatingRecord, SpanRecord, digest
from audit.store.tables import Tables, batches
from claude_code.project import Project
from common.errors import UserError
from hooks.exporting.machine import machine_of

_SESSIONS_AT_ONCE = 10


def stage_all(outbox: Outbox, project: Project) -> None:
    """Import what is new, and stage every session that was missed."""
    query = Query(Store(store_path()), project, None)
    _stage_missed(outbox, query, query.run(lambda tables: _missed(outbox, tables)))


def stage_ended(outbox: Outbox, project: Project, session_id: str) -> None:
    """Stage a session that has just been stored, and then the others that were missed."""
    outbox.remove(session_id)  # its end can add the client's bill without changing its stamp
    query = Query(Store(store_path(), is_hurried=True), project, None)
    _stage(outbox, query, query.store.run(lambda tables: _stamps(tables, [session_id])))
    if not outbox.problem():  # the others would only wait too, and delay the exit
        _stage_missed(outbox, query, query.store.run(lambda tables: _missed(outbox, tables)))


def _stage_missed(outbox: Outbox, query: Query, stamps: dict[str, str]) -> None:
    for some in batches(list(stamps.items()), _SESSIONS_AT_ONCE):
        _stage(outbox, query, dict(some))
    outbox.remove_expired()


def _missed(outbox: Outbox, tables: Tables) -> dict[str, str]:
    """Return the stamps of the recent sessions that are new, or have changed since they were staged."""
    known = {name.rpartition(".")[0] for name in outbox.names()}
    recent = tables.find_sessions("ended >= ?", (int(time.time()) - CATCH_UP_SECONDS,))
    return {each: stamp for each, stamp in _stamps(tables, recent).items() if entry_name(each, stamp) not in known}


def _stamps(tables: Tables, sessions: Iterable[str]) -> dict[str, str]:
    """Return a stamp for each stored session, the latest first."""
    facts: dict[str, list[str]] = defaultdict(list)
    for span in sorted(tables.read(SpanRecord, sessions), key=lambda span: (-span.ended, span.source)):
        facts[span.session_id].append(f"{span.source} {span.ended} {span.bill}")
    for rating in tables.read(RatingRecord, list(facts)):
        facts[rating.session_id].append(f"{rating.agent_id} {rating.rating}")
    return {session_id: f"{digest(sorted(own)) % 2**64:016x}" for session_id, own in facts.items()}


def _stage(outbox: Outbox, query: Query, stamps: dict[str, str]) -> None:
    if not stamps:
        return
    history = query.store.run(
        lambda tables: query.reported(tables, _with_relatives(tables, stamps), with_unguarded=True)
    )
    if query.store.hides_history:
        raise UserError(f"Nothing was exported, since {query.store.path} cannot be read: {query.store.problem}.")
    history.turns = drawn_turns(history)
    for session_id, stamp in stamps.items():
        own = Selection(sessions=(session_id,)).of(history)
        own.machines = machine_of(own)
        rows = (row for row in export_rows(own, outbox.label) if row["session_id"] == session_id)
        outbox.put(session_id, stamp, msgspec.json.Encoder().encode_lines(list(rows)))


def _with_relatives(tables: Tables, sessions: Iterable[str]) -> set[str]:
    """Return the sessions and those around their ends, which a fork or a /clear may share requests with."""
    ends = {span.session_id: span.ended for span in sorted(tables.read(SpanRecord, sessions), key=lambda s: s.ended)}
    moments = (datetime.fromtimestamp(ended, UTC) for ended in ends.values())
    return set(ends).union(*(sessions_in(tables, Selection(moment, moment)) for moment in moments))
