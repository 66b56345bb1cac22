"""Summarize trials for the pane and the setup inside Claude Code. Nothing here prints or saves."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from audit.analysis.advice.constraints import Constraints
from audit.analysis.advice.decision import FEWEST_RUNS, LEAST_COST_USD
from audit.analysis.advice.review import review
from audit.analysis.command_lines import guard_command
from audit.analysis.trials.pace import RECENT_DAYS, Pace, is_recent
from audit.analysis.trials.results import ModelChoice, trial_results, usual_choice
from audit.analysis.trials.verdicts import spans_projects
from audit.analysis.trials.words import SIZES, summary, trial_length
from audit.history import PricedRun, cached_key
from audit.sources.histories import reported_history
from claude_code.names import is_above
from claude_code.project import Project
from common.errors import UserError
from common.i18n import tr
from model_guard import trials
from model_guard.views.columns import dollars
from resolver.config.edits import ConfigEdits
from resolver.policy import load_policy

_CHEAPER_MODEL = "sonnet"


class Offer(NamedTuple):
    agent: str
    candidate: str
    figure: str  # a sentence on what is at stake
    duration: str  # a sentence
    start: str  # a command
    undo: str  # a command


def trial_lines(project: Project) -> list[str]:
    """Return a line for each trial of the policy."""
    policy = load_policy(project)
    if not policy["trials"]:
        return []
    history = reported_history(project, all_projects=spans_projects(policy))
    return [summary(result) for result in trial_results(history, policy, project) if result.entry]


def trials_worth_starting(project: Project, scope: str = "user") -> list[Offer]:
    """Return an offer for each agent above Sonnet whose trial should end within two months, the most spent first.

    `suggest` leaves long work on Opus, since only a trial can tell whether Sonnet would cost less.
    """
    history = reported_history(project, all_projects=scope == "user")
    constraints = Constraints(project)
    suggested = {
        cached_key(suggestion.agent): ModelChoice(suggestion.model, suggestion.efforts[constraints.policy["profile"]])
        for suggestion in review(history.scanned_runs, history.prices, project).suggestions
        if suggestion.saving_usd > 0
    }
    runs_by_agent = defaultdict(list)
    for run in history.agent_runs:
        if is_recent(run.timestamp):
            runs_by_agent[cached_key(run.agent)].append(run)

    offers = []
    for runs in sorted(runs_by_agent.values(), key=_cost_usd, reverse=True):
        agent = runs[-1].agent
        candidate = suggested.get(cached_key(agent), ModelChoice(_CHEAPER_MODEL))
        if _is_worth_trying(runs, candidate, constraints):
            with suppress(UserError):  # do not offer what `trial start` would refuse
                started = trials.start(ConfigEdits(project, scope), agent, candidate, history)
                if started.pace.ends_in_time():
                    offers.append(_offer(runs, candidate, started.pace, scope))
    return offers


def _is_worth_trying(runs: Sequence[PricedRun], candidate: ModelChoice, constraints: Constraints) -> bool:
    agent = runs[-1].agent
    if constraints.why_unnameable(agent) or constraints.why_tried(agent, candidate.model):
        return False
    is_in_use = len(runs) >= FEWEST_RUNS and _cost_usd(runs) >= LEAST_COST_USD
    return is_in_use and is_above(constraints.model_for(agent) or usual_choice(runs).model, _CHEAPER_MODEL)


def _offer(runs: Sequence[PricedRun], candidate: ModelChoice, pace: Pace, scope: str) -> Offer:
    agent = runs[-1].agent
    if_half, if_a_quarter = (trial_length(pace, ratio) for ratio in SIZES)
    return Offer(
        agent=agent,
        candidate=str(candidate),
        figure=tr(
            "It cost {cost} in {runs:,} runs in the last {days} days, mostly on {model}.",
            cost=dollars(_cost_usd(runs)),
            runs=len(runs),
            days=RECENT_DAYS,
            model=usual_choice(runs).model,
        ),
        duration=tr(
            "At your recent pace of about {weekly:,.0f} such turns a week, the result takes about {if_half} if it is "
            "50% cheaper, or {if_a_quarter} if it is 25% cheaper.",
            weekly=pace.turns_per_day * 7,
            if_half=if_half,
            if_a_quarter=if_a_quarter,
        ),
        start=trials.start_command(agent, candidate, is_for_user=scope == "user"),
        undo=guard_command("trial stop", agent),
    )


def _cost_usd(runs: Sequence[PricedRun]) -> float:
    return sum(run.cost_usd or 0 for run in runs)
