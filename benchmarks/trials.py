"""How often a trial's verdict is wrong, and how many runs it takes, on real runs looked at one by one.

The file has a row for each run, with the columns harness, benchmark, model, task, cost_usd and resolved (1 or 0).
"""

import csv
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean, median, variance
from typing import NamedTuple

from audit.analysis.trials.evidence import Evidence, Outcome
from benchmarks.measure import Result
from claude_code.names import family, is_above

TRIALS = 400
MOST_RUNS = 1000

Draw = Callable[[random.Random], Outcome]


class Source(NamedTuple):
    harness: str
    benchmark: str
    model: str

    def __str__(self) -> str:
        return f"{self.harness} {self.benchmark} {self.model.removeprefix('claude-')}"


class Course(NamedTuple):
    """What one trial showed at any of its looks. It goes on past a verdict, so that every error is counted."""

    said_cheaper: bool
    said_dearer: bool
    said_worse: bool
    lost_the_truth: bool
    runs_to_decide: int | None


def simulate(control: Draw, candidate: Draw, true_ratio: float, rng: random.Random, runs: int) -> Course:
    evidence, verdicts, lost_the_truth, runs_to_decide = Evidence(), set(), False, None
    for _ in range(runs):
        is_candidate = rng.random() < 0.5
        evidence.add((candidate if is_candidate else control)(rng), is_candidate=is_candidate)
        verdicts.add(verdict := evidence.verdict)
        if ratio := evidence.cost_ratio:
            lost_the_truth |= not ratio.low <= true_ratio <= ratio.high
        if runs_to_decide is None and verdict in ("cheaper", "dearer"):
            runs_to_decide = evidence.runs
    return Course("cheaper" in verdicts, "dearer" in verdicts, "worse" in verdicts, lost_the_truth, runs_to_decide)


def verdicts(path: Path) -> Iterator[Result]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    sources: dict[Source, list[dict[str, str]]] = defaultdict(list)
    for row in rows:
        sources[Source(row["harness"], row["benchmark"], row["model"])].append(row)
    for source, runs in sources.items():
        yield from _one_model(source, runs)
    misses = []
    for control, candidate in product(sources, repeat=2):
        if control[:2] == candidate[:2] and is_above(family(control.model), family(candidate.model)):
            name = f"{control} to {candidate.model.removeprefix('claude-')}"
            wrong, missed = _two_models(name, sources[control], sources[candidate])
            misses.append(missed)
            yield wrong
    yield Result("the interval ever lost the true ratio, all pairs", fmean(misses), "%", at_most=5)
    explained = [100 * _explained_by_repository(runs) for runs in sources.values()]
    detail = f"from {min(explained):.1f} to {max(explained):.1f}%"
    yield Result("variance that the repository explains, median", median(explained), "%", detail=detail)


def _one_model(source: Source, runs: Sequence[dict[str, str]]) -> Iterator[Result]:
    """An unresolved task stands for a troubled run."""
    outcomes = [Outcome(float(run["cost_usd"]), run["resolved"] == "0") for run in runs]
    courses = _courses(str(source), outcomes, outcomes)
    false_verdicts = _percent([course.said_cheaper or course.said_dearer for course in courses])
    detail = f"'worse' in {_percent([course.said_worse for course in courses]):.1f}%"
    yield Result(f"{source}: a false cost verdict", false_verdicts, "%", at_most=5, detail=detail)


def _two_models(
    name: str, control: Sequence[dict[str, str]], candidate: Sequence[dict[str, str]]
) -> tuple[Result, float]:
    """The wrong verdicts, and the percentage of intervals that lost the truth. No trouble hides a cost verdict."""
    arms = [[Outcome(float(run["cost_usd"])) for run in runs] for runs in (control, candidate)]
    ratio, courses = _mean_cost(arms[1]) / _mean_cost(arms[0]), _courses(name, *arms)
    wrong = _percent([course.said_dearer if ratio < 1 else course.said_cheaper for course in courses])
    missed = _percent([course.lost_the_truth for course in courses])
    runs = median(course.runs_to_decide or MOST_RUNS + 1 for course in courses)
    decided = f"over {MOST_RUNS}" if runs > MOST_RUNS else f"{runs:.0f}"
    detail = f"ratio {ratio:.2f}, held in {100 - missed:.1f}%, median runs to decide {decided}"
    return Result(f"{name}: wrong", wrong, "%", at_most=5, detail=detail), missed


def _courses(seed: str, control: Sequence[Outcome], candidate: Sequence[Outcome]) -> list[Course]:
    rng, ratio = random.Random(seed), _mean_cost(candidate) / _mean_cost(control)
    draws: list[Draw] = [lambda rng: rng.choice(control), lambda rng: rng.choice(candidate)]
    return [simulate(*draws, ratio, rng, MOST_RUNS) for _ in range(TRIALS)]


def _explained_by_repository(runs: Sequence[dict[str, str]]) -> float:
    """The most by which adjusting for it, the one thing known here before a run starts, could cut the runs needed."""
    groups: dict[str, list[float]] = defaultdict(list)
    for run in runs:
        groups[run["task"].partition("__")[0]].append(float(run["cost_usd"]))
    within = sum(variance(costs) * (len(costs) - 1) for costs in groups.values() if len(costs) > 1)
    return 1 - within / (len(runs) - len(groups)) / variance(float(run["cost_usd"]) for run in runs)


def _mean_cost(outcomes: Sequence[Outcome]) -> float:
    return fmean(outcome.cost_usd or 0 for outcome in outcomes)


def _percent(flags: Sequence[bool]) -> float:
    return 100 * fmean(flags)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m benchmarks.trials RUNS.csv")
    results = []
    for result in verdicts(Path(sys.argv[1])):
        print(result, flush=True)
        results.append(result)
    sys.exit(not all(result.is_met for result in results))
