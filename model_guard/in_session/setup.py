"""The steps of `/model-guard setup`, each with its figure from the person's history. The mod asks, and runs them."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from statistics import median

from audit.analysis.advice.outlook import outlook_of
from audit.analysis.advice.review import Advice, review
from audit.analysis.causes.answer import Answer
from audit.analysis.trials.pace import RECENT_DAYS
from audit.history import History, Selection
from audit.plan_readings import describe, open_windows
from audit.pricing.price_list import usd
from claude_code.project import Project
from common.errors import UserError
from hooks.server.messages import Choice, Step, Tour
from model_guard.commands.audit.explaining import Question
from model_guard.commands.delegate.setting_up import Invitation, invitation
from model_guard.in_session.typed import as_typed_here
from model_guard.terminal import one_line
from model_guard.trial_offers import trials_worth_starting
from model_guard.views import why_words
from model_guard.views.columns import counted, dollars
from model_guard.views.policy import SWITCHES
from resolver.config.locations import user_config
from resolver.policy import load_policy
from resolver.policy_data import Policy
from resolver.problems import config_notice, is_in_file

_NO = Choice("No")
_NO_HISTORY = f"No session of the last {RECENT_DAYS} days was found, so there are no figures yet."
_THE_REST = "/model-guard opens the pane, and /model-guard help lists the rest."
_INJECT = "Policy"
_RUN_USD_WITHOUT_HISTORY = 5
_USUAL_DAYS_IN_A_LIMIT = 2
_WIND_DOWN_PERCENT = 95
_MOST_TRIALS = 2


def tour(project: Project) -> Tour:
    policy = load_policy(project)
    if policy["fault"]:
        return Tour([], [], [as_typed_here(config_notice(policy))])
    midnight = datetime.now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    since = midnight - timedelta(days=RECENT_DAYS)
    try:
        answer = Question(project, Selection(since), all_projects=True).answer()
        steps = list(_steps(project, policy, answer, since))
    except (UserError, OSError) as fault:
        return Tour([], [], [as_typed_here(f"Error: {fault}")])
    barred_at = _where_inject_is_barred(policy)
    notes = [f"{barred_at} switches inject off here, so neither it nor a trial is offered."] if barred_at else []
    return Tour(why_words.summary(answer) or [_NO_HISTORY], steps, [*notes, _THE_REST])


def _where_inject_is_barred(policy: Policy) -> str:
    """The place of a setting that switches it off and outranks the user's, or ""."""
    place = policy["places"].get(SWITCHES["inject"], "")
    return "" if policy["inject"] or is_in_file(place, user_config()) else place


def _steps(project: Project, policy: Policy, answer: Answer, since: datetime) -> Iterator[Step]:
    """None offers what is already so."""
    history = answer.history
    advice = review(history.scanned_runs, history.prices, project)
    keys = {limit["key"] for limit in policy["limits"] if not limit["agent"]}
    can_inject = not _where_inject_is_barred(policy)
    if can_inject and not policy["inject"]:
        yield _inject(history, advice)
    if "run_usd" not in keys:
        yield _run_limit(advice)
    if "total_day_usd" not in keys and (days := _daily_costs(history)):
        yield _day_limit(days)
    if "wind_down_at" not in keys and (windows := open_windows()):
        yield _wind_down(describe(windows[0]))
    if can_inject:
        yield from _trials(project, needs="" if policy["inject"] else _INJECT)
    if answer.fixes.applicable:
        yield _cache(answer, since)
    if delegation := invitation(project):
        yield _delegation(delegation)


def _inject(history: History, advice: Advice) -> Step:
    runs, excess_usd = outlook_of(history, advice, injects=False, blocks=False).unnamed
    figure = "No recent run was dearer for the lack of it, but trials need it."
    if excess_usd > 0:
        figure = f"{counted(runs, 'run')} missed it. Their tokens cost {dollars(excess_usd)} more than on its models."
    question = f"The policy gives light work, such as Explore's, to a cheaper model. {figure} Put agents on the policy?"
    yes = _choice("Yes", "mode --inject --scope user", "Agents are put on the policy", "mode --no-inject --scope user")
    return Step(_INJECT, question, [yes, _NO])


def _run_limit(advice: Advice) -> Step:
    limit = advice.run_limit
    value = limit.usd if limit else _RUN_USD_WITHOUT_HISTORY
    figure = f" ${value} would have stopped {limit.would_have_stopped:,} of your {limit.runs:,} runs." if limit else ""
    question = f"A runaway agent can be told to report and stop.{figure} Limit what one agent may cost?"
    return _limit_step("Agent limit", question, "run_usd", value, f"${value}")


def _day_limit(days: list[float]) -> Step:
    value = max(1, math.ceil(_USUAL_DAYS_IN_A_LIMIT * median(days)))
    above = f"{sum(cost > value for cost in days)} of {counted(len(days), 'day')}"
    figure = f"Your usual day costs {dollars(median(days))} in all, and {above} passed ${value}."
    question = f"{figure} Stop and ask you when a day reaches that?"
    return _limit_step("Day limit", question, "total_day_usd", value, f"${value}")


def _wind_down(window: str) -> Step:
    question = f"Your plan: {window}. Its end cuts agents off with their work lost. Have them report before that?"
    return _limit_step("Plan", question, "plan.wind_down_at", _WIND_DOWN_PERCENT, f"{_WIND_DOWN_PERCENT}%")


def _limit_step(name: str, question: str, key: str, value: int, shown: str) -> Step:
    def setting(label: str, figure: str) -> Choice:
        undo = f"limits unset {key} --scope user"
        return _choice(label, f"limits set {key} {figure} --scope user", f"{key} is {figure}", undo)

    return Step(name, question, [setting(f"Yes, at {shown}", str(value)), _NO], own_figure=setting("", "{}"))


def _trials(project: Project, needs: str) -> Iterator[Step]:
    for offer in trials_worth_starting(project)[:_MOST_TRIALS]:
        agent = one_line(offer.agent)
        question = f"{agent}: {offer.figure} {offer.duration} Try {offer.candidate} on half of its runs?"
        start, undo = (command.removeprefix("model-guard ") for command in (offer.start, offer.undo))
        yield Step("Trial", question, [_choice("Yes", start, f"{agent} is on trial", undo), _NO], needs=needs)


def _cache(answer: Answer, since: datetime) -> Step:
    savings = " And ".join(map(why_words.offer, answer.fixes.applicable))
    question = f"A cache setting would have saved {savings} Write it to your settings?"
    return Step("Cache", question, [Choice("Yes", f"why --all-projects --since {since:%Y-%m-%d} --apply"), _NO])


def _delegation(offer: Invitation) -> Step:
    """It only points the way, since a key must be typed where no transcript sees it."""
    budget = f"{offer.monthly_limit_krw:,.0f} won a month"
    question = f"With an API key, Claude can ask GPT or Gemini for a second opinion, within {budget}. See how?"
    return Step("Delegation", question, [Choice("Yes", done=offer.how), _NO])


def _choice(label: str, arguments: str, outcome: str, undo: str) -> Choice:
    return Choice(label, arguments, f"{outcome}.\n  Undo: /model-guard {undo}")


def _daily_costs(history: History) -> list[float]:
    costs: Counter[date] = Counter()
    for run in (*history.runs, *history.main):
        costs[run.timestamp.astimezone().date()] += run.cost or 0
    return [usd(cost) for cost in costs.values() if cost]
