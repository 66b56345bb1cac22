"""What is still to be saved in a history: by enforcing the rules that there are, and by adding those that it lacks."""

from datetime import datetime
from typing import NamedTuple

from audit.analysis.advice.review import Advice
from audit.history import History, PricedRun, cached_key
from audit.pricing.price_list import usd


class Outlook(NamedTuple):
    advice: Advice
    off_policy_runs: int  # those that would still get past the guard
    excess_usd: float  # of those runs. Negative where the policy's models cost more
    past_excess_usd: float  # of the off-policy runs that the guard would correct today

    @property
    def saving_usd(self) -> float:
        return self.excess_usd + self.advice.saving_usd


def outlook_of(history: History, advice: Advice, *, is_enforced: bool) -> Outlook:
    """Logs show when the guard began to correct spawns. Transcripts do not, so there `is_enforced` decides."""
    # A suggestion's saving includes what its agent spent above the ceiling.
    advised = {cached_key(suggestion.agent) for suggestion in advice.suggestions}
    off_policy = [run for run in history.runs if run.off_policy and cached_key(run.agent) not in advised]
    if history.knows_the_guard:
        began = _first_corrections(history.runs)
        still_open = [run for run in off_policy if run.timestamp >= began.get((run.label, run.project), run.timestamp)]
    else:
        still_open = [] if is_enforced else off_policy
    open_excess = sum(run.excess or 0 for run in still_open)
    past_excess = sum(run.excess or 0 for run in off_policy) - open_excess
    return Outlook(advice, len(still_open), usd(open_excess), usd(past_excess))


def _first_corrections(runs: list[PricedRun]) -> dict[tuple[str, str], datetime]:
    """When the guard first changed a run's model, by label and project."""
    times: dict[tuple[str, str], datetime] = {}
    for run in runs:
        if run.repriced:
            where = (run.label, run.project)
            times[where] = min(run.timestamp, times.get(where, run.timestamp))
    return times
