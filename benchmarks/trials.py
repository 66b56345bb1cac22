"""Measure how often a trial's verdict is wrong, and how many turns it takes, when it is checked after every turn.

RUNS.csv has a row for each real run, with the columns harness, benchmark, model, task, cost_usd and resolved (1 or 0).
"""

import argparse
import csv
import math
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from audit.analysis.trials.evidence import Evidence, TurnResult
from benchmarks.measure import Result
from claude_code.names import family, is_above

MOST_TURNS = 500

Draw = Callable[[random.Random], tuple[float, bool]]  # the agent's cost in one turn, and whether it had trouble

_PARENT_SPREAD = 0.8


class Case(NamedTuple):
    name: str
    control: Draw
    candidate: Draw
    ratio: float  # the true one
    is_worse: bool = False


class Course(NamedTuple):
    """What one trial showed at any of its checks. It continues past a verdict, so that every error is counted."""

    was_wrong: bool
    lost_the_truth: bool
    turns_to_decide: float


def simulate(case: Case, rng: random.Random, turns: int = MOST_TURNS) -> Course:
    """Run one trial. In each turn the parent adds a cost of its own, which is about the control agent's."""
    right = {"cheaper": case.ratio < 1, "dearer": case.ratio > 1, "worse": case.is_worse, "undecided": True}
    evidence, was_wrong, lost_the_truth, turns_to_decide = Evidence(), False, False, math.inf
    for turn in range(1, turns + 1):
        is_candidate = rng.random() < 0.5
        cost, is_troubled = (case.candidate if is_candidate else case.control)(rng)
        evidence.add(TurnResult(is_candidate, cost, cost + _mean_one(rng, _PARENT_SPREAD), is_troubled))
        if ratio := evidence.own_ratio:
            lost_the_truth |= not ratio.low <= case.ratio <= ratio.high
        if (verdict := evidence.verdict) != "undecided":
            was_wrong |= not right[verdict]
            turns_to_decide = min(turns_to_decide, turn)
    return Course(was_wrong, lost_the_truth, turns_to_decide)


def generated(spread: float, mean: float = 1, agents: int = 1, killed: float = 0) -> Draw:
    """Return costs with a log spread. A turn's agents share a task, and a killed one has cost 12 times as much."""

    def draw(rng: random.Random) -> tuple[float, bool]:
        is_killed = rng.random() < killed
        each = rng.gammavariate(4 * agents, 1 / (4 * agents)) if agents > 1 else 1  # the mean of that many agents
        return mean * _mean_one(rng, spread) * each * (12 if is_killed else 1), is_killed

    return draw


def generated_cases() -> Iterator[Case]:
    for ratio in (1, 0.5):
        for spread in (0.5, 1.0, 1.4, 1.7):
            yield Case(f"log spread {spread}", generated(spread), generated(spread, ratio), ratio)
        for agents in (5, 40):
            yield Case(f"{agents} agents on a task", generated(0.8, 1, agents), generated(0.8, ratio, agents), ratio)
    yield Case("log spread 1.0 against 1.7", generated(1.0), generated(1.7), 1)
    yield Case("a tenth killed in both arms", generated(0.5, killed=0.1), generated(0.5, killed=0.1), 1)
    for share in (1 / 3, 0.1):
        candidate = generated(0.5, 0.48, killed=share)
        yield Case(f"{share:.0%} of the candidate killed", generated(0.5), candidate, 0.48 * (1 + 11 * share), True)


def real_cases(path: Path) -> Iterator[Case]:
    """Yield each model against itself, with an unresolved task as trouble, and against each of a cheaper family."""
    sources: dict[tuple[str, str], list[tuple[float, bool]]] = defaultdict(list)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            source = f"{row['harness']} {row['benchmark']}", row["model"].removeprefix("claude-")
            sources[source].append((float(row["cost_usd"]), row["resolved"] == "0"))
    means = {source: fmean(cost for cost, _ in runs) for source, runs in sources.items()}
    for control, candidate in product(sources, repeat=2):
        is_cheaper_family = is_above(family(f"claude-{control[1]}"), family(f"claude-{candidate[1]}"))
        if control == candidate or (control[0] == candidate[0] and is_cheaper_family):
            usual, tried = (
                _resampled([(cost / means[control], failed and control == candidate) for cost, failed in sources[arm]])
                for arm in (control, candidate)
            )
            yield Case(f"{' '.join(control)} to {candidate[1]}", usual, tried, means[candidate] / means[control])


def measure(case: Case, trials: int) -> Result:
    rng = random.Random(case.name)
    courses = [simulate(case, rng) for _ in range(trials)]
    turns = median(course.turns_to_decide for course in courses)
    decided = f"{turns:.0f}" if turns <= MOST_TURNS else f"over {MOST_TURNS}"
    missed = 100 * fmean(course.lost_the_truth for course in courses)
    detail = f"ratio {case.ratio:.2f}, outside the interval in {missed:.1f}%, median turns {decided}"
    wrong = 100 * fmean(course.was_wrong for course in courses)
    return Result(f"{case.name}: wrong", wrong, "%", at_most=5, detail=detail)


def _resampled(runs: Sequence[tuple[float, bool]]) -> Draw:
    return lambda rng: rng.choice(runs)


def _mean_one(rng: random.Random, spread: float) -> float:
    return math.exp(rng.gauss(-(spread**2) / 2, spread))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", metavar="RUNS.csv", type=Path, nargs="?", help="real runs, beside the generated cases")
    parser.add_argument("--trials", type=int, default=100, help="for each case")
    arguments = parser.parse_args()
    results = []
    for each in (*generated_cases(), *(real_cases(arguments.runs) if arguments.runs else ())):
        results.append(measure(each, arguments.trials))
        print(results[-1], flush=True)
    sys.exit(not all(result.is_met for result in results))
