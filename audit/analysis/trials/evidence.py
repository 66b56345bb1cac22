"""Add up a trial's two arms turn by turn, and find the verdict that they support."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct, field

from audit.analysis.intervals import FEWEST_EFFECTIVE, CostSample, Interval, cost_ratio, narrowed, rate_gap
from audit.history import Turn
from audit.pricing.price_list import usd_if_known

TrialVerdict = Literal["worse", "dearer", "cheaper", "undecided"]

FEWEST_RATED = 20  # turns in each arm, before anything is said of quality


class TurnResult(NamedTuple):
    """The result of one turn. A cost is None if a model has no price or a transcript is missing."""

    is_candidate: bool
    own_usd: float | None
    whole_usd: float | None
    is_troubled: bool = False
    rating: str = ""


def outcome_of(turn: Turn) -> TurnResult:
    ratings = {run.rating for run in turn.runs}
    rating = "bad" if "bad" in ratings else "good" if "good" in ratings else ""
    has_failed = any(
        run.failed or run.unfinished or run.stopped or run.interrupted or run.redone_by for run in turn.runs
    )
    costs = usd_if_known(turn.own_cost), usd_if_known(turn.whole_cost)
    return TurnResult(turn.first.arm == "candidate", *costs, has_failed or rating == "bad", rating)


class ArmTotals(Struct):
    turns: int = 0
    troubled: int = 0
    rated: int = 0
    rated_bad: int = 0
    own: CostSample = field(default_factory=CostSample)
    whole: CostSample = field(default_factory=CostSample)

    def add(self, outcome: TurnResult) -> None:
        self.turns += 1
        self.troubled += outcome.is_troubled
        self.rated += bool(outcome.rating)
        self.rated_bad += outcome.rating == "bad"
        if outcome.own_usd is not None:
            self.own.add(outcome.own_usd)
        if outcome.whole_usd is not None:
            self.whole.add(outcome.whole_usd)


class Evidence(Struct):
    """The comparison of a trial's two arms.

    A ratio is below 1 if the candidate is cheaper, and a gap is above 0 if it does worse.
    """

    control: ArmTotals = field(default_factory=ArmTotals)
    candidate: ArmTotals = field(default_factory=ArmTotals)
    own_ratio: Interval | None = None
    whole_ratio: Interval | None = None

    @classmethod
    def of(cls, turns: Iterable[Turn]) -> Evidence:
        evidence = cls()
        for turn in turns:
            evidence.add(outcome_of(turn))
        return evidence

    def add(self, outcome: TurnResult) -> None:
        """Add the next turn, in the order in which they began."""
        candidate, control = self.candidate, self.control
        (candidate if outcome.is_candidate else control).add(outcome)
        own, whole = candidate.own.total + control.own.total, candidate.whole.total + control.whole.total
        agents_share = own / whole if own < whole else 1
        self.own_ratio = narrowed(self.own_ratio, cost_ratio(candidate.own, control.own))
        self.whole_ratio = narrowed(self.whole_ratio, cost_ratio(candidate.whole, control.whole, agents_share))

    @property
    def turns(self) -> int:
        return self.control.turns + self.candidate.turns

    @property
    def trouble_gap(self) -> Interval | None:
        return rate_gap(self.candidate.troubled, self.candidate.turns, self.control.troubled, self.control.turns)

    @property
    def quality_gap(self) -> Interval | None:
        """Return the gap in bad ratings among the rated turns, or None until there are enough."""
        if min(self.candidate.rated, self.control.rated) < FEWEST_RATED:
            return None
        return rate_gap(self.candidate.rated_bad, self.candidate.rated, self.control.rated_bad, self.control.rated)

    @property
    def is_concentrated(self) -> bool:
        """Return whether a few turns carry an arm's cost, although it has had plenty."""
        return any(
            costs.count >= FEWEST_EFFECTIVE and 0 < costs.effective_count < costs.count / 4
            for costs in (self.control.own, self.candidate.own)
        )

    @property
    def verdict(self) -> TrialVerdict:
        if self.candidate.troubled and any(gap and gap.low > 0 for gap in (self.trouble_gap, self.quality_gap)):
            return "worse"
        own, whole = self.own_ratio, self.whole_ratio
        if own is None or whole is None:
            return "undecided"
        if whole.low > 1 or (own.low > 1 and whole.estimate >= 1):
            return "dearer"
        return "cheaper" if own.high < 1 and whole.estimate <= 1 else "undecided"
