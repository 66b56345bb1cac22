"""What moving runs to another model or effort really saved, against runs of the same agent that were not moved."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

from audit.analysis.intervals import Costs, Interval, cost_ratio, more_runs_needed, narrowed, runs_to_show, total
from audit.analysis.trials.outcomes import Outcomes
from audit.analysis.trials.results import Choice, alias_of, served_choice
from audit.history import PricedRun, cached_key
from claude_code.names import MODELS, bare_model

Basis = Literal["trial", "history"]
Finding = Literal["saved", "cost more", "too early"]


class Change(NamedTuple):
    """What the guard did to some of an agent's runs."""

    agent: str  # its key
    trial: str = ""  # the ID of the trial whose candidate they were. Else they went from `before` to `after`
    before: Choice = Choice()  # with an effort only where the guard changed that
    after: Choice = Choice()
    version: str = ""  # the ID of the model in `before`, where the guard knew it


class Paid(NamedTuple):
    """One run's cost. They sort in the order in which a trial takes its runs."""

    time: datetime
    is_moved: bool
    agent_id: str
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
    is_whole_trial: bool  # then its interval is the trial's own, narrowed by each earlier look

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

    @property
    def runs_of_a_trial(self) -> int:
        """How many a new trial would take to show the difference seen so far."""
        return runs_to_show(self.ratio.estimate, max(self.costs.spread, self.baseline.costs.spread))

    def looks(self) -> list[Look]:
        """The interval after each run. The last is today's."""
        before, after, looks = Costs(), Costs(), []
        ratio = None
        for paid in sorted(self.baseline.runs + self.moved):
            (after if paid.is_moved else before).add(paid.usd)
            if ratio := narrowed(ratio if self.is_whole_trial else None, cost_ratio(after, before)):
                looks.append(Look(paid.time, after.runs + before.runs, ratio))
        return looks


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
        moved = self._paid(runs, baseline.basis, are_moved=True)
        costs = Costs.of(paid.usd for paid in moved)
        ratio = cost_ratio(costs, baseline.costs)
        if ratio is None:
            return None
        is_whole_trial = baseline.basis == "trial" and len(runs) == self._candidates[change]
        comparison = Comparison(runs[-1].agent, change, baseline, moved, costs, ratio, is_whole_trial)
        if is_whole_trial:
            comparison.ratio = comparison.looks()[-1].ratio
        return comparison

    def _baseline(self, change: Change) -> Baseline:
        basis, runs = self._unmoved(change)
        paid = self._paid(runs, basis, are_moved=False)
        return Baseline(basis, paid, Costs.of(each.usd for each in paid))

    def _unmoved(self, change: Change) -> tuple[Basis, list[PricedRun]]:
        """A trial's control that a rule moved is not what the runs would have had, so it is the last resort."""
        of_agent = self._runs_by_agent[change.agent]
        if not change.trial:
            return "history", _left_alone(change, of_agent)
        control = [run for run in of_agent if run.arm == "control" and run.trial == change.trial]
        changes = Counter(_change_of(run) for run in control if was_moved(run))
        past = _left_alone(changes.most_common(1)[0][0], of_agent) if changes else []
        return ("history", past) if past else ("trial", control)

    def _paid(self, runs: list[PricedRun], basis: Basis, *, are_moved: bool) -> list[Paid]:
        """A trial counts all that a run set off. In a history, that would count the change to a nested agent twice."""
        costs = (self._outcomes.of(run).cost_usd if basis == "trial" else run.cost_usd for run in runs)
        priced = zip(runs, costs, strict=True)
        return [Paid(run.timestamp, are_moved, run.agent_id, cost) for run, cost in priced if cost is not None]

    @cached_property
    def _candidates(self) -> Counter[Change]:
        return Counter(_change_of(run) for run in self._runs if run.arm == "candidate")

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
    """A rule can name the very model that the run would have had."""
    if run.unaided_effort or run.arm == "candidate":
        return True
    return bool(run.unaided_model) and not _ran_on(run, alias_of(run.unaided_model, run.aliases), _version(run))


def _change_of(run: PricedRun) -> Change:
    if run.arm == "candidate":
        return Change(cached_key(run.agent), run.trial)
    before = Choice(alias_of(run.unaided_model or run.served_model, run.aliases), run.unaided_effort)
    return Change(cached_key(run.agent), "", before, served_choice(run), _version(run))


def _version(run: PricedRun) -> str:
    return "" if run.unaided_model in MODELS else bare_model(run.unaided_model)


def _ran_on(run: PricedRun, alias: str, version: str) -> bool:
    """A served model's ID may add a date or a cloud's prefix to the one that was asked for."""
    return alias_of(run.served_model, run.aliases) == alias and version in bare_model(run.served_model)


def _left_alone(change: Change, runs: list[PricedRun]) -> list[PricedRun]:
    """On one version of the model, the latest to run if it is not known, since each has its own prices and habits."""
    model, effort = change.before
    alike = [
        run
        for run in runs
        if _ran_on(run, model, change.version) and effort in ("", run.served_effort) and not was_moved(run)
    ]
    latest = max(alike, key=lambda run: run.timestamp, default=None)
    return [run for run in alike if latest and run.served_model == latest.served_model]


def _finding(saved_usd: Interval) -> Finding:
    if saved_usd.low > 0:
        return "saved"
    return "cost more" if saved_usd.high < 0 else "too early"
