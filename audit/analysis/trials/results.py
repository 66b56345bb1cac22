"""Each trial of a policy or of a history, with its runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from audit.analysis.trials.evidence import Evidence, Verdict
from audit.analysis.trials.outcomes import Outcomes
from audit.analysis.trials.pace import Pace, pace_of
from audit.history import SEVERAL, PricedRun, cached_key, parse_time
from claude_code.names import family
from resolver.policy_data import Policy, Trial
from resolver.trials import obstacle

State = Literal["running", "paused", "ended", "unlisted"]

LIKELY_RATIO = 0.75  # what a trial is taken to be looking for, until its runs say


class Choice(NamedTuple):
    """A model and an effort. Either is "" where it is not known."""

    model: str = ""
    effort: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, self))


@dataclass
class TrialResult:
    agent: str
    id: str
    entry: Trial | None  # in the policy, unless it is a colleague's or a later trial took its place
    obstacle: str
    control: Choice
    candidate: Choice
    evidence: Evidence
    pace: Pace
    left_out: int  # the agent's runs since the trial began that were not drawn

    @property
    def state(self) -> State:
        if self.entry is None:
            return "unlisted"
        if self.entry["ended"]:
            return "ended"
        return "paused" if self.obstacle else "running"

    @cached_property
    def verdict(self) -> Verdict:
        """One that ended a trial stands, whatever the runs that were still under way add."""
        match self.entry and self.entry["ended"]:
            case "worse":
                return "worse"
            case "dearer":
                return "dearer"
        return self.evidence.verdict

    @cached_property
    def runs_needed(self) -> int | None:
        """How many more. None once there is a verdict, and 0 where the costs are known to be close."""
        if self.verdict != "undecided":
            return None
        if (needed := self.evidence.runs_needed) is not None:
            return needed
        share = self.entry["share"] if self.entry else 50
        return max(1, self.pace.runs_to_show(LIKELY_RATIO, share) - self.evidence.runs)

    @property
    def days_needed(self) -> float | None:
        """Runs that are left out, such as those whose call names a model, bring it no nearer."""
        days = self.pace.days_for(self.runs_needed) if self.runs_needed else None
        return days and days * (self.evidence.runs + self.left_out + 1) / (self.evidence.runs + 1)


def trial_results(runs: Sequence[PricedRun], policy: Policy) -> list[TrialResult]:
    """The policy's trials, then the others that these runs were drawn for, the latest first."""
    entries = {(key, trial["id"]): trial for key, trial in policy["trials"].items()}
    drawn: dict[tuple[str, str], list[PricedRun]] = {trial: [] for trial in entries}
    for run in sorted((run for run in runs if run.trial and run.arm), key=lambda run: run.timestamp, reverse=True):
        drawn.setdefault((cached_key(run.agent), run.trial), []).append(run)
    if not drawn:
        return []
    outcomes, runs_by_agent = Outcomes(runs), defaultdict(list)
    for run in runs:
        runs_by_agent[cached_key(run.agent)].append(run)

    results = []
    for (key, trial_id), own_runs in drawn.items():
        entry, evidence = entries.get((key, trial_id)), Evidence()
        for run in sorted(own_runs, key=lambda run: (run.timestamp, run.arm == "candidate", run.agent_id)):
            evidence.add(outcomes.of(run), is_candidate=run.arm == "candidate")
        served = usual_choice(run for run in own_runs if run.arm == "candidate")
        named = named_in(trial_id)
        result = TrialResult(
            agent=entry["agent"] if entry else own_runs[0].agent,
            id=trial_id,
            entry=entry,
            obstacle=obstacle(policy, entry) if entry else "",
            control=usual_choice(run for run in own_runs if run.arm == "control"),
            candidate=Choice(named.model or served.model, named.effort or served.effort),
            evidence=evidence,
            pace=pace_of(runs_by_agent[key]),
            left_out=_left_out(entry, runs_by_agent[key]) if entry else 0,
        )
        results.append(result)
    return results


def named_in(trial_id: str) -> Choice:
    """An ID is MODEL/EFFORT@STARTED, so that an export describes its trials without their config."""
    model, _, effort = trial_id.partition("@")[0].partition("/")
    return Choice(model, effort)


def served_choice(run: PricedRun) -> Choice:
    return Choice(alias_of(run.served_model, run.aliases), run.served_effort)


def alias_of(model: str, remaps: Mapping[str, str]) -> str:
    """A model that has no alias, or several models together, stay as they are."""
    if SEVERAL in model:
        return model
    return family(model) or next((alias for alias, target in remaps.items() if target == model), model)


def _left_out(trial: Trial, runs: Iterable[PricedRun]) -> int:
    if not trial["started"] or trial["ended"]:
        return 0
    started = parse_time(trial["started"])
    return sum(run.timestamp > started and not run.trial for run in runs)


def usual_choice(runs: Iterable[PricedRun]) -> Choice:
    counts = Counter(served_choice(run) for run in runs if run.served_model)
    return max(counts, key=counts.__getitem__, default=Choice())
