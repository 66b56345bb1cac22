"""Build the steps of `/model-guard setup`, each with its figure from the user's history.

The mod asks the user about each step, and runs it.
"""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from statistics import median
from typing import NamedTuple

from audit.analysis.advice.outlook import OffPolicy, outlook_of
from audit.analysis.advice.review import review
from audit.analysis.advice.run_limit import RunLimit
from audit.analysis.causes.answer import WhyAnswer
from audit.analysis.causes.fixes import Fix, is_better_than
from audit.analysis.causes.proposal import LEAST_SHARE, PROPOSAL_DAYS, Plan, Proposal, default_since
from audit.history import History, Selection
from audit.plan_readings import readings
from audit.pricing.price_list import usd
from claude_code.project import Project
from common.errors import UserError
from common.i18n import N_, localize, tr, tr_n
from hooks.server.messages import Choice, SetupPlan, Step
from hooks.slash_command import with_slash_commands
from model_guard.commands.audit.explaining import WhyQuery
from model_guard.commands.delegate.setting_up import invitation
from model_guard.terminal import one_line
from model_guard.trial_offers import Offer, trials_worth_starting
from model_guard.views import saver as saver_words
from model_guard.views import why_words
from model_guard.views.columns import dollars
from model_guard.views.policy import SWITCHES
from resolver.config.locations import user_config
from resolver.policy import load_policy
from resolver.policy_data import Policy
from resolver.problems import config_notice, is_in_file

_INJECT = N_("Models")
_MOST_QUESTIONS = 3
_USUAL_DAYS_IN_A_LIMIT = 2
_WIND_DOWN_PERCENT = 95


class _Saving(NamedTuple):
    worth_usd: float
    step: Step


def setup_plan(project: Project) -> SetupPlan:
    policy = load_policy(project)
    if policy["error"]:
        return SetupPlan([], [], [with_slash_commands(localize(config_notice(policy)))])
    since = default_since()
    try:
        answer = WhyQuery(project, Selection(since), all_projects=True).answer()
        steps = _steps(project, policy, answer, since)[:_MOST_QUESTIONS]
    except (UserError, OSError) as error:
        return SetupPlan([], [], [with_slash_commands(tr("Setup could not read your history: {error}", error=error))])
    opening = why_words.summary(answer)
    if not opening:
        opening = [
            tr(
                "No sessions were found in the last {days} days. Run this again after a few days of work.",
                days=PROPOSAL_DAYS,
            )
        ]
    elif not steps:
        opening.append(
            tr("No setting would have made a real difference to these sessions, so there is nothing to set up.")
        )
    elif not answer.fixes.saver and not any(policy["saver"].values()):
        opening.append(saver_words.NOTHING_TO_GAIN)
    return SetupPlan(opening, steps, list(_closing(project, policy)))


def _closing(project: Project, policy: Policy) -> Iterator[str]:
    if barred_at := _where_inject_is_barred(policy):
        yield tr(
            "{place} switches inject off here, so setup does not offer cheaper models for agents.", place=barred_at
        )
    if delegation := invitation(project):
        yield tr(
            "With an API key, Claude can also ask GPT or Gemini for a second opinion (delegation). {how}",
            how=delegation.how,
        )
    yield tr("Run /model-guard to watch this session's cost, or /model-guard help for all commands.")


def _where_inject_is_barred(policy: Policy) -> str:
    """Return the place of a setting that switches it off and outranks the user's, or ""."""
    place = policy["places"].get(SWITCHES["inject"], "")
    return "" if policy["inject"] or is_in_file(place, user_config()) else place


def _steps(project: Project, policy: Policy, answer: WhyAnswer, since: datetime) -> list[Step]:
    """Return the steps that would have done something: savings, the largest first, then a trial, then limits."""
    history = answer.history
    advice = review(history.scanned_runs, history.prices, project)
    savings = list(_best_setting(project, answer, since))
    trials: list[Step] = []
    if history.runs and not _where_inject_is_barred(policy):
        needs = "" if policy["inject"] else tr(_INJECT)
        trials = [_trial(offer, needs) for offer in trials_worth_starting(project)[:1]]
        missed = outlook_of(history, advice, injects=False, blocks=False).unnamed
        if needs and (trials or round(missed.excess_usd, 2) > 0):
            savings.append(_Saving(missed.excess_usd, _inject(missed)))
    savings.sort(key=lambda saving: -saving.worth_usd)
    return [*(saving.step for saving in savings), *trials, *_limits(policy, history, advice.run_limit)]


def _best_setting(project: Project, answer: WhyAnswer, since: datetime) -> Iterator[_Saving]:
    """Yield the saver or a fix. They overlap, so after one of them the other's figure would be wrong."""
    fixes, saver = answer.fixes, answer.fixes.saver
    least = answer.explanation.cost * LEAST_SHARE
    fix = next((fix for fix in fixes.offered if fix.can_be_applied and fix.saving >= least), None)
    if saver and not (fix and is_better_than(saver, fix)):
        yield _Saving(usd(saver.best.saving), _saver(project, saver))
    elif fix:
        yield _Saving(usd(fix.saving), _fix(fix, since))


def _saver(project: Project, proposal: Proposal) -> Step:
    best, alone = proposal.best, proposal.pings_alone
    question = [saver_words.estimate(proposal)]
    if best.settings["keep_warm"]:
        question.append(
            tr(
                "While you are away, the saver sends tiny keep-alive requests, so that the prompt cache does not "
                "expire and you do not pay to rebuild it."
            )
        )
    if best.compacts:
        question.append(
            tr_n(
                "It compacts (summarizes) long conversations between tasks: {count:,} time in these sessions.",
                "It compacts (summarizes) long conversations between tasks: {count:,} times in these sessions.",
                best.compactions,
            )
        )
        question.append(tr(saver_words.WHAT_COMPACTION_CHANGES))
    else:
        question.append(_no_side_effect())
    question += saver_words.update_needed(project)
    choices = [_turning_on(tr("Yes: save about {saving}", saving=dollars(usd(best.saving))), best)]
    if best.compacts and alone:
        choices.append(
            _turning_on(
                tr("Keep-alive only: save about {saving}, with no summarizing", saving=dollars(usd(alone.saving))),
                alone,
            )
        )
    return Step(tr("Saver"), " ".join([*question, tr("Turn it on?")]), [*choices, _no()])


def _no() -> Choice:
    return Choice(tr("No"))


def _no_side_effect() -> str:
    return tr("That changes nothing that Claude sees.")


def _turning_on(label: str, plan: Plan) -> Choice:
    figures = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in plan.settings.items())
    return _choice(label, f"saver on {figures}", "\n".join(saver_words.describe_settings(plan.settings)), "saver off")


def _fix(fix: Fix, since: datetime) -> Step:
    question = tr(
        "One Claude Code setting would have saved about {saving}: {purpose}. {effect} Change this setting?",
        saving=why_words.money(fix.saving),
        purpose=fix.purpose,
        effect=fix.risk or _no_side_effect(),
    )
    arguments = f"why --all-projects --since {since:%Y-%m-%d} --apply --fix {fix.setting}"
    return Step(tr("Setting"), question, [Choice(tr("Yes"), arguments), _no()])


def _inject(missed: OffPolicy) -> Step:
    figure = tr(
        "That would not have saved anything in your recent sessions, but the next question, about testing a cheaper "
        "model, needs it."
    )
    if round(missed.excess_usd, 2) > 0:
        figure = tr_n(
            "For the same tokens, {count:,} recent run would have cost {saving} less.",
            "For the same tokens, {count:,} recent runs would have cost {saving} less.",
            missed.runs,
            saving=dollars(missed.excess_usd),
        )
    question = tr(
        "Claude hands some tasks to agents, which usually run on your main model. Model Guard can give a cheaper "
        "model to those that do light work, such as Explore. Quality may be lower. {figure} Turn this on?",
        figure=figure,
    )
    outcome = tr(
        "Agents now follow the model policy, which gives light work a cheaper model. To see it: /model-guard profile"
    )
    return Step(
        tr(_INJECT),
        question,
        [_choice(tr("Yes"), "mode --inject --scope user", outcome, "mode --no-inject --scope user"), _no()],
    )


def _trial(offer: Offer, needs: str) -> Step:
    agent = one_line(offer.agent)
    model, _, effort = offer.candidate.partition("/")
    question = tr(
        "The {agent} agent might cost less on {candidate}, though quality may be lower. {figure} A trial (A/B test) "
        "tries that in a random half of the turns that use this agent, and compares the cost. {duration} "
        "Start the trial?",
        agent=agent,
        candidate=tr("{model} at {effort} effort", model=model, effort=effort) if effort else model,
        figure=offer.figure,
        duration=offer.duration,
    )
    start, undo = (command.removeprefix("model-guard ") for command in (offer.start, offer.undo))
    return Step(
        tr("Trial"),
        question,
        [
            _choice(
                tr("Yes"),
                start,
                tr("The trial for {agent} has started. To see the result: /model-guard trial", agent=agent),
                undo,
            ),
            _no(),
        ],
        needs=needs,
    )


def _limits(policy: Policy, history: History, run_limit: RunLimit | None) -> Iterator[Step]:
    """Yield each limit that is not set yet, and that this history would have reached."""
    keys = {limit["key"] for limit in policy["limits"] if not limit["agent"]}
    if "run_usd" not in keys and run_limit and run_limit.would_have_stopped:
        value = run_limit.usd
        figure = tr(
            "{above:,} of your {runs:,} agent runs cost more than ${value}.",
            above=run_limit.would_have_stopped,
            runs=run_limit.runs,
            value=value,
        )
        question = tr(
            "{figure} Tell an agent to stop and report its results when it reaches ${value}? You can also type "
            "another amount.",
            figure=figure,
            value=value,
        )
        yield _limit_step(tr("Agent limit"), question, "run_usd", value, f"${value}")
    if "total_day_usd" not in keys and (days := _daily_costs(history)):
        value = max(1, math.ceil(_USUAL_DAYS_IN_A_LIMIT * median(days)))
        if above := sum(cost > value for cost in days):
            figure = tr(
                "Your usual day costs {usual}, and {above} of {days} days cost more than ${value}.",
                usual=dollars(median(days)),
                above=above,
                days=len(days),
                value=value,
            )
            question = tr(
                "{figure} Pause and ask you when a day reaches ${value}? You can also type another amount.",
                figure=figure,
                value=value,
            )
            yield _limit_step(tr("Day limit"), question, "total_day_usd", value, f"${value}")
    fullest = max((reading.percent for reading in readings(datetime.now(UTC))), default=0)
    if "wind_down_at" not in keys and history.runs and fullest >= _WIND_DOWN_PERCENT:
        figure = tr(
            "You reached {percent:.0f}% of your plan's usage limit this week. Running agents lose their work when you "
            "hit the limit.",
            percent=fullest,
        )
        question = tr(
            "{figure} Tell them to stop and report their results at {percent}%?",
            figure=figure,
            percent=_WIND_DOWN_PERCENT,
        )
        yield _limit_step(tr("Plan limit"), question, "plan.wind_down_at", _WIND_DOWN_PERCENT, f"{_WIND_DOWN_PERCENT}%")


def _limit_step(name: str, question: str, key: str, value: int, shown: str) -> Step:
    def setting(label: str, figure: str) -> Choice:
        undo = f"limits unset {key} --scope user"
        return _choice(
            label,
            f"limits set {key} {figure} --scope user",
            tr("Limit saved: {key} is {figure}. To see your limits: /model-guard limits", key=key, figure=figure),
            undo,
        )

    return Step(
        name, question, [setting(tr("Yes, at {shown}", shown=shown), str(value)), _no()], own_figure=setting("", "{}")
    )


def _choice(label: str, arguments: str, outcome: str, undo: str) -> Choice:
    return Choice(label, arguments, outcome + "\n  " + tr("Undo: /model-guard {undo}", undo=undo))


def _daily_costs(history: History) -> list[float]:
    costs: Counter[date] = Counter()
    for run in (*history.runs, *history.main):
        costs[run.timestamp.astimezone().date()] += run.cost or 0
    return [usd(cost) for cost in costs.values() if cost]
