"""Dropping history from the store."""

from collections import defaultdict
from collections.abc import Iterator
from time import time

from audit.history import History, PricedRun, Selection
from audit.sources.forgotten import Dropped, Forgotten
from audit.sources.part_ids import mark_of
from audit.sources.transcript_reading import Shelf
from audit.store.database import Store
from audit.store.packing import place_in, requests_in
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
from audit.usage import Request, grouped


def forget(histories: list[History], selection: Selection, store: Store) -> None:
    """All that the histories hold, which `selection` has narrowed, in one transaction."""
    earlier = Forgotten(store.read(ForgottenRecord)).sessions
    tombstones = [
        Dropped(dropped.ids | known.ids, dropped.spans + known.spans).record(session_id)
        for session_id, dropped in _with_copies(_dropped(histories, selection), histories, store).items()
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


def _with_copies(dropped: dict[str, Dropped], histories: list[History], store: Store) -> dict[str, Dropped]:
    """A fork repeats its original's requests and calls, which would count as its own once the original's are gone."""
    owners = {mark_of(request): session_id for history in histories for session_id, request in _main_requests(history)}
    copied: dict[str, set[str]] = defaultdict(set)
    originals: dict[str, set[str]] = defaultdict(set)
    for run in (run for run in store.read(RunRecord) if owners and run.kind == "main"):
        for record in store.get(RequestsRecord, [RequestsRecord.id_of(run.transcript, run.key)]).values():
            for mark in map(mark_of, requests_in(record)):
                if owners.get(mark, run.session_id) != run.session_id:
                    copied[run.session_id].add(mark)
                    originals[run.session_id].add(owners[mark])
    of_forks = {}
    for fork, marks in copied.items():
        own = dropped.get(fork, Dropped())
        of_forks[fork] = own._replace(ids=own.ids.union(marks, *(dropped[each].ids for each in originals[fork])))
    return dropped | of_forks


def _main_requests(history: History) -> Iterator[tuple[str, Request]]:
    """Those in the parts that it holds, each with its session's ID."""
    parts: dict[tuple[str, str], list[PricedRun]] = defaultdict(list)
    for part in (part for part in history.main if part.kind == "main"):
        parts[part.transcript, part.agent_id].append(part)
    for alike in parts.values():
        requests = history.archive.requests(alike[0])
        groups = grouped(requests)
        for part in alike if requests else ():
            _, places = groups[part.part]
            yield from ((part.session_id, requests[place]) for place in places)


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
