"""Giving one agent the row that the default matrix would, from its past runs. See docs/reference/advice.md."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from claude_code.names import EFFORTS, is_above

FEWEST_RUNS = 6
MOST_SHORT_REQUESTS = 12
LEAST_COST_USD = 0.10
OFFERED_MODELS = ("sonnet", "opus")

_SHORT_EFFORTS = {"high": "low", "medium": "low", "low": "low"}  # as Explore has in the matrix
_LONG_EFFORTS = {"high": "high", "medium": "medium", "low": "low"}  # as manager-spec has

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
    saving_usd: float  # an estimate
    reason: str


class Skipped(NamedTuple):
    agent: str
    reason: str


def decide(agent: str, runs: Sequence[PastRun], profile: str) -> Suggestion | Skipped:
    """Return the row for an agent that has no rule and pins no model, or why it should stay as it is."""
    cost = sum(run.cost_usd for run in runs)
    if len(runs) < FEWEST_RUNS:
        return Skipped(agent, f"Too few runs to judge: {len(runs)} of the {FEWEST_RUNS} needed.")
    costly_runs = [run for run in runs if is_above(run.model, "sonnet")]
    if not costly_runs:
        return Skipped(agent, f"It is cheap already: it runs on {_commonest(run.model for run in runs)}.")
    if len(costly_runs) < FEWEST_RUNS:
        return Skipped(agent, f"Too few runs above sonnet to judge: {len(costly_runs)} of the {FEWEST_RUNS} needed.")
    if cost < LEAST_COST_USD:
        return Skipped(agent, f"It is cheap already: its runs cost under ${LEAST_COST_USD:.2f} in all.")

    # Only the runs above Sonnet say how long the work is: a smaller model may need more steps for it.
    requests = quantile([run.requests for run in costly_runs], 0.75)
    is_short = requests <= MOST_SHORT_REQUESTS
    efforts = _SHORT_EFFORTS if is_short else _LONG_EFFORTS
    model = "sonnet" if is_short else "opus"
    if 2 * sum(is_above(model, run.model) for run in runs) >= len(runs):
        return Skipped(agent, f"Half of its runs or more are on a cheaper model than {model} already.")
    reason = f"{'Short' if is_short else 'Long'} work: 3 runs in 4 finish by request number {requests}."
    if not any(is_above(run.model, model) for run in runs):
        if _is_more_effort(efforts[profile], _commonest(run.effort for run in runs)):
            return Skipped(agent, f"It is cheap already: it runs on {model} below {efforts[profile]} effort.")
        reason += f" It stays on {model}, and the profile sets its effort. That has no estimate."
        return Suggestion(agent, model, efforts, len(runs), cost, 0, reason)
    saving = sum(run.cost_usd - run.repriced_usd[model] for run in runs if run.model != model)
    if saving < 0:
        return Skipped(agent, f"The same tokens would cost more on {model}.")
    reason += f" The estimate prices the same tokens on {model}, which may need more steps."
    return Suggestion(agent, model, efforts, len(runs), cost, saving, reason)


def quantile(values: Sequence[Number], share: float) -> Number:
    """Return the least of the values that `share` of them do not exceed."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


def _is_more_effort(effort: str, other: str) -> bool:
    return effort in EFFORTS and other in EFFORTS and EFFORTS.index(effort) > EFFORTS.index(other)


def _commonest(values: Iterable[str]) -> str:
    return Counter(values).most_common(1)[0][0]
