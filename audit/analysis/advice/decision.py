"""Giving one agent the row that the default matrix would, from its past runs. See docs/reference/advice.md."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from audit.analysis.intervals import Costs, cost_ratio
from claude_code.names import EFFORTS, is_above

FEWEST_RUNS = 6
MOST_SHORT_REQUESTS = 12
LEAST_COST_USD = 0.10
OFFERED_MODELS = ("sonnet", "opus")

_SHORT_EFFORTS = {"high": "low", "medium": "low", "low": "low"}  # as Explore has in the matrix
_LONG_EFFORTS = {"high": "high", "medium": "medium", "low": "low"}  # as manager-spec has

Basis = Literal["measured", "repriced"]
Number = TypeVar("Number", int, float)


class PastRun(NamedTuple):
    model: str  # a family
    effort: str  # "" where the client saved none
    requests: int
    cost_usd: float
    repriced_usd: Mapping[str, float]  # the same tokens on each of OFFERED_MODELS


class Suggestion(NamedTuple):
    agent: str
    model: str
    efforts: Mapping[str, str]  # by profile
    runs: int
    cost_usd: float
    saving_usd: float
    basis: Basis
    reason: str


class Skipped(NamedTuple):
    agent: str
    reason: str


class _Move(NamedTuple):
    """What running every run one way would have saved."""

    model: str
    saving_usd: float
    basis: Basis
    evidence: str
    looks_dearer: bool = False  # than where the runs are now, though it is too early to tell


def decide(agent: str, runs: Sequence[PastRun], profile: str) -> Suggestion | Skipped:
    """The row for an agent that has no rule and pins no model, or why it should stay as it is."""
    cost = sum(run.cost_usd for run in runs)
    if len(runs) < FEWEST_RUNS:
        return Skipped(agent, f"Too few runs to judge: {len(runs)} of the {FEWEST_RUNS} needed.")
    dear_runs = [run for run in runs if is_above(run.model, "sonnet")]
    if not dear_runs:
        return Skipped(agent, f"It is cheap already: it runs on {_commonest(run.model for run in runs)}.")
    if len(dear_runs) < FEWEST_RUNS:
        return Skipped(agent, f"Too few runs above sonnet to judge: {len(dear_runs)} of the {FEWEST_RUNS} needed.")
    if cost < LEAST_COST_USD:
        return Skipped(agent, f"It is cheap already: its runs cost under ${LEAST_COST_USD:.2f} in all.")

    # Only the dear runs say how long the work is: a smaller model may need more steps for it.
    requests = quantile([run.requests for run in dear_runs], 0.75)
    is_short = requests <= MOST_SHORT_REQUESTS
    efforts = _SHORT_EFFORTS if is_short else _LONG_EFFORTS
    move = _best_move(runs, "sonnet" if is_short else "opus") or _effort_move(runs, efforts[profile])
    if 2 * sum(is_above(move.model, run.model) for run in runs) >= len(runs):
        return Skipped(agent, f"Half of its runs or more are on a cheaper model than {move.model} already.")
    if move.saving_usd < 0:
        return Skipped(agent, f"It stays put. {move.evidence}")
    if move.looks_dearer:
        return Skipped(agent, f"{move.evidence} A trial would settle it.")
    if _raises_only_the_effort(runs, move.model, efforts[profile]):
        return Skipped(agent, f"It is cheap already: it runs on {move.model} below {efforts[profile]} effort.")

    length = f"{'Short' if is_short else 'Long'} work: 3 runs in 4 end by request {requests}."
    reason = f"{length} {move.evidence}"
    return Suggestion(agent, move.model, efforts, len(runs), cost, move.saving_usd, move.basis, reason)


def quantile(values: Sequence[Number], share: float) -> Number:
    """The least of the values that `share` of them do not exceed."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


def _best_move(runs: Sequence[PastRun], matrix_model: str) -> _Move | None:
    """The move down that saves most: to the matrix's model, or to another on which the agent was measured."""
    by_model: dict[str, list[PastRun]] = defaultdict(list)
    for run in runs:
        by_model[run.model].append(run)
    lower_models = [model for model in OFFERED_MODELS if any(is_above(used, model) for used in by_model)]
    moves = [_model_move(by_model, model) for model in lower_models]
    sound_moves = [move for move in moves if move.model == matrix_model or move.basis == "measured"]
    return max(sound_moves, key=lambda move: move.saving_usd, default=None)


def _model_move(by_model: Mapping[str, list[PastRun]], model: str) -> _Move:
    """Its basis is that of the dearer model on which most was spent."""
    runs_there = by_model.get(model, [])
    moves = {used: _move_from(runs, model, runs_there) for used, runs in by_model.items() if used != model}
    dearer_models = [used for used in moves if is_above(used, model)]
    main_model = max(dearer_models, key=lambda used: sum(run.cost_usd for run in by_model[used]))
    return moves[main_model]._replace(saving_usd=sum(move.saving_usd for move in moves.values()))


def _move_from(runs: Sequence[PastRun], model: str, runs_there: Sequence[PastRun]) -> _Move:
    """`runs` are all on one model, and `runs_there` are on `model`."""
    difference = sum(run.cost_usd - run.repriced_usd[model] for run in runs)
    evidence = f"The estimate reprices the tokens from {runs[0].model}, and {model} may need more steps."
    estimate = _Move(model, difference, "repriced", evidence)
    return _measured(estimate, runs, f"on {runs[0].model}", runs_there, f"on {model}")


def _effort_move(runs: Sequence[PastRun], effort: str) -> _Move:
    """For long work that is on Opus already."""
    on_opus = [run for run in runs if run.model == "opus"]
    above = [run for run in on_opus if _is_more_effort(run.effort, effort)]
    there = [run for run in on_opus if run.effort == effort]
    estimate = _Move("opus", 0, "repriced", "It stays on opus, and the profile sets its effort. That has no estimate.")
    return _measured(estimate, above, f"above {effort} effort", there, f"at {effort}")


def _measured(estimate: _Move, before: Sequence[PastRun], was: str, after: Sequence[PastRun], would_be: str) -> _Move:
    """The difference in the mean cost of a run where its interval excludes none, and otherwise the estimate."""
    costs_before, costs_after = (Costs.of(run.cost_usd for run in runs) for runs in (before, after))
    ratio = cost_ratio(costs_after, costs_before)
    if ratio is None:
        return estimate
    figures = f"${costs_after.mean:,.2f} {would_be}, against ${costs_before.mean:,.2f} {was}"
    if not ratio.low <= 1 <= ratio.high:
        saving = len(before) * (costs_before.mean - costs_after.mean)
        return _Move(estimate.model, saving, "measured", f"A run measured {figures}.")
    if ratio.estimate > 1 and min(len(before), len(after)) >= FEWEST_RUNS:
        return estimate._replace(evidence=f"It is too early to tell, but a run cost {figures}.", looks_dearer=True)
    return estimate


def _raises_only_the_effort(runs: Sequence[PastRun], model: str, effort: str) -> bool:
    if any(is_above(run.model, model) for run in runs):
        return False
    return _is_more_effort(effort, _commonest(run.effort for run in runs))


def _is_more_effort(effort: str, other: str) -> bool:
    return effort in EFFORTS and other in EFFORTS and EFFORTS.index(effort) > EFFORTS.index(other)


def _commonest(values: Iterable[str]) -> str:
    return Counter(values).most_common(1)[0][0]
