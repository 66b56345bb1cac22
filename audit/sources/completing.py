"""Adding to the guard's logs what only the transcripts hold."""

from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain

from msgspec import structs

from audit.analysis.assessment import assess
from audit.history import History, PricedRun, SpawnGroup, SpawnKey, spawn_identities

_FACTS_OF_TRANSCRIPTS = (
    *("project_folder", "repository", "branch", "transcript", "seconds"),
    *("parent", "is_fork", "redone_by"),
)


def complete(history: History, scanned: History, logged_spawns: set[int], *, with_unguarded: bool) -> None:
    """The main conversations, where each run worked, and the requests that came after its row was written."""
    history.scanned_runs, history.archive = scanned.runs, scanned.archive
    history.billed_sessions = scanned.billed_sessions
    scanned.gaps.unreadable |= history.gaps.unreadable
    history.gaps.unreadable = scanned.gaps.unreadable  # shared, since the archive may yet add to it
    if not (scanned.runs or scanned.main):
        return
    sessions, first_day = _extent(history)
    unlogged = {(run.session_id, run.agent_id): run for run in scanned.runs}
    lack_a_transcript: set[str] = set()  # sessions whose bill has a remainder that the logs count already
    runs = []
    for logged, seen in list(_with_transcripts(history.runs, scanned.runs)):
        if seen:
            del unlogged[seen.session_id, seen.agent_id]
        elif logged.requests:
            lack_a_transcript.add(logged.session_id)
        runs.append(_completed(logged, seen, history) if seen else logged)
    never_seen = []
    for run in unlogged.values():
        run = structs.replace(run, stopped="")  # noqa: PLW2901 (a scan's `stopped` is only what might have been)
        is_in_own_pane = run.agent_id == run.session_id  # a teammate, which no hook knows to be an agent
        is_logged = (
            run.timestamp >= first_day if is_in_own_pane else not logged_spawns.isdisjoint(spawn_identities(run))
        )
        if is_logged:
            runs.append(run)
        else:
            never_seen.append(structs.replace(run, unguarded=True))
    history.baseline = runs + never_seen
    history.main = [part for part in scanned.main if part.kind != "unsaved" or part.session_id not in lack_a_transcript]
    if with_unguarded:
        history.runs = history.baseline
        history.spawns += _unguarded_spawns(history, scanned)
        return
    history.runs = runs
    with_agents = {run.session_id for run in scanned.runs}
    history.unseen, parts, history.main = never_seen, history.main, []
    for part in parts:
        is_seen = part.session_id in sessions or (part.session_id not in with_agents and part.timestamp >= first_day)
        (history.main if is_seen else history.unseen).append(part)


def _unguarded_spawns(history: History, scanned: History) -> list[SpawnGroup]:
    """Of the sessions that no log tells of. In the others, a row of MoAI-ADK's could be of the same spawn.

    A fork repeats the calls of its original, whose log may have them.
    """
    logged = {each for group in history.spawns for spawn in group.spawns() for each in (spawn.session_id, spawn.own_id)}
    groups = (group.where(lambda spawn: logged.isdisjoint((spawn.session_id, spawn.id))) for group in scanned.spawns)
    return [structs.replace(group, unguarded=True) for group in groups]


def _with_transcripts(
    logged: list[PricedRun], scanned: list[PricedRun]
) -> Iterator[tuple[PricedRun, PricedRun | None]]:
    """An agent that outlives /clear is logged in each session, part by part. Its transcripts have the whole."""
    in_its_session = {(run.session_id, run.agent_id): run for run in scanned}
    in_any_session = {run.agent_id: run for run in scanned}
    firsts: dict[tuple[str, str], PricedRun] = {}
    for run in sorted(logged, key=lambda run: (run.timestamp, run.session_id)):
        seen = in_its_session.get((run.session_id, run.agent_id)) or in_any_session.get(run.agent_id)
        if seen is None:
            yield run, None
            continue
        first = firsts.get(key := (seen.session_id, seen.agent_id), run)
        firsts[key] = structs.replace(first, stopped=first.stopped or run.stopped)
    yield from ((first, in_its_session[key]) for key, first in firsts.items())


def _completed(logged: PricedRun, seen: PricedRun, history: History) -> PricedRun:
    facts = {name: getattr(seen, name) for name in _FACTS_OF_TRANSCRIPTS}
    run = structs.replace(logged, interrupted=logged.interrupted or seen.interrupted, **facts)
    if _fullness(seen) < _fullness(logged):
        return run
    return assess(structs.replace(run, failed=seen.failed), seen.usage, history.prices)


def _fullness(run: PricedRun) -> tuple[int, int, int]:
    return run.requests, sum(run.tokens), -run.incomplete_requests


def _extent(history: History) -> tuple[set[str], datetime]:
    """The sessions that the guard saw, and the start of the first day on which it saw any."""
    spawns = (spawn for group in history.spawns if group.is_ours for spawn in group.spawns())
    sessions: set[str] = set()
    first = datetime.now().astimezone()
    for record in chain[SpawnKey | PricedRun](history.runs, spawns):
        sessions.add(record.session_id)
        first = min(first, record.timestamp)
    return sessions, datetime.combine(first.astimezone().date(), time()).astimezone()
