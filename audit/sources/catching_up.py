"""Keeping sessions in the store with no command run."""

import os
import time
from collections.abc import Iterator
from contextlib import closing

from audit.history import Gaps
from audit.sources.forgotten import Forgotten
from audit.sources.kept_logs import keep_logs
from audit.sources.sessions import Session, place_of_session, sessions_on_disk, transcripts_of
from audit.sources.transcript_reading import Names, Shelf, is_current, stamp_with_sidecar
from audit.store.database import Store, store_path
from audit.store.packing import place_in, unpack_keys
from audit.store.places import project_at
from audit.store.records import ForgottenRecord, RunRecord, TranscriptRecord
from claude_code.project import Project


def keep_session(transcript: str, project: Project, seconds_for_others: float) -> str:
    """Keeps a session and its project's logs, and then for a while the sessions that the store is behind on.

    Returns what is wrong with the store, or "".
    """
    with closing(Store(store_path(), is_hurried=True)) as store:
        forgotten = Forgotten(store.read(ForgottenRecord))
        keep_logs(project, store, forgotten)
        if transcript:
            _keep(transcript, store, forgotten)
        deadline = time.monotonic() + seconds_for_others
        for session in _behind(store):
            if store.problem or time.monotonic() > deadline:
                break
            if other := _keep(session, store, forgotten):
                keep_logs(other, store, forgotten)
    return store.problem


def _keep(path: str, store: Store, forgotten: Forgotten) -> Project | None:
    """Reads only this session's records, however large the store. Returns its project, if it names one."""
    names = Names()
    paths = transcripts_of(path, set())
    transcripts = store.get(TranscriptRecord, [TranscriptRecord.id_of(names.of(each)) for each in paths]).values()
    run_ids = [RunRecord.id_of(each.name, key) for each in transcripts for key in unpack_keys(each.run_keys)]
    runs = store.get(RunRecord, run_ids, are_expected=True)
    shelf = Shelf(store, transcripts, runs.values())
    places = {each: place_in(record) for each, record in shelf.transcripts.items()}
    place = place_of_session(path, sorted(places), places)
    project = project_at(place.project or place.folder or os.path.dirname(path))
    shelf.update([Session(paths, place, project)], forgotten, Gaps())
    return project if place.folder else None


def _behind(store: Store) -> Iterator[str]:
    """Newest first: one that was killed, or whose bill came after its end, before those from before the install."""
    names = Names()
    sessions = {TranscriptRecord.id_of(names.of(path)): path for path in sessions_on_disk(Gaps())}
    known = store.get(TranscriptRecord, list(sessions))
    stamps = ((record_id, stamp_with_sidecar(path)) for record_id, path in sessions.items())
    behind = [
        sessions[each] for each, stamp in stamps if stamp and not (each in known and is_current(known[each], stamp))
    ]
    yield from sorted(behind, key=_changed, reverse=True)


def _changed(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
