"""The words and tables of `audit why`, which the terminal and the page both show."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from audit.analysis.causes.explanation import HELPERS, MAIN, CauseCost, ExplainedRun, Explanation
from audit.analysis.causes.fixes import Fix, Withheld
from audit.plan_readings import window_name
from audit.pricing.price_list import Picodollars, usd
from model_guard.terminal import one_line
from model_guard.views.columns import Table, count, counted, dollars, percent
from model_guard.views.report_notes import uncounted_notes

if TYPE_CHECKING:  # a report borrows a few words, and does not pay for the rest
    from audit.analysis.causes.answer import Answer
    from audit.analysis.causes.close_up import CloseUp, CostlyStep
    from audit.analysis.causes.plan_shares import WindowShares
    from audit.analysis.causes.proposal import Proposal

_PARTS = {
    MAIN: "main",
    HELPERS: "helpers",
    "outside_transcripts": "outside transcripts",
    "system": "system and tools",
    "ping": "pings",
}
_REASONS = {
    "expired": "expired",
    "model": "new model",
    "compaction": "compaction",
    "tools": "tools changed",
    "system": "system prompt changed",
    "messages": "history changed",
    "effort": "effort changed",
    "disabled": "caching off",
    "other": "changed prompt",
}
_MEANINGS = {
    "output": "what the model wrote and thought",
    "startup": "the first prompt (system, tools, CLAUDE.md, the task), paid for again by every request",
    "tool_results": "what tools returned, paid for again by every later request",
    "injected": "text that Claude Code or a hook added, paid for again by every later request",
    "conversation": "earlier replies and messages, paid for again by every later request",
    "cache_rebuilds": "paying again for what the cache could have served",
    "extras": "searches, advisors, and what Claude Code billed outside its transcripts",
}
_SHORT_ID = 8
_MOST_CAUSES = 3
_LEAST_SHARE = 0.01
_MOST_AGENTS = 5
_LONGEST_PARTS = 46
_MOST_PARTS = 2
_LONGEST_SUBJECT = 100


def money(amount: Picodollars) -> str:
    return dollars(usd(amount))


def label(cause: str) -> str:
    return {"startup": "Start-up", "injected": "Added text"}.get(cause) or cause.replace("_", " ").capitalize()


def parts_of(cause: CauseCost) -> str:
    """Return its largest parts, as in "Read $3.10, Bash $0.42". Details stand in where they cover most of it."""
    names = _REASONS if cause.cause == "cache_rebuilds" else _PARTS
    is_detailed = len(cause.parts) == 1 or cause.cause == "injected"
    is_detailed &= sum(detail.cost for detail in cause.details) > cause.cost / 2
    parts = (cause.details if is_detailed else cause.parts)[:_MOST_PARTS]
    kind = " effort" if cause.cause == "output" else ""
    if len(parts) == 1:
        return names.get(parts[0].name, parts[0].name) + kind
    return ", ".join(f"{names.get(part.name, part.name)} {money(part.cost)}" for part in parts)


def headline(answer: Answer) -> str:
    explanation, close_up = answer.explanation, answer.close_up
    largest = explanation.causes[0]
    subject = _subject(close_up, explanation) if close_up else _period(answer)
    share = percent(largest.cost / explanation.cost)
    return f"{subject} cost {money(explanation.cost)}. Of that, {share} was {_MEANINGS[largest.cause]}."


def summary(answer: Answer) -> list[str]:
    """The bill and its largest causes, a line each."""
    explanation = answer.explanation
    if not explanation.runs:
        return []
    rows = (
        f"  {label(cause.cause):<15}{money(cause.cost):>10}  {cut(parts_of(cause), _LONGEST_PARTS)}".rstrip()
        for cause in largest_causes(explanation)
    )
    return [f"{_period(answer)} cost {money(explanation.cost)}, mostly for:", *rows]


def largest_causes(explanation: Explanation) -> list[CauseCost]:
    return [cause for cause in explanation.causes[:_MOST_CAUSES] if cause.cost >= explanation.cost * _LEAST_SHARE]


def plan_note(shares: WindowShares) -> str:
    window = shares.window
    name = f"Your plan's {window_name(window.window)} window"
    if window.resets_at and window.resets_at <= datetime.now().astimezone():
        standing = f"{name} reached {window.percent:.0f}% before its reset at {clock(window.resets_at.timestamp())}"
    else:
        standing = f"{name} is {window.percent:.0f}% used"
    agents = (f"{_PARTS.get(agent, agent)} {percent(share / 100)}" for agent, share in shares.agents[:_MOST_AGENTS])
    return f"{standing}. Estimated shares of it: {', '.join(agents)}."


def causes(explanation: Explanation) -> Table:
    rows = [
        [label(cause.cause), parts_of(cause), money(cause.cost), percent(cause.cost / explanation.cost)]
        for cause in explanation.causes
        if cause.cost
    ]
    return Table("Causes", ["Cause", "Mostly", "Cost", "Share"], rows, [], text_columns=2)


def by_label(explanation: Explanation) -> Table:
    rows = [
        [name or "(none)", label(own.causes[0].cause), money(own.cost), percent(own.cost / explanation.cost)]
        for name, own in explanation.by_label().items()
    ]
    return Table("By label", ["Label", "Mostly", "Cost", "Share"], rows, [], text_columns=2)


def offer(fix: Fix) -> str:
    saving = money(fix.saving) if fix.basis == "replayed" else f"About {money(fix.saving)}"
    return f"{saving}, {fix.basis}: {fix.purpose}."


def saver_offer(proposal: Proposal) -> str:
    does = "keep the cache warm through pauses" if proposal.best.settings["keep_warm"] else ""
    does = " and ".join(filter(None, (does, "compact between tasks" if proposal.best.compacts else "")))
    return f"About {money(proposal.best.saving)}, estimated: have the saver {does}."


def line_of(fix: Fix) -> str:
    """As it is written in an agent's file, or in a settings file."""
    group, _, key = fix.setting.rpartition(".")
    if fix.agent:
        line = f"{key}: {json.dumps(fix.value)}"
        return f"{group}: {{{line}}}" if group else line
    line = f'"{key}": {json.dumps(fix.value)}'
    return f'"{group}": {{{line}}}' if group else line


def withheld_note(withheld: Withheld) -> str:
    fix = withheld.fix
    reason = {
        "already_set": f"It is already set, in {fix.place}.",
        "managed": f"Your administrator decides it, in {fix.place}.",
        "loses_elsewhere": f"It is not offered, since it would cost {money(withheld.loss)} more without the filters.",
        "subscription": "It is not offered on a subscription, since each break of five minutes would cost more.",
    }[withheld.reason]
    return f"To {fix.purpose} would have saved {money(fix.saving)} here. {reason}"


def refusal(fix: Fix, loss: Picodollars, local_file: str = "") -> str:
    advice = f"\nFor this project alone, add it to {local_file}\n  {line_of(fix)}" if local_file else ""
    return (
        f"{fix.setting} was not set. It would have saved {money(fix.saving)} here, but cost {money(loss)} more over "
        f"the whole history of all your projects.{advice}"
    )


def costliest_runs(explanation: Explanation, most: int) -> Table:
    rows = [
        [short_id(run), name_of(run), _day(run), label(run.largest_cause), money(run.cost)]
        for run in explanation.runs[:most]
    ]
    return Table("Most expensive runs", ["ID", "Agent", "Day", "Mostly", "Cost"], rows, [], text_columns=4)


def costliest_steps(close_up: CloseUp, most: int) -> Table:
    rows = [
        [f"{_whose(step.run, close_up)}{step.moment.number}", _what(step), count(step.tokens), money(step.cost)]
        for step in close_up.costliest_steps[:most]
    ]
    return Table("Most expensive steps", ["Request", "What", "Tokens", "Cost"], rows, [], text_columns=2)


def repeats(close_up: CloseUp, most: int) -> Table:
    rows = [
        [f"{_whose(each.run, close_up)}{each.tool} {cut(each.subject)}".strip(), count(each.times), money(each.cost)]
        for each in close_up.repeats[:most]
    ]
    return Table("Repeated calls", ["Call", "Times", "Repeats cost"], rows, [])


def notes(answer: Answer) -> Iterator[str]:
    history = answer.history
    if answer.close_up and not answer.close_up.has_transcript:
        yield "The transcript is gone, and with it the task's name and the repeated calls."
    yield from uncounted_notes(history)
    if unpriced := history.unpriced_models:
        yield f"Left out, having no price: {', '.join(unpriced)}."
    if unexplained := answer.explanation.unexplained:
        yield f"Extras include {money(unexplained)} of runs whose single requests are not known."


def short_id(run: ExplainedRun) -> str:
    """A helper's ID starts with its job, so its own part comes late."""
    return run.first.agent_id if run.agent == HELPERS else run.first.agent_id[:_SHORT_ID]


def name_of(run: ExplainedRun) -> str:
    return _PARTS.get(run.agent, run.agent)


def clock(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%m-%d %H:%M}" if seconds > 0 else "-"


def _day(run: ExplainedRun) -> str:
    return f"{run.first.timestamp.astimezone():%m-%d}"


def _period(answer: Answer) -> str:
    times = [run.timestamp for run in (*answer.history.runs, *answer.history.main)]
    first, last = (f"{time.astimezone():%Y-%m-%d}" for time in (min(times), max(times)))
    sessions = len({run.first.session_id for run in answer.explanation.runs})
    return f"{counted(sessions, 'session')} {f'on {first}' if first == last else f'from {first} to {last}'}"


def _subject(close_up: CloseUp, explanation: Explanation) -> str:
    run, task = close_up.run, f' "{cut(close_up.task)}"' if close_up.task else ""
    if run.agent == MAIN or len(explanation.runs) > 1:
        return f"Session {run.first.session_id[:_SHORT_ID]}{task if run.agent == MAIN else ''}"
    return f"Run {short_id(run)} of {name_of(run)}{task}"


def _whose(run: ExplainedRun, close_up: CloseUp) -> str:
    return "" if run is close_up.run else f"{short_id(run)}: "


def _what(costly: CostlyStep) -> str:
    step, (cause, part, _, skill) = costly.moment.step, costly.source
    if cause == "output":
        return "Output"
    if cause == "cache_rebuilds":
        return f"Cache expired after {_span(step.pause)}" if part == "expired" else f"Cache lost: {_REASONS[part]}"
    thing = {"startup": "Start-up", "conversation": "Summary" if step.is_compacted else "Messages"}.get(cause)
    if cause == "injected":
        thing = f"Skill {skill}" if skill else part.capitalize()
    return f"{thing or f'{part} result'}, carried by {counted(costly.carried, 'request')}"


def _span(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:,.0f} hours"


def cut(text: str, width: int = _LONGEST_SUBJECT) -> str:
    """On one line, within so many columns."""
    text = one_line(" ".join(text.split()))
    return text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..."
