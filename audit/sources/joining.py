"""Join each run with its decision from the guard's rows, and with its usage from its transcript."""

import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from itertools import chain

from msgspec import structs

from audit.analysis.assessment import assess
from audit.guard_logs import MAIN_AGENT
from audit.history import Draw, History, PricedRun, SpawnGroup, SpawnKey, identity, spawn_identities
from audit.pricing.price_list import PriceList
from audit.sources.logs import Decisions, add_fullest
from audit.sources.part_ids import with_part_ids

_FACTS_OF_TRANSCRIPTS = (
    *("project_folder", "repository", "branch", "transcript", "seconds"),
    *("parent", "is_fork", "redone_by", "usage"),
)


def join(decisions: Decisions, scanned: History, *, with_unguarded: bool) -> History:
    """Return the guard's history. What it never saw is set apart as `unseen`, unless it is `with_unguarded`."""
    spawns, guarded_spawns = decisions.spawns()
    history = replace(scanned, knows_the_guard=True, spawns=spawns, runs=decisions.runs(), gaps=decisions.gaps)
    history.machines = decisions.machines
    if scanned.runs or scanned.main:
        _add_usage(history, scanned, decisions, guarded_spawns)
    if with_unguarded:
        history.runs += (run for run in history.unseen if run.kind == "agent")
        history.main, history.unseen = _in_scanned_order(history, scanned), []
        history.spawns += _unguarded_spawns(history, scanned)
    if exported_parts := decisions.exported_parts():
        parts: dict[int, PricedRun] = {}
        add_fullest(chain(exported_parts, with_part_ids(history)), parts)
        history.main = list(parts.values())
        exported = {part.session_id for part in exported_parts}
        history.unseen = [run for run in history.unseen if run.kind == "agent" or run.session_id not in exported]
    _pair_runs_with_spawns(history, guarded_spawns)
    history.ended_turns = [group for group in history.spawns if group.agent == MAIN_AGENT]
    history.spawns = [group for group in history.spawns if group.agent != MAIN_AGENT]
    return history


def _add_usage(history: History, scanned: History, decisions: Decisions, guarded_spawns: set[int]) -> None:
    sessions, first_day = _extent(history, decisions)
    unlogged = {(run.session_id, run.agent_id): run for run in scanned.runs}
    lack_a_transcript: set[str] = set()  # sessions whose bill has a remainder that the logs count already
    pairs = list(_with_transcripts(history.runs, scanned.runs))
    history.runs, history.main, history.unseen = [], [], []
    for logged, seen in pairs:
        if seen:
            del unlogged[seen.session_id, seen.agent_id]
        elif logged.requests:
            lack_a_transcript.add(logged.session_id)
        history.runs.append(_joined(logged, seen, history.prices) if seen else logged)
    draws = {identity(spawn): group.draw for group in history.spawns if group.draw for spawn in group.spawns()}
    history.runs = [_with_draw(run, draws, is_logged=True) for run in history.runs]
    for run in (_with_draw(run, draws, is_logged=False) for run in unlogged.values()):
        is_in_own_pane = run.agent_id == run.session_id  # a teammate, which no hook knows to be an agent
        is_seen = run.timestamp >= first_day if is_in_own_pane else not guarded_spawns.isdisjoint(spawn_identities(run))
        # In a scan, `stopped` is only hypothetical.
        (history.runs if is_seen else history.unseen).append(structs.replace(run, stopped="", unguarded=not is_seen))
    with_agents = {run.session_id for run in scanned.runs}
    for part in scanned.main:
        if part.kind != "unsaved" or part.via or part.session_id not in lack_a_transcript:
            is_seen = part.session_id in sessions or (
                part.session_id not in with_agents and part.timestamp >= first_day
            )
            (history.main if is_seen else history.unseen).append(part)


def _with_draw(run: PricedRun, draws: dict[int, Draw], *, is_logged: bool) -> PricedRun:
    """Return a run with its spawn's place in a trial. One that is not logged is running, or its session was killed."""
    draw = next(filter(None, map(draws.get, spawn_identities(run))), None) if draws and not run.arm else None
    if draw is None:
        return run
    on_policy = structs.replace(run, off_policy=False, off_effort=False, excess=0)
    return structs.replace(on_policy, **draw._asdict(), unfinished=not is_logged, running=not is_logged)


def _in_scanned_order(history: History, scanned: History) -> list[PricedRun]:
    """Return the parts of main conversations, seen or not."""
    kept = set(map(id, chain(history.main, history.unseen)))
    return [part for part in scanned.main if id(part) in kept]


def _unguarded_spawns(history: History, scanned: History) -> list[SpawnGroup]:
    """Return the spawns of the sessions that no log has. In the others, a row of MoAI-ADK's could be the same spawn.

    A fork repeats the calls of its original, whose log may have them.
    """
    logged = {each for group in history.spawns for spawn in group.spawns() for each in (spawn.session_id, spawn.own_id)}
    groups = (group.where(lambda spawn: logged.isdisjoint((spawn.session_id, spawn.id))) for group in scanned.spawns)
    return [structs.replace(group, unguarded=True) for group in groups]


def _with_transcripts(
    logged: list[PricedRun], scanned: list[PricedRun]
) -> Iterator[tuple[PricedRun, PricedRun | None]]:
    """Pair logged runs with scanned ones. An agent that outlives /clear is logged in each session, part by part."""
    in_its_session = {(run.session_id, run.agent_id): run for run in scanned}
    in_any_session = {run.agent_id: run for run in scanned}
    firsts: dict[tuple[str, str], PricedRun] = {}
    for run in sorted(logged, key=lambda run: (run.timestamp, run.session_id)):
        seen = in_its_session.get((run.session_id, run.agent_id)) or in_any_session.get(run.agent_id)
        if seen is None:
            yield run, None
            continue
        first = firsts.get(key := (seen.session_id, seen.agent_id), run)
        unfinished = first.unfinished and run.unfinished
        firsts[key] = structs.replace(first, stopped=first.stopped or run.stopped, unfinished=unfinished)
    yield from ((first, in_its_session[key]) for key, first in firsts.items())


def _joined(logged: PricedRun, seen: PricedRun, prices: PriceList) -> PricedRun:
    """Return the decision with the transcript's usage, unless that was cut short before it could be stored."""
    facts = {name: getattr(seen, name) for name in _FACTS_OF_TRANSCRIPTS}
    run = structs.replace(logged, interrupted=logged.interrupted or seen.interrupted, **facts)
    if _fullness(seen) < _fullness(logged):
        return run
    return assess(structs.replace(run, failed=seen.failed), seen.usage, prices)


def _fullness(run: PricedRun) -> tuple[int, int, int]:
    return run.requests, sum(run.tokens), -run.incomplete_requests


def _extent(history: History, decisions: Decisions) -> tuple[set[str], datetime]:
    """Return the sessions that the guard saw, and the start of the first day on which it saw any."""
    spawns = (spawn for group in history.spawns if group.is_ours for spawn in group.spawns())
    sessions, first = set(decisions.guarded_sessions), min([time.time(), *decisions.guarded_since])
    for record in chain[SpawnKey | PricedRun](history.runs, spawns):
        sessions.add(record.session_id)
        first = min(first, record.timestamp.timestamp())
    return sessions, datetime.combine(date.fromtimestamp(first), datetime.min.time()).astimezone()  # noqa: DTZ012


def _pair_runs_with_spawns(history: History, guarded_spawns: set[int]) -> None:
    ran_off_policy: set[int] = set()
    for place, run in enumerate(history.runs):
        spawn = spawn_identities(run)
        if run.unguarded and not guarded_spawns.isdisjoint(spawn):
            history.runs[place] = structs.replace(run, unguarded=False)
        if run.off_policy:
            ran_off_policy.update(spawn)
    history.spawns = [part for group in history.spawns for part in _split(group, ran_off_policy) if part.count]


def _split(group: SpawnGroup, ran_off_policy: set[int]) -> Iterator[SpawnGroup]:
    """Yield a group, or its two halves: a spawn that we changed is not corrected if it ran off policy all the same."""
    if not (ran_off_policy and group.is_corrected and group.action == "injected"):
        yield group
        return
    corrected: list[SpawnKey] = []
    uncorrected: list[SpawnKey] = []
    for spawn in group.spawns():
        (uncorrected if identity(spawn) in ran_off_policy else corrected).append(spawn)
    yield group.with_spawns(corrected)
    yield structs.replace(group.with_spawns(uncorrected), is_corrected=False)
