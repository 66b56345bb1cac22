"""The steps of `/model-guard setup`, each with its figure from the user's history. The mod asks, and runs them."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from statistics import median
from typing import NamedTuple

from audit.analysis.advice.outlook import OffPolicy, outlook_of
from audit.analysis.advice.review import review
from audit.analysis.advice.run_limit import RunLimit
from audit.analysis.causes.answer import Answer
from audit.analysis.causes.fixes import Fix, is_better_than
from audit.analysis.causes.proposal import LEAST_SHARE, PROPOSAL_DAYS, Plan, Proposal, default_since
from audit.history import History, Selection
from audit.plan_readings import readings
from audit.pricing.price_list import usd
from claude_code.project import Project
from common.errors import UserError
from hooks.server.messages import Choice, Step, Tour
from model_guard.commands.audit.explaining import Question
from model_guard.commands.delegate.setting_up import invitation
from model_guard.in_session.typed import as_typed_here
from model_guard.terminal import one_line
from model_guard.trial_offers import Offer, trials_worth_starting
from model_guard.views import saver as saver_words
from model_guard.views import why_words
from model_guard.views.columns import counted, dollars
from model_guard.views.policy import SWITCHES
from resolver.config.locations import user_config
from resolver.policy import load_policy
from resolver.policy_data import Policy
from resolver.problems import config_notice, is_in_file

_NO = Choice("No")
_NO_HISTORY = f"No session of the last {PROPOSAL_DAYS} days was found. Run this again after a few days of work."
_NOTHING_TO_OFFER = "No setting would have made a real difference to these sessions, so there is nothing to set up."
_THE_REST = "/model-guard opens the pane, and /model-guard help lists the rest."
_INJECT = "Models"
_MOST_QUESTIONS = 3
_USUAL_DAYS_IN_A_LIMIT = 2
_WIND_DOWN_PERCENT = 95


class _Saving(NamedTuple):
    worth_usd: float
    step: Step


def tour(project: Project) -> Tour:
    policy = load_policy(project)
    if policy["fault"]:
        return Tour([], [], [as_typed_here(config_notice(policy))])
    since = default_since()
    try:
        answer = Question(project, Selection(since), all_projects=True).answer()
        steps = _steps(project, policy, answer, since)[:_MOST_QUESTIONS]
    except (UserError, OSError) as error:
        return Tour([], [], [as_typed_here(f"Error: {error}")])
    opening = why_words.summary(answer)
    if not opening:
        opening = [_NO_HISTORY]
    elif not steps:
        opening.append(_NOTHING_TO_OFFER)
    elif not answer.fixes.saver and not any(policy["saver"].values()):
        opening.append(saver_words.NOTHING_TO_GAIN)
    return Tour(opening, steps, list(_closing(project, policy)))


def _closing(project: Project, policy: Policy) -> Iterator[str]:
    if barred_at := _where_inject_is_barred(policy):
        yield f"{barred_at} switches inject off here, so neither it nor a trial is offered."
    if delegation := invitation(project):
        yield f"With an API key, Claude can also ask GPT or Gemini for a second opinion. {delegation.how}"
    yield _THE_REST


def _where_inject_is_barred(policy: Policy) -> str:
    """Return the place of a setting that switches it off and outranks the user's, or ""."""
    place = policy["places"].get(SWITCHES["inject"], "")
    return "" if policy["inject"] or is_in_file(place, user_config()) else place


def _steps(project: Project, policy: Policy, answer: Answer, since: datetime) -> list[Step]:
    """Return the steps that would have done something: savings, the largest first, then a trial, then limits."""
    history = answer.history
    advice = review(history.scanned_runs, history.prices, project)
    savings = list(_best_setting(answer, since))
    trials: list[Step] = []
    if history.runs and not _where_inject_is_barred(policy):
        needs = "" if policy["inject"] else _INJECT
        trials = [_trial(offer, needs) for offer in trials_worth_starting(project)[:1]]
        missed = outlook_of(history, advice, injects=False, blocks=False).unnamed
        if needs and (trials or round(missed.excess_usd, 2) > 0):
            savings.append(_Saving(missed.excess_usd, _inject(missed)))
    savings.sort(key=lambda saving: -saving.worth_usd)
    return [*(saving.step for saving in savings), *trials, *_limits(policy, history, advice.run_limit)]


def _best_setting(answer: Answer, since: datetime) -> Iterator[_Saving]:
    """Yield the saver or a fix. They overlap, so after one of them the other's figure would be wrong."""
    fixes, saver = answer.fixes, answer.fixes.saver
    least = answer.explanation.cost * LEAST_SHARE
    fix = next((fix for fix in fixes.offered if fix.can_be_applied and fix.saving >= least), None)
    if saver and not (fix and is_better_than(saver, fix)):
        yield _Saving(usd(saver.best.saving), _saver(saver))
    elif fix:
        yield _Saving(usd(fix.saving), _fix(fix, since))


def _saver(proposal: Proposal) -> Step:
    best, alone = proposal.best, proposal.pings_alone
    question = [f"The saver would have cut this bill by about {saver_words.worth(best)}."]
    if best.settings["keep_warm"]:
        question.append("While you are away, it keeps the prompt cache alive with tiny requests (pings).")
    if best.compacts:
        how_often = counted(best.compactions, "time")
        question.append(f"It compacts long conversations between tasks ({how_often} in these sessions).")
        question.append(saver_words.WHAT_COMPACTION_CHANGES)
    else:
        question.append("That changes nothing that Claude sees.")
    choices = [_turning_on(f"Yes: save about {dollars(usd(best.saving))}", best)]
    if best.compacts and alone:
        label = f"Pings only: save about {dollars(usd(alone.saving))}, and change nothing that Claude sees"
        choices.append(_turning_on(label, alone))
    return Step("Saver", " ".join([*question, "Turn it on?"]), [*choices, _NO])


def _turning_on(label: str, plan: Plan) -> Choice:
    figures = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in plan.settings.items())
    return _choice(label, f"saver on {figures}", "\n".join(saver_words.describe_settings(plan.settings)), "saver off")


def _fix(fix: Fix, since: datetime) -> Step:
    saving = why_words.money(fix.saving) if fix.basis == "replayed" else f"about {why_words.money(fix.saving)}"
    effect = fix.risk or "That changes nothing that Claude sees."
    question = f"Telling Claude Code to {fix.purpose} would have saved {saving}. {effect} Change this setting?"
    arguments = f"why --all-projects --since {since:%Y-%m-%d} --apply --fix {fix.setting}"
    return Step("Setting", question, [Choice("Yes", arguments), _NO])


def _inject(missed: OffPolicy) -> Step:
    figure = "It would have saved nothing lately, but you need it to try out a cheaper model."
    if round(missed.excess_usd, 2) > 0:
        figure = (
            f"For the same tokens, {counted(missed.runs, 'run')} would have cost {dollars(missed.excess_usd)} less."
        )
    question = f"Subagents that do light work, such as Explore, can run on a cheaper model. {figure} Turn this on?"
    outcome = "Subagents now get their model from the policy."
    return Step(
        _INJECT, question, [_choice("Yes", "mode --inject --scope user", outcome, "mode --no-inject --scope user"), _NO]
    )


def _trial(offer: Offer, needs: str) -> Step:
    agent = one_line(offer.agent)
    question = f"{agent}: {offer.figure} {offer.duration} Try {offer.candidate} in half of the turns that use it?"
    start, undo = (command.removeprefix("model-guard ") for command in (offer.start, offer.undo))
    return Step("Trial", question, [_choice("Yes", start, f"{agent} is on trial.", undo), _NO], needs=needs)


def _limits(policy: Policy, history: History, run_limit: RunLimit | None) -> Iterator[Step]:
    """Yield each limit that is not set yet, and that this history would have reached."""
    keys = {limit["key"] for limit in policy["limits"] if not limit["agent"]}
    if "run_usd" not in keys and run_limit and run_limit.would_have_stopped:
        value = run_limit.usd
        figure = f"{run_limit.would_have_stopped:,} of your {run_limit.runs:,} subagent runs cost more than ${value}."
        question = f"{figure} Tell a subagent to report back and stop when it reaches that?"
        yield _limit_step("Agent limit", question, "run_usd", value, f"${value}")
    if "total_day_usd" not in keys and (days := _daily_costs(history)):
        value = max(1, math.ceil(_USUAL_DAYS_IN_A_LIMIT * median(days)))
        if above := sum(cost > value for cost in days):
            figure = f"Your usual day costs {dollars(median(days))}, and {above} of {len(days)} days passed ${value}."
            question = f"{figure} Pause and ask you when a day reaches that?"
            yield _limit_step("Day limit", question, "total_day_usd", value, f"${value}")
    fullest = max((reading.percent for reading in readings(datetime.now(UTC))), default=0)
    if "wind_down_at" not in keys and history.runs and fullest >= _WIND_DOWN_PERCENT:
        figure = (
            f"You reached {fullest:.0f}% of your plan's limit this week. At 100%, running subagents lose their work."
        )
        question = f"{figure} Tell them to report back before that?"
        yield _limit_step("Plan", question, "plan.wind_down_at", _WIND_DOWN_PERCENT, f"{_WIND_DOWN_PERCENT}%")


def _limit_step(name: str, question: str, key: str, value: int, shown: str) -> Step:
    def setting(label: str, figure: str) -> Choice:
        undo = f"limits unset {key} --scope user"
        return _choice(label, f"limits set {key} {figure} --scope user", f"{key} is {figure}.", undo)

    return Step(name, question, [setting(f"Yes, at {shown}", str(value)), _NO], own_figure=setting("", "{}"))


def _choice(label: str, arguments: str, outcome: str, undo: str) -> Choice:
    return Choice(label, arguments, f"{outcome}\n  Undo: /model-guard {undo}")


def _daily_costs(history: History) -> list[float]:
    costs: Counter[date] = Counter()
    for run in (*history.runs, *history.main):
        costs[run.timestamp.astimezone().date()] += run.cost or 0
    return [usd(cost) for cost in costs.values() if cost]
