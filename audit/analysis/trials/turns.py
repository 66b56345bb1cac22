"""Group a trial's spawns into the user's turns, and add up what each turn cost."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from msgspec import msgpack

from audit.history import History, PricedRun, Turn, cached_key, identity, parse_time, spawn_identities
from audit.journal import open_journal
from audit.pricing.price_list import Picodollars, PriceList
from audit.usage import Request, Subtotal, subtotals
from claude_code.names import AGENT_TOOLS

_SPAWNING_TOOLS = frozenset((*AGENT_TOOLS, "Workflow", "Skill"))
_LONGEST_SILENCE = timedelta(hours=1)  # of an agent that is still running
_STRETCHES_VERSION = 1


class TurnSegment(NamedTuple):
    """Consecutive requests of a main conversation. A segment begins at each user prompt, and after each spawn."""

    time: datetime
    is_prompted: bool
    usage: list[Subtotal]


_decode_stretches = msgpack.Decoder(list[TurnSegment]).decode


def drawn_turns(history: History) -> list[Turn]:
    """Return every turn in which a trial drew a spawn, in the order in which they began."""
    drawn = [run for run in history.runs if run.trial and run.arm]
    drawn += _never_started(history, drawn)
    if not drawn:
        return []
    by_trial: dict[tuple[str, str, str], dict[tuple[str, str], list[PricedRun]]] = defaultdict(dict)
    for run in sorted(drawn, key=lambda run: (run.timestamp, run.agent_id)):
        in_session = by_trial[run.session_id, cached_key(run.agent), run.trial]
        in_session.setdefault((run.turn_id or run.agent_id, run.arm), []).append(run)  # 0.3 drew each run by itself
    others: dict[str, list[PricedRun]] = {run.session_id: [] for run in drawn}
    for run in (*history.agent_runs, *(part for part in history.main if part.kind == "helper" or part.via)):
        if run.session_id in others:
            others[run.session_id].append(run)
    stretches = stretches_of(history, others)
    turns = [
        turn
        for (session_id, _, _), groups in by_trial.items()
        for turn in _with_costs(list(groups.values()), others[session_id], stretches[session_id], history.prices)
    ]
    return sorted(turns, key=lambda turn: (turn.first.timestamp, turn.first.agent_id))


def stretches_of(history: History, sessions: Iterable[str]) -> dict[str, list[TurnSegment]]:
    """Return each session's main conversation in stretches. There are none where only logs or exports know it."""
    found: dict[str, list[TurnSegment]] = {session_id: [] for session_id in sessions}
    parts = (part for part in (*history.main, *history.unseen) if part.kind == "main" and part.session_id in found)
    conversations = list({part.transcript: part for part in parts if part.transcript}.values())
    packed = history.archive.derived("stretches", _STRETCHES_VERSION, _pack, conversations) if conversations else []
    for part, content in zip(conversations, packed, strict=True):
        found[part.session_id] += _decode_stretches(content) if content else ()
    return found


def prompt_times(stretches: Iterable[TurnSegment]) -> list[datetime]:
    return sorted(stretch.time for stretch in stretches if stretch.is_prompted)


def _pack(main: PricedRun, requests: Sequence[Request]) -> bytes:
    prompted = {place for place, each in enumerate(requests) if any(kind == "prompt" for kind, *_ in each.additions)}
    spawned = {
        place + 1
        for place, each in enumerate(requests)
        if any(tool in _SPAWNING_TOOLS for tool, _ in each.tool_results)
    }
    stretches = []
    for start, end in pairwise(sorted({0, len(requests)} | prompted | spawned)):
        first = requests[start]
        try:
            time = parse_time((start in prompted and first.sent) or first.time)
        except ValueError:
            time = main.timestamp
        stretches.append(TurnSegment(time, start in prompted, subtotals(requests[start:end])))
    return msgpack.encode(stretches)


def _never_started(history: History, drawn: Sequence[PricedRun]) -> Iterator[PricedRun]:
    """Yield an empty run for each drawn spawn that has none."""
    started = {spawn for run in drawn for spawn in spawn_identities(run)}
    for group in history.spawns:
        if group.draw:
            facts = {**group.draw._asdict(), "label": group.label, "unfinished": True, "running": True}
            for spawn in group.spawns():
                if identity(spawn) not in started:
                    yield PricedRun(spawn.timestamp, group.project, spawn.session_id, spawn.id, group.agent, **facts)


def _with_costs(
    groups: list[list[PricedRun]], runs: list[PricedRun], stretches: list[TurnSegment], prices: PriceList
) -> Iterator[Turn]:
    """Yield the turns of one trial in one session. Each of the session's costs goes to one turn at most."""
    owners = {run.agent_id: place for place, group in enumerate(groups) for run in group}
    _add_consequences(owners, runs)
    own: list[list[Picodollars | None]] = [[] for _ in groups]
    rest: list[list[Picodollars | None]] = [[] for _ in groups]
    windows = _Windows(groups, prompt_times(stretches))
    callers = {run.parent: owners[run.agent_id] for run in reversed(runs) if run.agent_id in owners}
    for run in runs:
        if run.kind == "agent" and run.agent_id in owners:
            own[owners[run.agent_id]].append(_cost(run))
        elif (place := callers.get(run.agent_id, windows.at(run.timestamp))) is not None:
            rest[place].append(_cost(run))
    for stretch in stretches:
        if (place := windows.at(stretch.time)) is not None:
            rest[place] += map(prices.price, stretch.usage)
    for group, own_costs, other_costs in zip(groups, own, rest, strict=True):
        is_known = stretches and any(run.transcript for run in group)
        whole = _sum(own_costs + other_costs) if is_known else group[0].turn_cost
        yield Turn(group, _sum(own_costs), whole if group[0].turn_id else None, any(map(_is_running, group)))


class _Windows:
    """The time from each turn's first drawn spawn to the user's next prompt."""

    def __init__(self, groups: list[list[PricedRun]], prompts: list[datetime]) -> None:
        starts = ([run.timestamp for run in group if run.transcript] for group in groups)
        self._starts = sorted((times[0], place) for place, times in enumerate(starts) if times)
        self._prompts = prompts

    def at(self, time: datetime) -> int | None:
        """Return the place of the turn that a moment is in."""
        if not (after := bisect_right(self._starts, time, key=lambda start: start[0])):
            return None
        start, place = self._starts[after - 1]
        return place if bisect_right(self._prompts, start) == bisect_right(self._prompts, time) else None


def _add_consequences(owners: dict[str, int], runs: list[PricedRun]) -> None:
    """Give each turn the agents that its runs started, and those that redid them."""
    by_call = {run.tool_use_id: run.agent_id for run in runs if run.tool_use_id}
    caused = defaultdict(list)
    for run in runs:
        caused[run.parent].append(run.agent_id)
        if run.redone_by in by_call:
            caused[run.agent_id].append(by_call[run.redone_by])
    waiting = list(owners)
    for cause in waiting:
        for agent_id in caused[cause]:
            if agent_id not in owners:
                owners[agent_id] = owners[cause]
                waiting.append(agent_id)


def _cost(run: PricedRun) -> Picodollars | None:
    return None if run.requests and (run.cost is None or run.served_model in run.unpriced_models) else run.cost or 0


def _sum(costs: list[Picodollars | None]) -> Picodollars | None:
    return None if None in costs else sum(filter(None, costs))


def _is_running(run: PricedRun) -> bool:
    """Return whether an agent with no recorded end is still running, as opposed to killed with its session."""
    if not run.running or datetime.now(UTC) - run.timestamp - timedelta(seconds=run.seconds) > _LONGEST_SILENCE:
        return False
    journal = open_journal(run.session_id)
    pids = [int(pid) for kind in ("client", "drew") if str(pid := journal.last(kind).get("pid", "")).isdecimal()]
    return not pids or any(map(_may_be_alive, pids))


def _may_be_alive(pid: int) -> bool:
    if os.name == "nt":  # where signal 0 would interrupt the process
        return True
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
