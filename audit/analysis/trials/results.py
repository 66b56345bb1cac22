"""Collect each trial of a policy or of a history, with its turns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec import Struct

from audit.analysis.intervals import SMALLEST_DIFFERENCE
from audit.analysis.trials.evidence import Evidence, TrialVerdict
from audit.analysis.trials.markers import Markers
from audit.analysis.trials.pace import THREE_QUARTERS, pace_of, spread_of
from audit.history import SEVERAL, History, PricedRun, Turn, cached_key, parse_time
from claude_code.names import family
from claude_code.project import Project
from resolver.policy_data import Policy, Trial
from resolver.trials import obstacle

TrialState = Literal["running", "paused", "ended", "unlisted"]


class ModelChoice(NamedTuple):
    """A model and an effort. Either is "" where it is not known."""

    model: str = ""
    effort: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Comparison(Struct, dict=True):
    """The turns of one trial that would have had the same model without it. Other turns are not comparable."""

    agent: str
    id: str
    turns: list[Turn]

    @cached_property
    def counted(self) -> list[Turn]:
        """Return the turns before the first that is running. Skipping only that one would leave out the slow ones."""
        return list(takewhile(lambda turn: not turn.is_running, self.turns))

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self.counted)

    @property
    def is_drawn_by_run(self) -> bool:
        """Return whether release 0.3 drew these runs, one by one."""
        return bool(self.turns) and not self.turns[0].first.turn_id

    def runs(self, arm: str) -> list[PricedRun]:
        return [run for turn in self.counted for run in turn.runs if run.arm == arm]

    @cached_property
    def control(self) -> ModelChoice:
        served = usual_choice(self.runs("control"))
        return ModelChoice((self.turns and self.turns[0].first.control_model) or served.model, served.effort)

    @cached_property
    def candidate(self) -> ModelChoice:
        named, served = named_in(self.id), usual_choice(self.runs("candidate"))
        return ModelChoice(named.model or served.model, named.effort or served.effort)


class TrialResult(Comparison):
    entry: Trial | None = None  # in the policy, unless it is a colleague's or a later trial took its place
    obstacle: str = ""
    is_paused_here: bool = False
    left_out: int = 0  # the agent's runs since the trial began that were not drawn

    @property
    def state(self) -> TrialState:
        if self.entry is None:
            return "unlisted"
        if self.entry["ended"]:
            return "ended"
        return "paused" if self.obstacle or self.is_paused_here else "running"

    @property
    def verdict(self) -> TrialVerdict:
        return "undecided" if self.is_drawn_by_run else self.evidence.verdict

    @property
    def is_harmful(self) -> bool:
        return self.verdict in ("worse", "dearer")

    @property
    def runs_running(self) -> int:
        return sum(run.running for turn in self.turns if turn.is_running for run in turn.runs)

    @cached_property
    def turns_needed(self) -> int | None:
        """Return how many more are needed: 0 where the costs are close, and None where more would not help."""
        evidence, ratio = self.evidence, self.evidence.own_ratio
        if self.verdict != "undecided" or self.is_drawn_by_run or (ratio and not ratio.low <= 1 <= ratio.high):
            return None
        if ratio and ratio.high * (1 - SMALLEST_DIFFERENCE) ** 2 < ratio.low:
            return 0
        spread = spread_of(evidence.control.own, evidence.candidate.own)
        target = THREE_QUARTERS if ratio is None or spread is None else ratio.estimate
        in_all = pace_of([], spread).turns_to_show(target, self.entry["share"] if self.entry else 50)
        return max(1, in_all - evidence.turns)

    @property
    def days_needed(self) -> float | None:
        pace = pace_of([turn.first.timestamp for turn in self.turns], None)
        return pace.days_for(self.turns_needed) if self.turns_needed else None


def comparisons_of(turns: Iterable[Turn]) -> list[Comparison]:
    """Return the latest trial's comparisons first, and of those the one with the most turns."""
    groups: dict[tuple[str, str, bool, str], list[Turn]] = defaultdict(list)
    for turn in turns:
        first = turn.first
        groups[cached_key(first.agent), first.trial, bool(first.turn_id), first.control_model].append(turn)
    found = [Comparison(own[0].first.agent, own[0].first.trial, own) for own in groups.values()]
    return sorted(found, key=lambda each: (each.id.partition("@")[2], len(each.turns)), reverse=True)


def trial_results(history: History, policy: Policy, project: Project) -> list[TrialResult]:
    """Return the results of the policy's trials, and then of the others that this history has turns of."""
    others, results = comparisons_of(history.turns), []
    for key, trial in policy["trials"].items():
        own = [
            each
            for each in others
            if (cached_key(each.agent), each.id, each.is_drawn_by_run) == (key, trial["id"], False)
        ]
        others = [each for each in others if not any(each is listed for listed in own)]
        status = obstacle(policy, trial), Markers(project, trial).is_paused, _left_out(trial, history.agent_runs)
        for turns in [each.turns for each in own] or [[]]:
            results.append(TrialResult(trial["agent"], trial["id"], turns, trial, *status))
    return results + [TrialResult(each.agent, each.id, each.turns) for each in others]


def named_in(trial_id: str) -> ModelChoice:
    """Return a trial's candidate. An ID is MODEL/EFFORT@STARTED, so that an export describes its own trials."""
    model, _, effort = trial_id.partition("@")[0].partition("/")
    return ModelChoice(model, effort)


def usual_choice(runs: Iterable[PricedRun]) -> ModelChoice:
    served = (
        ModelChoice(alias_of(run.served_model, run.aliases), run.served_effort) for run in runs if run.served_model
    )
    counts = Counter(served)
    return max(counts, key=counts.__getitem__, default=ModelChoice())


def alias_of(model: str, remaps: Mapping[str, str]) -> str:
    """Return a model's alias. One that has none, or several models together, stay as they are."""
    if SEVERAL in model:
        return model
    return family(model) or next((alias for alias, target in remaps.items() if target == model), model)


def _left_out(trial: Trial, runs: Iterable[PricedRun]) -> int:
    if not trial["started"] or trial["ended"]:
        return 0
    started, key = parse_time(trial["started"]), cached_key(trial["agent"])
    return sum(not run.trial and run.timestamp > started and cached_key(run.agent) == key for run in runs)
