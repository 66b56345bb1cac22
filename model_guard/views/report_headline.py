"""The answer with which every view of a report begins. In a terminal it takes at most 24 rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from audit.analysis.causes.explanation import MAIN, Explanation
from audit.analysis.next_steps import Step
from audit.analysis.report import Report
from audit.analysis.unusual_day import UnusualDay, unusual_day
from audit.guard_logs import RUNS, SPAWNS
from audit.pricing.price_list import usd
from claude_code.names import family, is_above
from model_guard.views import why_words
from model_guard.views.columns import Table, count, counted, dollars, percent
from model_guard.views.report_notes import uncounted_replies
from model_guard.views.savings import saving_line

_LONGEST_NAME = 40
_WORTH = {
    "replayed": "Replayed with that, these requests cost {}.",
    "estimated": "By an estimate, this work would have cost {}.",
    "repriced": "At the other models' prices, the same tokens cost {}: an estimate.",
}


class Fact(NamedTuple):
    label: str
    figure: str
    detail: str
    is_lower_bound: bool = False
    is_gain: bool = False

    @property
    def stated(self) -> str:
        return f"at least {self.figure}" if self.is_lower_bound else self.figure


class Headline(NamedTuple):
    caption: str
    facts: list[Fact]
    step: Step | None
    causes: Sequence[Fact] = ()
    unusual_day: str = ""
    tables: Sequence[Table] = ()  # shown before the report's own


def headline_of(report: Report, explanation: Explanation, step: Step | None) -> Headline:
    facts = [*_costs(report), *_saved(report), *_corrections(report), *_escapes(report), *_limits(report)]
    causes, day = _causes(report, explanation), unusual_day(report.history)
    return Headline(_caption(report, _source(report)), facts, step, causes, _day(day) if day else "")


def what_if_headline_of(report: Report, profile: str, policy_file: str, step: Step | None) -> Headline:
    """For a what-if scan."""
    facts = list(_costs(report))
    if (excess := report.total["excess_usd"]) is not None:
        figure = f"{dollars(abs(excess))} {'more' if excess < 0 else 'less'}"
        detail = f"an estimate: {counted(report.total['off_policy'], 'run')} on another model"
        facts.append(Fact("Same tokens", figure, detail))
    what_if = " and ".join(filter(None, (profile and f"profile {profile}", policy_file)))
    return Headline(_caption(report, f"transcripts, as if under {what_if}"), [*facts, *_limits(report)], step)


def worth_of(step: Step) -> str:
    amount = f"{dollars(abs(step.worth_usd))} {'less' if step.worth_usd > 0 else 'more'}"
    return _WORTH[step.basis].format(amount)


def _source(report: Report) -> str:
    paths = report.history.paths
    if not report.knows_the_guard:
        return "transcripts, under today's policy"
    return "the guard's logs" if all(path.endswith((SPAWNS, RUNS)) for path in paths) else counted(len(paths), "file")


def _caption(report: Report, source: str) -> str:
    days = list(report.rows.get("day", ()))
    if not days:
        return f"From {source}"
    period = days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"
    return f"{period}, from {source}"


def _costs(report: Report) -> Iterator[Fact]:
    total = report.total
    agents, main, share = total["cost_usd"], total["main_cost_usd"], total["subagent_share"]
    lacks_agents = bool(total["incomplete_requests"]) or any(run.unpriced_models for run in report.history.runs)
    if main is not None:
        history = report.history
        lacks_some = bool(uncounted_replies(history) or history.sessions_without_main or history.unpriced_models)
        yield Fact("Whole bill", dollars(main + (agents or 0)), f"{dollars(main)} in the main conversation", lacks_some)
    if agents is not None:
        runs = counted(total["runs"], "run")
        detail = f"in {runs}" if share is None else f"{percent(share)} of the bill, in {runs}"
        yield Fact("Agents", dollars(agents), detail, lacks_agents)
    elif total["spawns"]:
        yield Fact("Spawns", count(total["spawns"]), "no run of theirs has a known cost")


def _causes(report: Report, explanation: Explanation) -> list[Fact]:
    """Return none where most of the bill is known only from logs or older exports, which have no causes."""
    bill = (report.total["cost_usd"] or 0) + (report.total["main_cost_usd"] or 0)
    if usd(explanation.cost - explanation.unexplained) <= bill / 2:
        return []
    facts = []
    for cause in why_words.largest_causes(explanation):
        detail = ": ".join(filter(None, (percent(usd(cause.cost) / bill), why_words.parts_of(cause))))
        facts.append(Fact(why_words.label(cause.cause), why_words.money(cause.cost), detail))
    return facts


def _saved(report: Report) -> list[Fact]:
    """Only the guard's logs tell which runs it moved."""
    if not report.knows_the_guard or report.total["cost_usd"] is None:
        return []
    line = saving_line(report.savings, report.total["repriced_usd"])
    return [Fact(line.label, line.figure, line.detail, is_gain=line.is_gain)]


def _corrections(report: Report) -> Iterator[Fact]:
    total = report.total
    if corrected := (total["injected"] or 0) + (total["blocked"] or 0):
        left = total["uncorrected_rate"]
        detail = f"{percent(left)} of the calls still missed the policy" if left else "no call got past the policy"
        if not left and (total["off_policy"] or total["unguarded"]):
            detail = "of those that the guard saw"
        yield Fact("Corrected", counted(corrected, "spawn"), detail)


def _escapes(report: Report) -> Iterator[Fact]:
    """Yield what ran off policy on a pool's machines or without the guard, or else what ran unguarded."""
    runs = report.history.runs
    off_policy = [run for run in runs if run.off_policy and (run.label or run.unguarded)]
    if not (escaped := off_policy or [run for run in runs if run.unguarded and run.label]):
        return
    costs: Counter[str] = Counter()
    for run in escaped:
        costs[run.label] += run.cost or 0
    first, *others = (label for label, _ in costs.most_common())
    worst = max((run for run in escaped if run.label == first), key=lambda run: run.cost or 0)
    model = family(worst.served_model) or worst.served_model
    what = f"{model} above the ceiling" if is_above(model, worst.ceiling) else model
    who = f"{first or 'sessions'}{', unguarded,' if worst.unguarded and off_policy else ''}"
    detail = f"{who} ran {what}" + (f", and {len(others):,} more" if others else "")
    yield Fact("Off policy" if off_policy else "Unguarded", dollars(usd(costs.total())), detail)


def _limits(report: Report) -> Iterator[Fact]:
    if limited := report.total["limited"]:
        yield Fact("Limited", counted(limited, "spawn"), "refused at a limit")
    if stopped := report.total["stopped"]:
        detail = "wound down at a limit" if report.knows_the_guard else "would have passed run_usd"
        yield Fact("Stopped", counted(stopped, "run"), detail)
    if ended := report.total["turns_ended"]:
        yield Fact("Ended", counted(ended, "turn"), "of the main conversation, at a limit")


def _day(day: UnusualDay) -> str:
    first, times = day.runs[0], day.cost_usd / day.usual_usd
    if first.agent == MAIN:
        what = counted(len(day.runs), "main conversation")
    else:
        what = f"{counted(len(day.runs), 'run')} of {why_words.cut(why_words.name_of(first), _LONGEST_NAME)}"
    which = f" ({why_words.short_id(first)})" if len(day.runs) == 1 else ""
    cause = f", mostly for {why_words.label(day.cause).lower()}" if day.cause else ""
    return (
        f"{day.day} cost {dollars(day.cost_usd)}, {times:,.0f} times the usual {dollars(day.usual_usd)}. "
        f"{dollars(day.runs_usd)} of it was {what}{which}{cause}."
    )
