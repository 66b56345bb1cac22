"""A trial's two arms, added up run by run, and the verdict that they allow."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from audit.analysis.intervals import Costs, Interval, cost_ratio, more_runs_needed, narrowed, rate_gap

Verdict = Literal["worse", "dearer", "cheaper", "undecided"]


class Outcome(NamedTuple):
    """How one drawn run went."""

    cost_usd: float | None  # None where a model has no price
    is_troubled: bool = False
    requests: int = 0
    seconds: float | None = None


@dataclass(slots=True)
class Arm:
    runs: int = 0
    troubled: int = 0
    requests: int = 0
    timed_runs: int = 0
    seconds: float = 0
    costs: Costs = field(default_factory=Costs)

    def add(self, outcome: Outcome) -> None:
        self.runs += 1
        self.troubled += outcome.is_troubled
        self.requests += outcome.requests
        if outcome.seconds is not None:
            self.timed_runs += 1
            self.seconds += outcome.seconds
        if outcome.cost_usd is not None:
            self.costs.add(outcome.cost_usd)

    @property
    def cost_per_run_usd(self) -> float | None:
        return self.costs.mean if self.costs.runs else None

    @property
    def requests_per_run(self) -> float | None:
        return self.requests / self.runs if self.runs else None

    @property
    def seconds_per_run(self) -> float | None:
        return self.seconds / self.timed_runs if self.timed_runs else None


@dataclass(slots=True)
class Evidence:
    control: Arm = field(default_factory=Arm)
    candidate: Arm = field(default_factory=Arm)
    cost_ratio: Interval | None = None  # below 1 where the candidate is cheaper

    def add(self, outcome: Outcome, *, is_candidate: bool) -> None:
        """In the order in which they ran."""
        (self.candidate if is_candidate else self.control).add(outcome)
        self.cost_ratio = narrowed(self.cost_ratio, cost_ratio(self.candidate.costs, self.control.costs))

    @property
    def runs(self) -> int:
        return self.control.runs + self.candidate.runs

    @property
    def trouble_gap(self) -> Interval | None:
        """Above 0 where more of the candidate's runs are troubled."""
        return rate_gap(self.candidate.troubled, self.candidate.runs, self.control.troubled, self.control.runs)

    @property
    def verdict(self) -> Verdict:
        if (gap := self.trouble_gap) and gap.low > 0:
            return "worse"
        ratio = self.cost_ratio
        if ratio is None or ratio.low <= 1 <= ratio.high:
            return "undecided"
        return "cheaper" if ratio.high < 1 else "dearer"

    @property
    def runs_needed(self) -> int | None:
        return more_runs_needed(self.candidate.costs, self.control.costs)
