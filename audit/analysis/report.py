"""Aggregate a history, in the same way for `audit report` and `audit scan`."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from functools import cache
from heapq import nlargest
from itertools import chain
from typing import Any, Literal, get_args

from msgspec import Struct

from audit.analysis.figures import Figures, Tally
from audit.analysis.savings import Saving, saving_of
from audit.history import (
    UNKNOWN,
    Gaps,
    History,
    PricedRun,
    SpawnGroup,
    SpawnKey,
    cached_key,
    identity,
    spawn_identities,
)
from audit.pricing.price_list import Picodollars
from claude_code.agents import BUILT_IN

Dimension = Literal["agent", "day", "week", "model", "session", "project", "label", "branch", "repo", "month", "block"]

SCHEMA = 1
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
NO_RUN = "(no run)"
NO_LABEL = "(none)"
BY_TIME: tuple[Dimension, ...] = ("block", "day", "week", "month")

_BLOCK_SECONDS = 5 * 3600
_QUARTER_HOUR = 900  # every time zone's day starts on one


class Spend(Struct):
    """What some runs cost, and the tokens of every kind that they used."""

    first_run: PricedRun
    main: Picodollars = 0
    agents: Picodollars = 0
    tokens: int = 0

    @classmethod
    def total_of(cls, spends: Iterable[Spend]) -> Spend:
        firsts, main, agents, tokens = zip(*((s.first_run, s.main, s.agents, s.tokens) for s in spends), strict=True)
        return cls(min(firsts, key=lambda run: run.timestamp), sum(main), sum(agents), sum(tokens))

    @property
    def cost(self) -> Picodollars:
        return self.main + self.agents

    def add(self, run: PricedRun) -> None:
        if run.timestamp < self.first_run.timestamp:
            self.first_run = run
        if run.kind == "agent":
            self.agents += run.cost or 0
        else:
            self.main += run.cost or 0
        self.tokens += sum(run.tokens)


class CostReport(Struct):
    by: Dimension
    total: Figures
    rows: dict[Dimension, dict[str, Figures]]  # periods are in order, and the others worst first
    history: History
    savings: Saving  # of all its runs

    @property
    def knows_the_guard(self) -> bool:
        return self.history.knows_the_guard

    @property
    def gaps(self) -> Gaps:
        return self.history.gaps

    @property
    def is_empty(self) -> bool:
        return not (self.total["spawns"] or self.total["runs"] or self.history.main or self.history.ended_turns)

    def most_expensive_runs(self, most: int) -> list[PricedRun]:
        return nlargest(most, (run for run in self.history.runs if run.cost), key=lambda run: run.cost or 0)

    @property
    def cost_by_agent_and_model(self) -> dict[str, dict[str, float]]:
        names = {cached_key(name): name for name in self.rows["agent"]}
        costs: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for run in self.history.runs:
            if (cost := run.cost_usd) is not None:
                costs[names[cached_key(run.agent)]][run.served_model] += cost
        return costs

    def spend_by(self, dimension: Dimension) -> dict[str, Spend]:
        """Return the cost and tokens of each row, including the main conversation."""
        row_of = _blocks(self.history) if dimension == "block" else _ROW_OF_RUN[dimension]
        spends: dict[str, Spend] = {}
        for run in chain(self.history.runs, self.history.main):
            name = row_of(run) or _blank(dimension)
            if name not in spends:
                spends[name] = Spend(first_run=run)
            spends[name].add(run)
        return spends

    def bill_by(self, dimension: Dimension) -> Counter[str]:
        """Return each row's cost, including the main conversation."""
        return Counter({name: spend.cost for name, spend in self.spend_by(dimension).items()})

    def named_rows(self, dimension: Dimension) -> list[dict[str, Any]]:
        return [{dimension: name, **figures} for name, figures in self.rows[dimension].items()]

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "skipped_lines": self.gaps.skipped_lines,
            "unreadable_files": list(self.gaps.unreadable),
            "unpriced_models": self.history.unpriced_models,
            "total": self.total,
            "agents": self.named_rows("agent"),
            **({} if self.by == "agent" else {"by": self.by, "groups": self.named_rows(self.by)}),
        }


def build_report(history: History, by: Dimension = "agent", also: Iterable[Dimension] = ()) -> CostReport:
    """Return the report. Each dimension takes a pass over the history, so only those asked for get rows."""
    dimensions: set[Dimension] = {"agent", by, *also}
    tallies = {dimension: _tallies(history, dimension) for dimension in dimensions}
    total = Tally.total_of(tallies["agent"].values())
    for part in history.main:
        total.add_main(part)
    total.turns_ended = sum(group.count for group in history.ended_turns)
    rows = {dimension: _rows(history, dimension, tallies[dimension]) for dimension in dimensions}
    saving = saving_of(history.turns)
    return CostReport(by, total.figures(saving, knows_the_guard=history.knows_the_guard), rows, history, saving)


def _rows(history: History, dimension: Dimension, tallies: Mapping[str, Tally]) -> dict[str, Figures]:
    rows = {
        name: tally.figures(saving_of(tally.turns), knows_the_guard=history.knows_the_guard)
        for name, tally in sorted(tallies.items())
    }
    if dimension in BY_TIME:
        return rows

    def badness(name: str) -> tuple[float, ...]:
        row = rows[name]
        excess, cost = row["excess_usd"] or 0, (row["cost_usd"] or 0) + (row["main_cost_usd"] or 0)
        return max(excess, 0), row["off_policy"], tallies[name].uncorrected, cost, row["spawns"]

    names = _agent_names(history) if dimension == "agent" else {}
    return {names.get(name, name) or _blank(dimension): rows[name] for name in sorted(rows, key=badness, reverse=True)}


def _blank(dimension: Dimension) -> str:
    return NO_LABEL if dimension == "label" else UNKNOWN


def _tallies(history: History, dimension: Dimension) -> Mapping[str, Tally]:
    """Return each row's sums. The main conversation is not an agent, so that grouping leaves it out."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    groups = history.spawns if dimension == "agent" else history.spawns + history.ended_turns
    row_of_moment = _blocks(history) if dimension == "block" else _ROW_OF_MOMENT.get(dimension)
    if row_of_group := _ROW_OF_GROUP.get(dimension):  # all the spawns of a group share these
        for group in groups:
            tallies[row_of_group(group)].add_spawns(group, group.count)
    else:
        row_of_spawn = row_of_moment or _row_of_its_run(history, dimension)
        for group in groups:
            for name, count in Counter(map(row_of_spawn, group.spawns())).items():
                tallies[name].add_spawns(group, count)
    row_of_run = row_of_moment or _ROW_OF_RUN[dimension]
    for run in history.runs:
        tallies[row_of_run(run)].add_run(run)
    for turn in history.turns if dimension != "model" else ():  # a model's row would have one arm alone
        if (name := row_of_run(turn.first)) in tallies:
            tallies[name].turns.append(turn)
    for part in history.main if dimension != "agent" else ():
        tallies[row_of_run(part)].add_main(part)
    return tallies


def _agent_names(history: History) -> dict[str, str]:
    """Return each agent's name by its key, preferring the client's spelling to the model's."""
    called: Counter[str] = Counter()
    for group in history.spawns:
        called[group.agent] += group.count
    built_in = (agent.name for agent in BUILT_IN)
    ran = dict.fromkeys(run.agent for run in history.runs)
    names: dict[str, str] = {}
    for name in (*built_in, *ran, *sorted(called, key=lambda name: (-called[name], name))):
        names.setdefault(cached_key(name), name)
    return names


def _row_of_its_run(history: History, dimension: Dimension) -> Callable[[SpawnKey], str]:
    """Return a function that names a spawn's row. One that never ran has only its session's repository."""
    row_of_run = _ROW_OF_RUN[dimension]
    by_spawn = {spawn: row_of_run(run) for run in history.runs for spawn in spawn_identities(run)}
    in_sessions = (*history.runs, *history.main) if dimension == "repo" else ()
    by_session = {run.session_id: row_of_run(run) for run in in_sessions}
    return lambda spawn: by_spawn.get(identity(spawn), by_session.get(spawn.session_id, NO_RUN))


def _blocks(history: History) -> Callable[[SpawnKey | PricedRun], str]:
    """Return what names a record's five-hour block. One starts on the UTC hour of the first activity after the last."""
    spawns = [spawn for group in history.spawns + history.ended_turns for spawn in group.spawns()]
    starts: list[float] = []
    records = chain[SpawnKey | PricedRun](history.runs, history.main, spawns)
    for hour in sorted({record.timestamp.timestamp() // 3600 * 3600 for record in records}):
        if not starts or hour >= starts[-1] + _BLOCK_SECONDS:
            starts.append(hour)
    names = [time.strftime("%Y-%m-%d %H:%M", time.localtime(start)) for start in starts]
    return lambda record: names[max(bisect_right(starts, record.timestamp.timestamp()) - 1, 0)]


def day_of(record: SpawnKey | PricedRun) -> str:
    return _local_day(record.timestamp.timestamp() // _QUARTER_HOUR)


def _week(record: SpawnKey | PricedRun) -> str:
    return _monday(day_of(record))


@cache
def _local_day(quarter_hour: float) -> str:
    return date.fromtimestamp(quarter_hour * _QUARTER_HOUR).isoformat()  # noqa: DTZ012


@cache
def _monday(day: str) -> str:
    parsed = date.fromisoformat(day)
    return (parsed - timedelta(days=parsed.weekday())).isoformat()


_ROW_OF_GROUP: dict[Dimension, Callable[[SpawnGroup | PricedRun], str]] = {
    "agent": lambda record: cached_key(record.agent),
    "label": lambda record: record.label,
    "project": lambda record: record.project,
}
_ROW_OF_MOMENT: dict[Dimension, Callable[[SpawnKey | PricedRun], str]] = {
    "day": day_of,
    "week": _week,
    "month": lambda record: day_of(record)[:7],
    "session": lambda record: record.session_id,
}
_ROW_OF_RUN: dict[Dimension, Callable[[PricedRun], str]] = {
    **_ROW_OF_GROUP,
    **_ROW_OF_MOMENT,
    "model": lambda run: run.served_model,
    "branch": lambda run: run.branch,
    "repo": lambda run: run.repository,
}
