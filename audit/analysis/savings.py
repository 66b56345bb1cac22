"""What moving runs to another model or effort really saved, against runs of the same agent that were not moved."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from statistics import mode
from typing import Literal, NamedTuple

from audit.analysis.intervals import Costs, Interval, cost_ratio, more_runs_needed, total
from audit.analysis.trials.outcomes import Outcomes
from audit.analysis.trials.results import Choice, served_choice
from audit.history import PricedRun, cached_key

Basis = Literal["trial", "history"]
Finding = Literal["saved", "cost more", "too early"]

_MOST_LOOKS = 60


class Change(NamedTuple):
    """What the guard did to some of an agent's runs."""

    agent: str  # its key
    trial: str = ""  # the ID of the trial whose candidate they were. Else they went from `before` to `after`
    before: Choice = Choice()  # with an effort only where the guard changed that
    after: Choice = Choice()


class Paid(NamedTuple):
    time: datetime
    usd: float


class Look(NamedTuple):
    """What the interval would have been at an earlier time."""

    time: datetime
    runs: int
    ratio: Interval


class Baseline(NamedTuple):
    basis: Basis
    runs: list[Paid]
    costs: Costs


@dataclass
class Comparison:
    """The runs of one change, against their baseline."""

    agent: str
    change: Change
    baseline: Baseline
    moved: list[Paid]
    costs: Costs
    ratio: Interval  # of the cost of a moved run to that of one of the baseline

    @property
    def saved_usd(self) -> Interval:
        estimate, low, high = (self.costs.total * (1 / ratio - 1) for ratio in self.ratio)
        return Interval(estimate, high, low)

    @property
    def finding(self) -> Finding:
        return _finding(self.saved_usd)

    @property
    def runs_needed(self) -> int | None:
        """None where the baseline is too small for any number to do, and 0 where the costs are known to be close."""
        return more_runs_needed(self.costs, self.baseline.costs, is_before_over=self.baseline.basis == "history")

    def looks(self) -> Iterator[Look]:
        """The interval as runs came in: a few dozen looks, the last of which is today's."""
        before, after = Costs(), Costs()
        arrivals = [(paid, before) for paid in self.baseline.runs] + [(paid, after) for paid in self.moved]
        arrivals.sort(key=lambda arrival: arrival[0].time)
        stride = math.ceil(len(self.moved) / _MOST_LOOKS)
        for number, (paid, side) in enumerate(arrivals, 1):
            side.add(paid.usd)
            is_due = number == len(arrivals) or (side is after and after.runs % stride == 0)
            if is_due and (ratio := cost_ratio(after, before)):
                yield Look(paid.time, after.runs + before.runs, ratio)


@dataclass
class Saving:
    """Of some runs. Its figures are None where no moved run has anything to be compared with."""

    moved_runs: int
    comparisons: list[Comparison]  # the most spent first

    @property
    def compared_runs(self) -> int:
        return sum(comparison.costs.runs for comparison in self.comparisons)

    @cached_property
    def usd(self) -> Interval | None:
        by_agent: dict[str, list[Interval]] = defaultdict(list)
        for comparison in self.comparisons:
            by_agent[comparison.change.agent].append(comparison.saved_usd)
        # One agent's changes can share a baseline, so their errors add up in full.
        parts = [Interval(*map(sum, zip(*intervals, strict=True))) for intervals in by_agent.values()]
        return total(parts) if parts else None

    @property
    def basis(self) -> Basis | None:
        if not self.comparisons:
            return None
        return "trial" if all(each.baseline.basis == "trial" for each in self.comparisons) else "history"

    @property
    def finding(self) -> Finding:
        return _finding(self.usd) if self.usd else "too early"


class Savings:
    """Measures any of a history's runs. Give it the whole history, since a baseline may lie outside a filter."""

    def __init__(self, runs: Sequence[PricedRun]) -> None:
        self._runs = runs
        self._baselines: dict[Change, Baseline] = {}

    def of(self, runs: Iterable[PricedRun]) -> Saving:
        by_change: dict[Change, list[PricedRun]] = defaultdict(list)
        for run in filter(was_moved, runs):
            by_change[_change_of(run)].append(run)
        comparisons = [found for change, moved in by_change.items() if (found := self._compare(change, moved))]
        comparisons.sort(key=lambda comparison: comparison.costs.total, reverse=True)
        return Saving(sum(map(len, by_change.values())), comparisons)

    def _compare(self, change: Change, runs: list[PricedRun]) -> Comparison | None:
        if change not in self._baselines:
            self._baselines[change] = self._baseline(change)
        baseline = self._baselines[change]
        moved = self._paid(runs, baseline.basis)
        costs = Costs.of(paid.usd for paid in moved)
        ratio = cost_ratio(costs, baseline.costs)
        return Comparison(runs[-1].agent, change, baseline, moved, costs, ratio) if ratio else None

    def _baseline(self, change: Change) -> Baseline:
        basis, runs = self._unmoved(change)
        paid = self._paid(runs, basis)
        return Baseline(basis, paid, Costs.of(each.usd for each in paid))

    def _unmoved(self, change: Change) -> tuple[Basis, list[PricedRun]]:
        """A trial's control that a rule moved is not what the runs would have had, so it is the last resort."""
        of_agent = self._runs_by_agent[change.agent]
        if not change.trial:
            return "history", _left_on(change.before, of_agent)
        control = [run for run in of_agent if run.arm == "control" and run.trial == change.trial]
        unaided = [_unaided_choice(run) for run in control if was_moved(run)]
        past = _left_on(mode(unaided), of_agent) if unaided else []
        return ("history", past) if past else ("trial", control)

    def _paid(self, runs: list[PricedRun], basis: Basis) -> list[Paid]:
        """A trial counts all that a run set off. In a history, that would count the change to a nested agent twice."""
        costs = (self._outcomes.of(run).cost_usd if basis == "trial" else run.cost_usd for run in runs)
        return [Paid(run.timestamp, cost) for run, cost in zip(runs, costs, strict=True) if cost is not None]

    @cached_property
    def _runs_by_agent(self) -> dict[str, list[PricedRun]]:
        found = defaultdict(list)
        for run in self._runs:
            found[cached_key(run.agent)].append(run)
        return found

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._runs)


def was_moved(run: PricedRun) -> bool:
    return bool(run.unaided_model or run.unaided_effort) or run.arm == "candidate"


def _change_of(run: PricedRun) -> Change:
    if run.arm == "candidate":
        return Change(cached_key(run.agent), run.trial)
    return Change(cached_key(run.agent), "", _unaided_choice(run), served_choice(run))


def _unaided_choice(run: PricedRun) -> Choice:
    return Choice(run.unaided_model or served_choice(run).model, run.unaided_effort)


def _left_on(choice: Choice, runs: list[PricedRun]) -> list[PricedRun]:
    """Only on the version of the model that ran last, since an older one had other prices and habits."""
    alike = [
        run
        for run in runs
        if not was_moved(run) and served_choice(run).model == choice.model and choice.effort in ("", run.served_effort)
    ]
    latest = max(alike, key=lambda run: run.timestamp, default=None)
    return [run for run in alike if latest and run.served_model == latest.served_model]


def _finding(saved_usd: Interval) -> Finding:
    if saved_usd.low > 0:
        return "saved"
    return "cost more" if saved_usd.high < 0 else "too early"
