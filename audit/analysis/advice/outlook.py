"""Find where a history could still have cost less, under the existing rules and under those that are missing."""

from datetime import datetime
from typing import NamedTuple

from audit.analysis.advice.review import Advice
from audit.analysis.trials.results import alias_of
from audit.history import History, PricedRun, cached_key, identity, spawn_identities
from audit.pricing.price_list import usd
from claude_code.names import MODELS, bare_model


class OffPolicy(NamedTuple):
    """Runs that would still get past the guard."""

    runs: int
    excess_usd: float  # over the same tokens on the policy's models. Negative where those cost more


class Outlook(NamedTuple):
    advice: Advice
    unnamed: OffPolicy  # runs whose calls named no model, which inject fixes
    misnamed: OffPolicy  # runs whose calls named another model, which only block fixes


def outlook_of(history: History, advice: Advice, *, injects: bool, blocks: bool) -> Outlook:
    """Return the outlook. Only logs show when the guard began to correct spawns, so elsewhere today's modes decide."""
    # A suggestion's figure includes what its agent spent above the ceiling.
    advised = {cached_key(suggestion.agent) for suggestion in advice.suggestions}
    off_policy = [run for run in history.runs if run.off_policy and cached_key(run.agent) not in advised]
    groups = (group for group in history.spawns if off_policy and group.verdict == "mismatch")
    mismatches = {identity(spawn) for group in groups for spawn in group.spawns()}
    unnamed: list[PricedRun] = []
    misnamed: list[PricedRun] = []
    for run in off_policy:
        (unnamed if mismatches.isdisjoint(spawn_identities(run)) else misnamed).append(run)
    if injects:
        began = _first_corrections(history.runs)
        unnamed = [run for run in unnamed if (first := began.get((run.label, run.project))) and run.timestamp >= first]
    return Outlook(advice, _summed(unnamed), _summed([] if blocks else misnamed))


def _was_moved(run: PricedRun) -> bool:
    """Return whether the guard changed a run's model or effort. A rule can name the model that it would have had."""
    if run.unaided_effort or run.arm == "candidate":
        return True
    version = "" if run.unaided_model in MODELS else bare_model(run.unaided_model)
    is_same_family = alias_of(run.served_model, run.aliases) == alias_of(run.unaided_model, run.aliases)
    return bool(run.unaided_model) and not (is_same_family and version in bare_model(run.served_model))


def _summed(runs: list[PricedRun]) -> OffPolicy:
    return OffPolicy(len(runs), usd(sum(run.excess or 0 for run in runs)))


def _first_corrections(runs: list[PricedRun]) -> dict[tuple[str, str], datetime]:
    """Return when the guard first moved a run, by label and project."""
    times: dict[tuple[str, str], datetime] = {}
    for run in filter(_was_moved, runs):
        where = (run.label, run.project)
        times[where] = min(run.timestamp, times.get(where, run.timestamp))
    return times
