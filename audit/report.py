"""The one aggregation behind `audit report` and `audit scan`."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from audit.records import SEVERAL, UNKNOWN, Gaps, Records, Run, Selection, Spawn, cached_key
from audit.tally import Figures, Tally
from claude_code.agents import BUILT_IN

if TYPE_CHECKING:
    from collections.abc import Iterable

SCHEMA = 1
DIMENSIONS = ("agent", "day", "model", "session", "project", "label")
NO_RUN = "(no run)"
NO_LABEL = "(none)"


_FIELDS = {"agent": "agent", "session": "session_id", "project": "project", "label": "label"}


@dataclass
class Report:
    by: str
    knows_the_guard: bool
    total: Figures
    rows: dict[str, list[Figures]]  # by dimension; days in order, and the others worst first
    cost_by_agent_and_model: dict[str, dict[str, float]]
    unpriced_models: list[str]
    gaps: Gaps

    @property
    def is_empty(self) -> bool:
        return not (self.total["spawns"] or self.total["runs"])

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "skipped_lines": self.gaps.skipped_lines,
            "unreadable_files": list(self.gaps.unreadable),
            "unpriced_models": self.unpriced_models,
            "total": self.total,
            "agents": self.rows["agent"],
            **({} if self.by == "agent" else {"by": self.by, "groups": self.rows[self.by]}),
        }


def build_report(records: Records, selection: Selection, by: str = "agent", also: Iterable[str] = ()) -> Report:
    """Each dimension costs a pass over every batch, so only those asked for are kept."""
    aggregation = _Aggregation({"agent", by, *also})
    for batch in selection.spawns(records):
        aggregation.add_spawns(batch)
    for run in selection.runs(records):
        aggregation.add_run(run)
    return aggregation.finish(by, records)


def gate_failures(report: Report, max_drift: float | None, max_off_policy: float | None) -> list[str]:
    """Limits are percentages. A gate with nothing to measure fails: a guard that never ran is no pass."""
    failures = []
    if report.gaps.unreadable and (max_drift, max_off_policy) != (None, None):
        failures.append(f"A gate cannot pass without {', '.join(report.gaps.unreadable)}. Mend it or leave it out.")
    for flag, limit, name, subject in (
        ("--max-drift", max_drift, "uncorrected_rate", "spawn of a mapped agent"),
        ("--max-off-policy", max_off_policy, "off_policy_rate", "run"),
    ):
        rate = report.total[name]
        if limit is not None and rate is None:
            failures.append(f"{flag} found no {subject} to measure. Check the paths and filters.")
        elif limit is not None and round(100 * rate, 9) > limit:
            failures.append(f"{name} is {rate:.2%}, above {flag} {limit:g}%.")
    return failures


class _Aggregation:
    def __init__(self, dimensions: set[str]) -> None:
        self._spawns: dict[str, Counter[tuple[str, str, str]]] = {dimension: Counter() for dimension in dimensions}
        self._tallies: dict[str, dict[str, Tally]] = {dimension: defaultdict(Tally) for dimension in dimensions}
        self._total = Tally()
        self._awaiting_run: dict[int, tuple[str, str]] = {}  # by model, a spawn goes where its run does
        self._outcomes: dict[tuple[str, str], tuple[str, str]] = {}
        self._names = {cached_key(agent.name): agent.name for agent in BUILT_IN}
        self._costs: dict[str, dict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
        self._unpriced: set[str] = set()

    def add_spawns(self, batch: list[Spawn]) -> None:
        for dimension, counter in self._spawns.items():
            if dimension == "model":
                identities = map(hash, map(attrgetter("session_id", "spawn_id"), batch))
                outcomes = [self._outcomes.setdefault(o, o) for o in map(attrgetter("verdict", "action"), batch)]
                self._awaiting_run.update(zip(identities, outcomes, strict=True))
            elif dimension == "day":
                counter.update((_local_day(spawn), spawn.verdict, spawn.action) for spawn in batch)
            else:
                counter.update(map(attrgetter(_FIELDS[dimension], "verdict", "action"), batch))

    def add_run(self, run: Run) -> None:
        agent, model = cached_key(run.agent), run.served_model or UNKNOWN
        self._names.setdefault(agent, run.agent)  # the client's own spelling, where a call has the model's
        self._total.add_run(run)
        for dimension, tallies in self._tallies.items():
            tallies[agent if dimension == "agent" else _group_of(run, dimension)].add_run(run)
        for spawn_id in (run.tool_use_id, run.agent_id):
            if outcome := self._awaiting_run.pop(hash((run.session_id, spawn_id)), None):
                self._spawns["model"][model, *outcome] += 1
        if run.cost_usd is not None:
            self._costs[agent][model] += run.cost_usd
        if run.unpriced_models:
            self._unpriced.update(run.unpriced_models.split(SEVERAL))

    def finish(self, by: str, records: Records) -> Report:
        for outcome, count in Counter(self._awaiting_run.values()).items():
            self._spawns["model"][NO_RUN, *outcome] += count
        for dimension, counter in self._spawns.items():
            for (value, verdict, action), count in counter.most_common():
                group = cached_key(value) if dimension == "agent" else value
                if dimension == "agent":
                    self._names.setdefault(group, value)
                    self._total.add_spawns(verdict, action, count)
                self._tallies[dimension][group].add_spawns(verdict, action, count)
        knows = records.knows_the_guard
        return Report(
            by=by,
            knows_the_guard=knows,
            total=self._total.figures(knows_the_guard=knows),
            rows={dimension: self._rows(dimension, knows) for dimension in self._tallies},
            cost_by_agent_and_model={
                self._names[agent]: {model: float(cost) for model, cost in costs.items()}
                for agent, costs in self._costs.items()
            },
            unpriced_models=sorted(self._unpriced),
            gaps=records.gaps,
        )

    def _rows(self, dimension: str, knows_the_guard: bool) -> list[Figures]:
        groups = sorted(self._tallies[dimension].items())
        if dimension != "day":
            groups.sort(key=lambda group: group[1].badness(), reverse=True)
        names = self._names if dimension == "agent" else {}
        blank = NO_LABEL if dimension == "label" else UNKNOWN
        return [
            {dimension: names.get(group, group) or blank, **tally.figures(knows_the_guard=knows_the_guard)}
            for group, tally in groups
        ]


def _local_day(record: Spawn | Run) -> str:
    return record.timestamp.astimezone().date().isoformat()


def _group_of(run: Run, dimension: str) -> str:
    if dimension == "day":
        return _local_day(run)
    return run.served_model or UNKNOWN if dimension == "model" else str(getattr(run, _FIELDS[dimension]))
