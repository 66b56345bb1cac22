"""Build the words and tables of `audit why`, which the terminal and the page both show."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from audit.analysis import next_steps
from audit.analysis.causes.attribution import UNSTATED_EFFORT
from audit.analysis.causes.explanation import HELPERS, MAIN, CauseCost, ExplainedRun, Explanation
from audit.analysis.causes.fixes import Fix, Withheld
from audit.plan_readings import window_name
from audit.pricing.price_list import Picodollars
from common.i18n import N_, localize, tr, tr_n
from model_guard.terminal import one_line
from model_guard.views.columns import Table, count, percent
from model_guard.views.columns import money as money
from model_guard.views.report_notes import uncounted_notes
from model_guard.views.saver import comparison

if TYPE_CHECKING:  # a report uses a few texts from here, and should not import the rest
    from audit.analysis.causes.answer import WhyAnswer
    from audit.analysis.causes.close_up import CloseUp, CostlyStep
    from audit.analysis.causes.plan_shares import WindowShares
    from audit.analysis.causes.proposal import Proposal

_PARTS = {
    MAIN: N_("main conversation"),
    HELPERS: N_("internal tasks"),
    "outside_transcripts": N_("outside transcripts"),
    "system": N_("system and tools"),
    "ping": N_("keep-alive requests"),
}
_REASONS = {
    "expired": N_("cache expired"),
    "model": N_("model changed"),
    "compaction": N_("compaction"),
    "tools": N_("tools changed"),
    "system": N_("system prompt changed"),
    "messages": N_("history changed"),
    "effort": N_("effort changed"),
    "disabled": N_("caching off"),
    "other": N_("prompt changed"),
}
_CAUSES = {  # each one's label and meaning
    "output": (N_("Output"), N_("what the model wrote, including its thinking")),
    "startup": (N_("Start-up"), N_("system prompt, tools, CLAUDE.md, first message")),
    "tool_results": (N_("Tool results"), N_("files and command output that Claude read")),
    "injected": (N_("Added text"), N_("text added by Claude Code, skills or hooks")),
    "conversation": (N_("Conversation"), N_("earlier messages, resent with every request")),
    "cache_rebuilds": (N_("Cache rebuilds"), N_("context paid for again after a cache miss")),
    "extras": (N_("Extras"), N_("searches, advisors and background requests")),
}
_WITHHELD = {
    "already_set": N_("It is already set, in {place}."),
    "managed": N_("Your organization sets it, in {place}."),
    "loses_elsewhere": N_("It is not offered, because it would cost {loss} more without the filters."),
    "subscription": N_("It is not offered on a subscription, because each five-minute break would cost more."),
}
_SHORT_ID = 8
_MOST_CAUSES = 3
_LEAST_SHARE = 0.01
_MOST_AGENTS = 5
_LABEL_WIDTH = 15
_MOST_PARTS = 2
_LONGEST_SUBJECT = 100


def label(cause: str) -> str:
    return tr(_CAUSES[cause][0])


def meaning(cause: str) -> str:
    return tr(_CAUSES[cause][1])


def parts_of(cause: CauseCost) -> str:
    """Return its largest parts, as in "Read $3.10, Bash $0.42". Details replace them if they cover most of it."""
    names = _REASONS if cause.cause == "cache_rebuilds" else _PARTS
    is_detailed = len(cause.parts) == 1 or cause.cause == "injected"
    is_detailed &= sum(detail.cost for detail in cause.details) > cause.cost / 2
    parts = (cause.details if is_detailed else cause.parts)[:_MOST_PARTS]
    if len(parts) != 1:
        return ", ".join(f"{_name(part.name, names)} {money(part.cost)}" for part in parts)
    name = parts[0].name
    if cause.cause == "output":
        return tr("all at the default effort") if name == UNSTATED_EFFORT else tr("all at {level} effort", level=name)
    return tr("results of {tool}", tool=name) if cause.cause == "tool_results" else _name(name, names)


def headline(answer: WhyAnswer) -> str:
    explanation, close_up = answer.explanation, answer.close_up
    largest = explanation.causes[0]
    return tr(
        "{subject} cost {cost}. The largest part, {share}, was {cause}: {meaning}.",
        subject=_subject(close_up, explanation) if close_up else _sessions(answer),
        cost=money(explanation.cost),
        share=percent(largest.cost / explanation.cost),
        cause=label(largest.cause).lower(),
        meaning=meaning(largest.cause),
    )


def summary(answer: WhyAnswer) -> list[str]:
    """Return a line for the total cost, and one for each of its largest causes."""
    explanation = answer.explanation
    if not explanation.runs:
        return []
    rows = (
        f"  {padded(label(cause.cause), _LABEL_WIDTH)}{money(cause.cost):>10}  {meaning(cause.cause)}"
        for cause in largest_causes(explanation)
    )
    return [tr("{sessions} cost {cost}, mostly for:", sessions=_sessions(answer), cost=money(explanation.cost)), *rows]


def legend(explanation: Explanation) -> list[str]:
    """Return a line that explains each cause in the table."""
    causes = (each.cause for each in explanation.causes if each.cost)
    return [f"  {padded(label(cause), _LABEL_WIDTH)} {meaning(cause)}" for cause in causes]


def largest_causes(explanation: Explanation) -> list[CauseCost]:
    return [cause for cause in explanation.causes[:_MOST_CAUSES] if cause.cost >= explanation.cost * _LEAST_SHARE]


def plan_note(shares: WindowShares) -> str:
    window = shares.window
    values = {"window": window_name(window.window), "percent": window.percent}
    if window.resets_at and window.resets_at <= datetime.now().astimezone():
        time = clock(window.resets_at.timestamp())
        status = tr("Your plan's {window} limit reached {percent:.0f}% before it reset at {time}.", time=time, **values)
    else:
        status = tr("Your plan's {window} limit is {percent:.0f}% used.", **values)
    agents = (f"{_name(agent, _PARTS)} {percent(share / 100)}" for agent, share in shares.agents[:_MOST_AGENTS])
    return f"{status} " + tr("Estimated shares of it: {shares}.", shares=", ".join(agents))


def causes(explanation: Explanation) -> Table:
    rows = [
        [label(cause.cause), parts_of(cause), money(cause.cost), percent(cause.cost / explanation.cost)]
        for cause in explanation.causes
        if cause.cost
    ]
    return Table("", [tr("Cause"), tr("Largest parts"), tr("Cost"), tr("Share")], rows, [], text_columns=2)


def by_label(explanation: Explanation) -> Table:
    rows = [
        [name or "(none)", label(own.causes[0].cause), money(own.cost), percent(own.cost / explanation.cost)]
        for name, own in explanation.by_label().items()
    ]
    return Table(
        tr("Cost by label"), [tr("Label"), tr("Largest cause"), tr("Cost"), tr("Share")], rows, [], text_columns=2
    )


def offer(fix: Fix) -> str:
    return _offer(fix.saving, fix.purpose, is_exact=fix.basis == "replayed")


def offer_and_risk(fix: Fix) -> str:
    return f"{offer(fix)} {localize(fix.risk)}".strip()


def saver_offer(proposal: Proposal) -> str:
    best = proposal.best
    if not best.compacts:
        purpose = tr("turn on the saver, which keeps the cache from expiring while you are away")
    elif best.settings["keep_warm"]:
        purpose = tr(
            "turn on the saver, which keeps the cache from expiring while you are away, "
            "and compacts (summarizes) long conversations between tasks"
        )
    else:
        purpose = tr("turn on the saver, which compacts (summarizes) long conversations between tasks")
    offer = _offer(best.saving, purpose, is_exact=False)
    return f"{offer} {comparison(proposal)} " + tr("To see the proposal (this changes nothing):")


def saver_command(answer: WhyAnswer) -> str:
    return next_steps.saver_command(answer.history)


def _offer(saving: Picodollars, purpose: str, *, is_exact: bool) -> str:
    if is_exact:
        return tr("{saving}: {purpose}.", saving=money(saving), purpose=purpose)
    return tr("About {saving} (an estimate): {purpose}.", saving=money(saving), purpose=purpose)


def line_of(fix: Fix) -> str:
    """Return the fix as it is written in an agent's file, or in a settings file."""
    group, _, key = fix.setting.rpartition(".")
    if fix.agent:
        line = f"{key}: {json.dumps(fix.value)}"
        return f"{group}: {{{line}}}" if group else line
    line = f'"{key}": {json.dumps(fix.value)}'
    return f'"{group}": {{{line}}}' if group else line


def withheld_note(withheld: Withheld) -> str:
    fix = withheld.fix
    reason = tr(_WITHHELD[withheld.reason], place=fix.place, loss=money(withheld.loss))
    saving = tr("To {purpose} would have saved {saving} here.", purpose=fix.purpose, saving=money(fix.saving))
    return f"{saving} {reason}"


def refusal(fix: Fix, loss: Picodollars, local_file: str = "") -> str:
    advice = f"\nFor this project alone, add it to {local_file}\n  {line_of(fix)}" if local_file else ""
    return (
        f"{fix.setting} was not set. It would have saved {money(fix.saving)} here, but cost {money(loss)} more over "
        f"the whole history of all your projects.{advice}"
    )


def most_expensive_runs(explanation: Explanation, most: int) -> Table:
    rows = [
        [short_id(run), name_of(run), _day(run), label(run.largest_cause), money(run.cost)]
        for run in explanation.runs[:most]
    ]
    headers = ["ID", tr("Agent"), tr("Day"), tr("Largest cause"), tr("Cost")]
    if any(run.agent != MAIN for run in explanation.runs[:most]):
        return Table(tr("Most expensive runs"), headers, rows, [], text_columns=4)
    headers, *rows = ([first, *rest] for first, _, *rest in (headers, *rows))
    return Table(tr("Most expensive sessions"), headers, rows, [], text_columns=3)


def most_expensive_steps(close_up: CloseUp, most: int) -> Table:
    rows = [
        [f"{_whose(step.run, close_up)}{step.moment.number}", _what(step), count(step.tokens), money(step.cost)]
        for step in close_up.most_expensive_steps[:most]
    ]
    return Table(
        tr("Most expensive steps"), [tr("Request"), tr("What"), tr("Tokens"), tr("Cost")], rows, [], text_columns=2
    )


def repeats(close_up: CloseUp, most: int) -> Table:
    rows = [
        [f"{_whose(each.run, close_up)}{each.tool} {cut(each.subject)}".strip(), count(each.times), money(each.cost)]
        for each in close_up.repeats[:most]
    ]
    return Table(tr("Repeated calls"), [tr("Call"), tr("Times"), tr("Cost of repeats")], rows, [])


def notes(answer: WhyAnswer) -> Iterator[str]:
    history = answer.history
    if answer.close_up and not answer.close_up.has_transcript:
        yield tr("The transcript was deleted, so the task's name and the repeated calls are not known.")
    yield from uncounted_notes(history)
    if unpriced := history.unpriced_models:
        yield tr("These models have no price, so the costs leave them out: {models}.", models=", ".join(unpriced))
    if unexplained := answer.explanation.unexplained:
        yield tr("Extras include {cost} from runs for which only the total is known.", cost=money(unexplained))


def short_id(run: ExplainedRun) -> str:
    """Return the start of a run's ID. An internal task's starts with its job, so it is returned whole."""
    return run.first.agent_id if run.agent == HELPERS else run.first.agent_id[:_SHORT_ID]


def name_of(run: ExplainedRun) -> str:
    return _name(run.agent, _PARTS)


def _name(key: str, names: dict[str, str]) -> str:
    return tr(names[key]) if key in names else key


def period(first_day: str, last_day: str) -> str:
    return first_day if first_day == last_day else tr("{first} to {last}", first=first_day, last=last_day)


def clock(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%m-%d %H:%M}" if seconds > 0 else "-"


def _day(run: ExplainedRun) -> str:
    return f"{run.first.timestamp.astimezone():%m-%d}"


def _sessions(answer: WhyAnswer) -> str:
    times = [run.timestamp for run in (*answer.history.runs, *answer.history.main)]
    first, last = (f"{time.astimezone():%Y-%m-%d}" for time in (min(times), max(times)))
    sessions = len({run.first.session_id for run in answer.explanation.runs})
    return f"{tr_n('{count:,} session', '{count:,} sessions', sessions)} ({period(first, last)})"


def _subject(close_up: CloseUp, explanation: Explanation) -> str:
    run, task = close_up.run, f' "{cut(close_up.task)}"' if close_up.task else ""
    if run.agent == MAIN or len(explanation.runs) > 1:
        return tr("Session {id}", id=run.first.session_id[:_SHORT_ID]) + (task if run.agent == MAIN else "")
    return tr("Run {id} of {agent}", id=short_id(run), agent=name_of(run)) + task


def _whose(run: ExplainedRun, close_up: CloseUp) -> str:
    return "" if run is close_up.run else f"{short_id(run)}: "


def _what(costly: CostlyStep) -> str:
    step, (cause, part, _, skill) = costly.moment.step, costly.source
    if cause == "output":
        return label(cause)
    if cause == "cache_rebuilds":
        if part == "expired":
            return tr("Cache expired after {pause}", pause=_span(step.pause))
        return tr("Cache lost: {reason}", reason=tr(_REASONS[part]))
    if cause == "startup":
        thing = label(cause)
    elif cause == "conversation":
        thing = tr("Summary") if step.is_compacted else tr("Messages")
    elif cause == "injected":
        thing = tr("Skill {name}", name=skill) if skill else part.capitalize()
    else:
        thing = tr("{tool} result", tool=part)
    return tr_n(
        "{text}, sent with {count:,} request", "{text}, sent with {count:,} requests", costly.carried, text=thing
    )


def _span(seconds: float) -> str:
    if seconds < 2 * 3600:
        return tr("{minutes:.0f} min", minutes=seconds / 60)
    return tr("{hours:,.0f} hours", hours=seconds / 3600)


def cut(text: str, width: int = _LONGEST_SUBJECT) -> str:
    """Return the text on one line, shortened to fit the width."""
    text = one_line(" ".join(text.split()))
    return text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..."


def padded(text: str, width: int) -> str:
    """Return the text filled with spaces to a width on the screen, where a Korean letter takes two columns."""
    return text + " " * (width - cell_len(text))
