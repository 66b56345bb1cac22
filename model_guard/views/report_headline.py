"""The answer with which every view of a report begins."""

from collections.abc import Iterator
from typing import NamedTuple

from audit.analysis.advice.outlook import Outlook
from audit.analysis.next_steps import Step
from audit.analysis.report import Report
from model_guard.views.columns import count, counted, dollars, percent


class Fact(NamedTuple):
    label: str
    figure: str
    detail: str  # short enough to follow the other two in 80 columns
    is_lower_bound: bool = False
    is_gain: bool = False

    @property
    def stated(self) -> str:
        return f"at least {self.figure}" if self.is_lower_bound else self.figure


class Headline(NamedTuple):
    caption: str
    facts: list[Fact]
    step: Step | None


def headline_of(report: Report, outlook: Outlook, step: Step | None) -> Headline:
    facts = list(_costs(report))
    if report.total["cost_usd"] is not None:
        facts += [*_saved(report, outlook), _still_to_save(outlook, report.knows_the_guard)]
    source = "the guard's logs" if report.knows_the_guard else "transcripts, under today's policy"
    return Headline(_caption(report, source), [*facts, *_limits(report)], step)


def what_if_headline_of(report: Report, profile: str, policy_file: str, step: Step | None) -> Headline:
    """For a what-if scan."""
    facts = list(_costs(report))
    if (excess := report.total["excess_usd"]) is not None:
        detail = f"an estimate: {counted(report.total['off_policy'], 'run')} on another model"
        facts.append(Fact("Would add" if excess < 0 else "Would save", dollars(abs(excess)), detail))
    what_if = " and ".join(filter(None, (profile and f"profile {profile}", policy_file)))
    return Headline(_caption(report, f"transcripts, as if under {what_if}"), [*facts, *_limits(report)], step)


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
        lacks_main = report.incomplete_main_requests or report.sessions_without_main or report.unpriced_models
        lacks_some = lacks_agents or bool(lacks_main)
        yield Fact("Whole bill", dollars(main + (agents or 0)), f"{dollars(main)} in the main conversation", lacks_some)
    if agents is not None:
        runs = counted(total["runs"], "run")
        detail = f"in {runs}" if share is None else f"{percent(share)} of the bill, in {runs}"
        yield Fact("Agents", dollars(agents), detail, lacks_agents)
    elif total["spawns"]:
        yield Fact("Spawns", count(total["spawns"]), "no run of theirs has a known cost")


def _saved(report: Report, outlook: Outlook) -> Iterator[Fact]:
    """Only the guard's logs tell what it saved. Transcripts tell what it would have."""
    if not report.knows_the_guard:
        if outlook.past_excess_usd > 0:
            detail = "an estimate, had the policy always held"
            yield Fact("Would have saved", dollars(outlook.past_excess_usd), detail, is_gain=True)
        return
    saved, corrected = report.total["saved_usd"] or 0, report.total["injected"] or 0
    if saved < 0:
        detail = "an estimate: the policy raised some agents"
    elif saved or corrected:
        detail = f"an estimate, from {counted(corrected, 'corrected spawn')}"
    else:
        detail = "the guard has corrected no spawn yet"
    yield Fact("Saved", dollars(saved), detail, is_gain=saved > 0)


def _still_to_save(outlook: Outlook, knows_the_guard: bool) -> Fact:
    by_rules, by_enforcing = outlook.advice.saving_usd, outlook.excess_usd
    if outlook.saving_usd < 0:
        detail = f"the policy's models would add {dollars(-outlook.saving_usd)}"
    elif by_rules and by_enforcing > 0:
        detail = f"an estimate; {dollars(by_rules)} of it needs new rules"
    elif by_rules:
        detail = f"an estimate, with {counted(len(outlook.advice.suggestions), 'new rule')}"
    elif by_enforcing:
        detail = f"an estimate, from {counted(outlook.off_policy_runs, 'run')} off policy"
    elif outlook.past_excess_usd > 0 and knows_the_guard:
        detail = "the excess came before the corrections began"
    elif outlook.past_excess_usd > 0:
        detail = "as long as the guard applies the policy"
    else:
        detail = "these runs show no further saving"
    return Fact("Still to save", dollars(max(outlook.saving_usd, 0)), detail)


def _limits(report: Report) -> Iterator[Fact]:
    if limited := report.total["limited"]:
        yield Fact("Limited", counted(limited, "spawn"), "refused at a limit")
    if stopped := report.total["stopped"]:
        detail = "wound down at a limit" if report.knows_the_guard else "would have passed run_usd"
        yield Fact("Stopped", counted(stopped, "run"), detail)
