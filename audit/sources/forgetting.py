"""Dropping history from the store."""

from collections import defaultdict
from collections.abc import Iterator
from time import time

from audit.history import History, Selection
from audit.sources.forgotten import Dropped, Forgotten
from audit.sources.transcript_reading import Shelf
from audit.store.database import Store
from audit.store.packing import place_in
from audit.store.records import (
    DerivedRecord,
    ForgottenRecord,
    LogRowRecord,
    RatingRecord,
    Record,
    RequestsRecord,
    RunRecord,
    TranscriptRecord,
)


def forget(histories: list[History], selection: Selection, store: Store) -> None:
    """All that the histories hold, which `selection` has narrowed, in one transaction."""
    earlier = Forgotten(store.read(ForgottenRecord)).sessions
    tombstones = [
        Dropped(dropped.ids | known.ids, dropped.spans + known.spans).record(session_id)
        for session_id, dropped in _dropped(histories, selection).items()
        for known in [earlier.get(session_id, Dropped())]
    ]
    forgotten = Forgotten(tombstones)
    unwanted: list[Record] = [
        *(row for row in store.read(LogRowRecord) if forgotten.covers(row.session_id, row.own_id)),
        *(rating for rating in store.read(RatingRecord) if forgotten.covers(rating.session_id, rating.agent_id)),
        *store.read(DerivedRecord),
    ]
    rewritten: list[Record] = []
    for old, new in _rewritten_transcripts(forgotten, store):
        unwanted += old
        rewritten += new
    store.write([*tombstones, *rewritten], [(type(record), record.id) for record in unwanted])


def _dropped(histories: list[History], selection: Selection) -> dict[str, Dropped]:
    ids: dict[str, set[str]] = defaultdict(set)
    for history in histories:
        for run in history.runs:
            ids[run.session_id].add(run.agent_id)
        for spawn in (spawn for group in (*history.spawns, *history.ended_turns) for spawn in group.spawns()):
            ids[spawn.session_id].add(spawn.id)
    with_main = {part.session_id for history in histories for part in history.main}
    start = selection.since.timestamp() if selection.since else 0
    end = min(selection.until.timestamp(), time()) if selection.until else time()  # a session may go on
    return {
        session_id: Dropped(frozenset(ids[session_id]), ((start, end),) if session_id in with_main else ())
        for session_id in with_main.union(ids)
    }


def _rewritten_transcripts(forgotten: Forgotten, store: Store) -> Iterator[tuple[list[Record], list[Record]]]:
    """The records that each has, and those that it is left with."""
    shelf = Shelf(store, store.read(TranscriptRecord), store.read(RunRecord))
    for path, runs in shelf.runs.items():
        if not any(run.session_id in forgotten.sessions for run in runs.values()):
            continue
        stored = shelf.stored(path)
        first = stored.runs[0]
        blank = TranscriptRecord(first.transcript, *place_in(first))
        left = stored.updated(stored.transcript or blank, forgotten.left_of(stored.reading()), place_in(first))
        detailed = {record.key for record in stored.requests}
        old: list[RunRecord | RequestsRecord] = [*stored.requests]
        old += (run for run in stored.runs if run.key in detailed or _is_covered(run, forgotten))
        yield list(old), left


def _is_covered(run: RunRecord, forgotten: Forgotten) -> bool:
    """For a run whose single requests were lost, and which so cannot be cut."""
    dropped = forgotten.sessions.get(run.session_id, Dropped())
    return run.key in dropped.ids if run.kind == "agent" else bool(dropped.spans)
