"""The summary at the top of every report. In a terminal it takes at most 24 rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from audit.analysis.causes.explanation import MAIN, Explanation
from audit.analysis.next_steps import NextStep
from audit.analysis.report import CostReport
from audit.analysis.unusual_day import UnusualDay, unusual_day
from audit.guard_logs import RUNS, SPAWNS
from audit.history import PricedRun
from audit.pricing.price_list import usd
from claude_code.names import family, is_above
from common.i18n import N_, tr, tr_n
from model_guard.views import why_words
from model_guard.views.columns import Table, count, dollars, money, percent, short_count
from model_guard.views.report_notes import uncounted_replies
from model_guard.views.report_tables import agents_are_minor
from model_guard.views.saver import estimate
from model_guard.views.savings import less_or_more, saving_line

_LONGEST_NAME = 40
_WORTH = {
    "replayed": N_("With that setting, the same requests would have cost {amount}."),
    "estimated": N_("Estimated from your history: this work would have cost {amount}."),
    "repriced": N_("Estimated from model prices: the same tokens would have cost {amount}."),
}


class Fact(NamedTuple):
    label: str
    figure: str
    detail: str
    is_lower_bound: bool = False
    is_gain: bool = False

    @property
    def stated(self) -> str:
        return tr("at least {amount}", amount=self.figure) if self.is_lower_bound else self.figure


class Headline(NamedTuple):
    caption: str
    facts: list[Fact]
    step: NextStep | None
    causes: Sequence[Fact] = ()
    unusual_day: str = ""
    tables: Sequence[Table] = ()  # shown before the report's own


def headline_of(report: CostReport, explanation: Explanation, step: NextStep | None) -> Headline:
    facts = [*_costs(report), *_saved(report), *_corrections(report), *_escapes(report), *_limits(report)]
    causes, day = _causes(report, explanation), unusual_day(report.history)
    return Headline(_caption(report, _source(report)), facts, step, causes, _day(day) if day else "")


def what_if_headline_of(report: CostReport, profile: str, policy_file: str, step: NextStep | None) -> Headline:
    """Return the headline of a scan under another profile or policy file."""
    facts = list(_costs(report))
    if (excess := report.total["excess_usd"]) is not None:
        runs = report.total["off_policy"]
        detail = tr_n(
            "an estimate: {count:,} run on another model", "an estimate: {count:,} runs on another model", runs
        )
        facts.append(Fact(tr("Same tokens"), less_or_more(excess), detail))
    what_if = " + ".join(filter(None, (profile and tr("profile {name}", name=profile), policy_file)))
    source = tr("your transcripts, as if under {policy}", policy=what_if)
    return Headline(_caption(report, source), [*facts, *_limits(report)], step)


def heading_of(step: NextStep) -> str:
    return tr("Next, {purpose}", purpose=step.purpose)


def worth_of(step: NextStep) -> str:
    if step.saver:
        return estimate(step.saver)
    return tr(_WORTH[step.basis], amount=less_or_more(step.worth_usd))


def _source(report: CostReport) -> str:
    paths = report.history.paths
    if not report.knows_the_guard:
        return tr("your Claude Code transcripts")
    if all(path.endswith((SPAWNS, RUNS)) for path in paths):
        return tr("the guard's logs")
    return tr_n("{count:,} file", "{count:,} files", len(paths))


def _caption(report: CostReport, source: str) -> str:
    days = list(report.rows.get("day", ()))
    if not days:
        return tr("From {source}", source=source)
    return tr("{period}, from {source}", period=why_words.period(days[0], days[-1]), source=source)


def _costs(report: CostReport) -> Iterator[Fact]:
    total, history = report.total, report.history
    agents, main, share = total["cost_usd"], total["main_cost_usd"], total["subagent_share"]
    lacks_agents = bool(total["incomplete_requests"]) or any(run.unpriced_models for run in history.runs)
    if main is not None:
        lacks_some = bool(uncounted_replies(history) or history.sessions_without_main or history.unpriced_models)
        runs = [*history.runs, *history.main]
        detail = tr_n(
            "{count:,} session, {tokens} tokens",
            "{count:,} sessions, {tokens} tokens",
            len({run.session_id for run in runs}),
            tokens=short_count(sum(sum(run.tokens) for run in runs)),
        )
        yield Fact(tr("Total cost"), dollars(main + (agents or 0)), detail, lacks_some)
    if agents is not None:
        detail = tr_n("{count:,} run", "{count:,} runs", total["runs"])
        if share is not None:
            detail = tr("{share} of the total, in {runs}", share=percent(share), runs=detail)
        yield Fact(tr("Agents"), dollars(agents), detail, lacks_agents)
    elif total["spawns"]:
        yield Fact(tr("Agent starts"), count(total["spawns"]), tr("none has a known cost"))


def _causes(report: CostReport, explanation: Explanation) -> list[Fact]:
    """Return none if most of the bill is known only from logs or older exports, which have no causes."""
    bill = (report.total["cost_usd"] or 0) + (report.total["main_cost_usd"] or 0)
    if usd(explanation.cost - explanation.unexplained) <= bill / 2:
        return []
    return [
        Fact(
            why_words.label(each.cause),
            money(each.cost),
            f"{percent(usd(each.cost) / bill)}: {why_words.meaning(each.cause)}",
        )
        for each in why_words.largest_causes(explanation)
    ]


def _saved(report: CostReport) -> list[Fact]:
    """Return what the guard saved. Only its logs tell which runs it moved to another model."""
    if not report.knows_the_guard or report.total["cost_usd"] is None:
        return []
    if agents_are_minor(report) and report.savings.usd is None and not report.total["repriced_usd"]:
        return []
    line = saving_line(report.savings, report.total["repriced_usd"])
    return [Fact(line.label, line.figure, line.detail, is_gain=line.is_gain)]


def _corrections(report: CostReport) -> Iterator[Fact]:
    total = report.total
    if corrected := (total["injected"] or 0) + (total["blocked"] or 0):
        if left := total["uncorrected_rate"]:
            detail = tr("{share} of starts still did not follow the policy", share=percent(left))
        elif total["off_policy"] or total["unguarded"]:
            detail = tr("of those that the guard saw")
        else:
            detail = tr("no agent started on the wrong model")
        yield Fact(tr("Corrected"), _starts(corrected), detail)


def _escapes(report: CostReport) -> Iterator[Fact]:
    """Yield what ran off policy on a team's machines or without the guard, and what a team's machines ran unguarded."""
    runs = report.history.runs
    off_policy = [run for run in runs if run.off_policy and (run.label or run.unguarded)]
    unguarded = [run for run in runs if run.unguarded and run.label]
    named = None
    if off_policy:
        named = _most_expensive(off_policy)
        yield _escape(tr("Off policy"), off_policy, named, says_unguarded=named.unguarded)
    if unguarded:
        worst = _most_expensive(list(filter(_is_above_ceiling, unguarded)) or unguarded)
        if worst is not named or unguarded != off_policy:  # else it would repeat the line above
            yield _escape(tr("Unguarded"), unguarded, worst, says_unguarded=False)


def _most_expensive(runs: Sequence[PricedRun]) -> PricedRun:
    """Return the most expensive run of the label that spent most."""
    costs: Counter[str] = Counter()
    for run in runs:
        costs[run.label] += run.cost or 0
    return max(runs, key=lambda run: (costs[run.label], run.cost or 0))


def _is_above_ceiling(run: PricedRun) -> bool:
    return is_above(family(run.served_model) or run.served_model, run.ceiling)


def _escape(heading: str, runs: Sequence[PricedRun], named: PricedRun, *, says_unguarded: bool) -> Fact:
    model = family(named.served_model) or named.served_model
    what = tr("{model} above the ceiling", model=model) if _is_above_ceiling(named) else model
    who = named.label or tr("sessions")
    if says_unguarded:
        detail = tr("{who}, unguarded, ran {model}", who=who, model=what)
    else:
        detail = tr("{who} ran {model}", who=who, model=what)
    if others := len({run.label for run in runs}) - 1:
        detail = tr("{first}, and {count:,} more", first=detail, count=others)
    return Fact(heading, money(sum(run.cost or 0 for run in runs)), detail)


def _limits(report: CostReport) -> Iterator[Fact]:
    if limited := report.total["limited"]:
        yield Fact(tr("Refused"), _starts(limited), tr("at a spending limit"))
    if stopped := report.total["stopped"]:
        detail = tr("at a spending limit") if report.knows_the_guard else tr("would have gone over run_usd")
        yield Fact(tr("Stopped"), tr_n("{count:,} run", "{count:,} runs", stopped), detail)
    if ended := report.total["turns_ended"]:
        turns = tr_n("{count:,} turn", "{count:,} turns", ended)
        yield Fact(tr("Ended"), turns, tr("of the main conversation, at a spending limit"))


def _starts(number: int) -> str:
    return tr_n("{count:,} start", "{count:,} starts", number)


def _day(day: UnusualDay) -> str:
    first = day.runs[0]
    if first.agent == MAIN:
        what = tr_n("{count:,} session", "{count:,} sessions", len(day.runs))
    else:
        agent = why_words.cut(why_words.name_of(first), _LONGEST_NAME)
        what = tr_n("{count:,} run of {agent}", "{count:,} runs of {agent}", len(day.runs), agent=agent)
    if len(day.runs) == 1:
        what += f" ({why_words.short_id(first)})"
    rise = tr(
        "{day} cost {cost}, {times:,.0f} times the usual {usual}.",
        day=day.day,
        cost=dollars(day.cost_usd),
        times=day.cost_usd / day.usual_usd,
        usual=dollars(day.usual_usd),
    )
    values = {"cost": dollars(day.runs_usd), "runs": what}
    if day.cause:
        cause = why_words.label(day.cause).lower()
        return f"{rise} " + tr("{cost} of it was {runs}, mostly for {cause}.", cause=cause, **values)
    return f"{rise} " + tr("{cost} of it was {runs}.", **values)
