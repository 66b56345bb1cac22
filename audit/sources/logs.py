"""The history in the guard's logs and in exports, with each spawn and run counted once."""

import csv
import os
from collections.abc import Container, Iterable, Iterator
from datetime import datetime, time
from itertools import chain

from msgspec import structs

from audit import guard_logs
from audit.analysis.assessment import assess
from audit.history import Gaps, History, PricedRun, SpawnGroup, SpawnKey, identity, spawn_identities
from audit.pricing.price_list import PriceList
from audit.sources import moai
from audit.sources.log_chunks import Chunk
from audit.sources.log_reading import LogReader
from audit.store.database import Store

_NOT_OURS = "no line is a row of ours. A log or export has a row on each line, and a CSV file has a header"


def logged_history(paths: Iterable[str], store: Store, prices: PriceList, scanned: History | None = None) -> History:
    """`scanned` is from the same projects' transcripts, which hold what the logs cannot: see `_complete`."""
    history = History(prices, knows_the_guard=True, paths=list(dict.fromkeys(map(os.path.abspath, paths))))
    reader = LogReader(store, prices)
    may_overlap = sum(os.path.basename(path) != guard_logs.RUNS for path in history.paths) > 1
    seen: set[int] = set()
    runs: dict[int, PricedRun] = {}
    for path in history.paths:
        chunks = _chunks(reader, path, history.gaps)
        for group in moai.without_twins([group for chunk in chunks for group in chunk.spawns]):
            group.path = path
            # MoAI-ADK's rows are known by their place, so only another file can repeat one.
            history.spawns.append(_unseen(group, seen) if group.is_ours or may_overlap else group)
        for run in (run for chunk in chunks for run in chunk.runs):
            known = runs.setdefault(key := hash((run.session_id, run.agent_id)), run)
            if run.requests >= known.requests:  # a resumed agent is logged again
                runs[key] = run
    history.runs = list(runs.values())
    if scanned:
        history.scanned_runs = scanned.runs
        _complete(history, scanned, seen)
    ran_off_policy: set[int] = set()
    for place, run in enumerate(history.runs):
        spawn = spawn_identities(run)
        if run.unguarded and not seen.isdisjoint(spawn):
            history.runs[place] = structs.replace(run, unguarded=False)
        if run.off_policy:
            ran_off_policy.update(spawn)
    history.spawns = [part for group in history.spawns for part in _split(group, ran_off_policy) if part.count]
    logged = {run.agent_id for run in history.runs}
    history.baseline = history.runs + [run for run in history.scanned_runs if run.agent_id not in logged]
    return history


def _chunks(reader: LogReader, path: str, gaps: Gaps) -> list[Chunk]:
    try:
        chunks = reader.chunks(path)
    except OSError as error:
        gaps.unreadable[path] = error.strerror or "cannot be read"
        return []
    except (UnicodeError, csv.Error):
        gaps.unreadable[path] = "it is not a CSV file with our header. Export it again"
        return []
    skipped_lines = sum(chunk.skipped_lines for chunk in chunks)
    gaps.skipped_lines += skipped_lines
    gaps.unreadable_rows += sum(chunk.unreadable_rows for chunk in chunks)
    if skipped_lines and skipped_lines == sum(chunk.lines - chunk.blank_lines for chunk in chunks):
        gaps.unreadable[path] = _NOT_OURS
    return chunks


def _unseen(group: SpawnGroup, seen: set[int]) -> SpawnGroup:
    spawns = {identity(spawn): spawn for spawn in reversed(group.spawns())}  # so that the first stands
    new = [spawn for key, spawn in spawns.items() if key not in seen]
    seen.update(spawns)
    return group if len(new) == group.count else group.holding(new)


def _split(group: SpawnGroup, ran_off_policy: set[int]) -> list[SpawnGroup]:
    """A spawn that we changed is not corrected if it ran off policy all the same."""
    if not (ran_off_policy and group.is_corrected and group.action == "injected"):
        return [group]
    corrected: list[SpawnKey] = []
    uncorrected: list[SpawnKey] = []
    for spawn in group.spawns():
        (uncorrected if identity(spawn) in ran_off_policy else corrected).append(spawn)
    return [group.holding(corrected), structs.replace(group.holding(uncorrected), is_corrected=False)]


def _complete(history: History, scanned: History, logged_spawns: set[int]) -> None:
    """Adds the main conversations, and the requests that reached a transcript after the run's row was written."""
    if not (scanned.runs or scanned.main):
        return
    sessions, first_day = _extent(history)
    unlogged = {run.agent_id: run for run in scanned.runs}
    history.runs = list(_first_parts(history.runs, unlogged))
    lack_a_transcript: set[str] = set()  # sessions whose bill has a remainder that the logs count already
    for place, run in enumerate(history.runs):
        seen = unlogged.pop(run.agent_id, None)
        if seen and _fullness(seen) > _fullness(run):
            history.runs[place] = assess(structs.replace(run, failed=seen.failed), seen.usage, history.prices)
        elif not seen and run.requests:
            lack_a_transcript.add(run.session_id)
    for run in unlogged.values():
        is_in_own_pane = run.agent_id == run.session_id  # a teammate, which no hook knows to be an agent
        if run.timestamp >= first_day if is_in_own_pane else not logged_spawns.isdisjoint(spawn_identities(run)):
            history.runs.append(structs.replace(run, stopped=""))  # a scan's `stopped` is only what might have been
    with_agents = {run.session_id for run in scanned.runs}
    history.main = [
        part
        for part in scanned.main
        if part.session_id in sessions or (part.session_id not in with_agents and part.timestamp >= first_day)
        if not (part.kind == "unsaved" and part.session_id in lack_a_transcript)
    ]


def _first_parts(runs: list[PricedRun], scanned_ids: Container[str]) -> Iterator[PricedRun]:
    """An agent that outlives /clear is logged in each session, part by part. Its transcripts have the whole."""
    firsts: dict[str, PricedRun] = {}
    for run in runs:
        first = firsts.setdefault(run.agent_id, run) if run.agent_id in scanned_ids else run
        if first is run:
            yield run
        else:
            structs.force_setattr(first, "stopped", first.stopped or run.stopped)


def _fullness(run: PricedRun) -> tuple[int, int, int, int]:
    return run.requests, sum(run.tokens), -run.incomplete_requests, run.cost or 0


def _extent(history: History) -> tuple[set[str], datetime]:
    """The sessions that the guard saw, and the start of the first day on which it saw any."""
    spawns = (spawn for group in history.spawns if group.is_ours for spawn in group.spawns())
    sessions: set[str] = set()
    first = datetime.now().astimezone()
    for record in chain[SpawnKey | PricedRun](history.runs, spawns):
        sessions.add(record.session_id)
        first = min(first, record.timestamp)
    return sessions, datetime.combine(first.astimezone().date(), time()).astimezone()
