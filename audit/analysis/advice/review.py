"""Review a history, agent by agent, to find the missing rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from audit.analysis.advice.constraints import Constraints
from audit.analysis.advice.decision import OFFERED_MODELS, PastRun, Skipped, Suggestion, decide
from audit.analysis.advice.run_limit import RunLimit, suggest_run_limit
from audit.history import SEVERAL, PricedRun, cached_key
from audit.pricing.price_list import PriceList, usd
from claude_code.names import family
from claude_code.project import Project


class Advice(NamedTuple):
    suggestions: list[Suggestion]  # the largest saving first
    skipped: list[Skipped]  # the most runs first
    run_limit: RunLimit | None

    @property
    def saving_usd(self) -> float:
        return sum(suggestion.saving_usd for suggestion in self.suggestions)


def review(runs: Sequence[PricedRun], prices: PriceList, here: Project, other_folders: Iterable[str] = ()) -> Advice:
    """Return the advice. An agent is left alone if it pins its model here, where it ran, or in `other_folders`."""
    runs_by_agent: dict[str, list[PricedRun]] = defaultdict(list)
    for run in runs:
        runs_by_agent[cached_key(run.agent)].append(run)
    reviewer = _Reviewer(prices, here, {*other_folders, *(run.project_folder for run in runs)})
    findings = [reviewer.judge(own_runs) for own_runs in sorted(runs_by_agent.values(), key=len, reverse=True)]
    suggestions = [finding for finding in findings if isinstance(finding, Suggestion)]
    return Advice(
        sorted(suggestions, key=lambda suggestion: suggestion.saving_usd, reverse=True),
        [finding for finding in findings if isinstance(finding, Skipped)],
        suggest_run_limit([usd(run.cost) for run in runs if run.cost is not None]),
    )


class _Reviewer:
    def __init__(self, prices: PriceList, here: Project, folders: set[str]) -> None:
        self._prices = prices
        self._here = Constraints(here)
        self._constraints = {folder: Constraints(Project(folder)) for folder in sorted(folders - {here.main})}
        self._constraints[here.main] = self._here

    def judge(self, runs: list[PricedRun]) -> Suggestion | Skipped:
        """Return the finding for the one agent that these runs are of."""
        agent = runs[-1].agent
        folders = sorted({run.project_folder for run in runs})
        projects = [self._here, *(self._constraints[folder] for folder in folders)]
        if reason := next(filter(None, self._objections(agent, projects)), ""):
            return Skipped(agent, reason)
        past_runs = [past_run for run in runs if (past_run := self._past_run(run))]
        if not past_runs:
            return Skipped(agent, "None of its runs finished on one Claude model that has a price.")
        finding = decide(agent, past_runs, self._here.policy["profile"])
        if isinstance(finding, Skipped):
            return finding
        reasons = (each.why_tried(agent, finding.model) or each.why_unavailable(finding.model) for each in projects)
        reason = next(filter(None, reasons), "")
        return Skipped(agent, reason) if reason else finding

    def _objections(self, agent: str, projects: list[Constraints]) -> Iterator[str]:
        yield self._here.why_unnameable(agent)
        yield from (project.why_pinned(agent) for project in self._constraints.values())
        yield from (project.why_ruled(agent) for project in projects)

    def _past_run(self, run: PricedRun) -> PastRun | None:
        """Return None for a run that says little of its task: one that failed, changed model, or has no price."""
        families = set(map(family, run.served_model.split(SEVERAL)))
        if run.failed or run.cost is None or len(families) != 1 or "" in families:
            return None
        repriced = {}
        for model in OFFERED_MODELS:
            cost = self._prices.total(run.usage, as_model=run.aliases.get(model, model))
            if cost is None:
                return None
            repriced[model] = usd(cost)
        return PastRun(families.pop(), run.served_effort, run.requests, usd(run.cost), repriced)
