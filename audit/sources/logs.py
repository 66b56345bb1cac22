"""The history in the guard's logs and in exports, with each spawn and run counted once."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from msgspec import structs

from audit import guard_logs
from audit.guard_logs import MAIN_AGENT
from audit.history import (
    SEVERAL,
    Gaps,
    History,
    PricedRun,
    SpawnGroup,
    SpawnKey,
    identity,
    spawn_identities,
)
from audit.pricing.price_list import PriceList
from audit.sources import moai
from audit.sources.completing import complete
from audit.sources.forgotten import Forgotten
from audit.sources.log_chunks import Chunk
from audit.sources.log_reading import LogReader
from audit.sources.part_ids import with_part_ids
from audit.store.database import Store
from audit.usage import summed
from common.spreadsheet_numbers import AmbiguousNumberError

_NOT_OURS = "no line is a row of ours. A log or export has a row on each line, and a CSV file has a header"
_RESCUED = " (kept in the store)"


def logged_history(
    paths: Iterable[str],
    store: Store,
    prices: PriceList,
    rescued: Mapping[str, bytes],
    forgotten: Forgotten,
    scanned: History | None,
    *,
    with_unguarded: bool = False,
) -> History:
    """`rescued` are rows that a log has lost, by its path. `scanned` is from the same projects' transcripts.

    `with_unguarded` takes from it also the sessions that the guard never saw.
    """
    history = History(prices, knows_the_guard=True, paths=list(dict.fromkeys(map(os.path.abspath, paths))))
    history.rescued = {path + _RESCUED: rows for path, rows in rescued.items()}
    reader = LogReader(store, prices, forgotten)
    may_overlap = sum(os.path.basename(path) != guard_logs.RUNS for path in history.paths) > 1
    logged: set[int] = set()
    unguarded: set[int] = set()
    runs: dict[int, PricedRun] = {}
    sources = chain(
        ((path + _RESCUED, reader.chunks(path, rows)) for path, rows in rescued.items()),
        ((path, _chunks(reader, path, history.gaps)) for path in history.paths),
    )
    for path, chunks in sources:
        for group in moai.without_twins([group for chunk in chunks for group in chunk.spawns]):
            group.path = path
            seen = unguarded if group.unguarded else logged
            # MoAI-ADK's rows are known by their place, so only another file can repeat one.
            history.spawns.append(_unseen(group, seen) if group.is_ours or may_overlap else group)
        _add_runs((run for chunk in chunks for run in chunk.runs), runs)
    history.runs = _with_retries_added([run for run in runs.values() if run.kind == "agent"])
    exported_parts = [run for run in runs.values() if run.kind != "agent"]
    del runs
    if forgotten.sessions:
        _leave_out(forgotten, history)
    history.baseline = history.runs
    if scanned:
        complete(history, scanned, logged, with_unguarded=with_unguarded)
    if exported_parts:
        parts: dict[int, PricedRun] = {}
        _add_runs(chain(exported_parts, with_part_ids(history)), parts)
        history.main = list(parts.values())
        exported = {part.session_id for part in exported_parts}
        history.unseen = [run for run in history.unseen if run.kind == "agent" or run.session_id not in exported]
    _pair_runs_with_spawns(history, logged)
    history.ended_turns = [group for group in history.spawns if group.agent == MAIN_AGENT]
    history.spawns = [group for group in history.spawns if group.agent != MAIN_AGENT]
    return history


def _add_runs(new: Iterable[PricedRun], runs: dict[int, PricedRun]) -> None:
    """A resumed agent is logged again, and a later export repeats an earlier one."""
    for run in new:
        known = runs.setdefault(key := hash(run.part_id or (run.session_id, run.agent_id)), run)
        if known is not run:
            fuller = max(run, known, key=lambda each: (each.requests, each.seconds, each.tokens.output))
            runs[key] = structs.replace(fuller, rating=run.rating or known.rating, label=run.label or known.label)


def _chunks(reader: LogReader, path: str, gaps: Gaps) -> list[Chunk]:
    try:
        chunks = reader.chunks(path)
    except OSError as error:
        gaps.unreadable[path] = error.strerror or "cannot be read"
        return []
    except AmbiguousNumberError as error:
        gaps.unreadable[path] = str(error)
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


def _with_retries_added(runs: list[PricedRun]) -> list[PricedRun]:
    """A workflow starts a stalled agent again under a new ID, and each attempt has a row."""
    retries = [run for run in runs if run.retry_of]
    if not retries:
        return runs
    firsts = {(run.session_id, run.agent_id): run for run in runs if not run.retry_of}
    for retry in retries:
        first = firsts.get(key := (retry.session_id, retry.retry_of))
        firsts[key] = _both(first, retry) if first else structs.replace(retry, agent_id=retry.retry_of, retry_of="")
    return list(firsts.values())


def _both(first: PricedRun, retry: PricedRun) -> PricedRun:
    changes: dict[str, object] = {"failed": retry.failed, "stopped": retry.stopped or first.stopped}
    for name in ("seconds", "requests", "incomplete_requests", "cost", "excess", "repriced"):
        amounts = [amount for run in (first, retry) if (amount := getattr(run, name)) is not None]
        changes[name] = sum(amounts) if amounts else None
    for name in ("served_model", "served_effort", "unpriced_models"):
        words = {word for run in (first, retry) for word in getattr(run, name).split(SEVERAL)}
        changes[name] = SEVERAL.join(sorted(words - {""}))
    for name in ("off_policy", "off_effort"):
        changes[name] = getattr(first, name) or getattr(retry, name)
    return structs.replace(first, tokens=summed([first.tokens, retry.tokens]), **changes)


def _leave_out(forgotten: Forgotten, history: History) -> None:
    history.runs = [run for run in history.runs if not forgotten.covers(run.session_id, run.agent_id)]
    history.spawns = [
        group.where(lambda spawn: not forgotten.covers(spawn.session_id, spawn.id)) for group in history.spawns
    ]


def _pair_runs_with_spawns(history: History, logged_spawns: set[int]) -> None:
    ran_off_policy: set[int] = set()
    unlogged = history.baseline[len(history.runs) :]
    for place, run in enumerate(history.runs):
        spawn = spawn_identities(run)
        if run.unguarded and not logged_spawns.isdisjoint(spawn):
            history.runs[place] = structs.replace(run, unguarded=False)
        if run.off_policy:
            ran_off_policy.update(spawn)
    history.baseline = history.runs + unlogged
    history.spawns = [part for group in history.spawns for part in _split(group, ran_off_policy) if part.count]


def _split(group: SpawnGroup, ran_off_policy: set[int]) -> Iterator[SpawnGroup]:
    """A spawn that we changed is not corrected if it ran off policy all the same."""
    if not (ran_off_policy and group.is_corrected and group.action == "injected"):
        yield group
        return
    corrected: list[SpawnKey] = []
    uncorrected: list[SpawnKey] = []
    for spawn in group.spawns():
        (uncorrected if identity(spawn) in ran_off_policy else corrected).append(spawn)
    yield group.holding(corrected)
    yield structs.replace(group.holding(uncorrected), is_corrected=False)
