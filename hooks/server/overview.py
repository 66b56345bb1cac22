"""Summarize the session for the status line and the pane."""

from collections.abc import Collection, Iterator, Sequence
from unicodedata import east_asian_width

from audit.plan_readings import describe, open_windows, window_name
from audit.pricing.price_list import usd
from claude_code.names import plain_name
from common.i18n import localize, tr
from hooks.server.context import BatchContext
from hooks.server.limits.plan import fullest
from hooks.server.limits.spending import AgentSpend
from hooks.server.limits.tracker import SpendTracker
from hooks.server.limits.words import count_of_agents, dollars, share_of, tokens
from hooks.server.messages import Picture
from resolver.limits import PLAN_KEYS, totals

_MOST_LISTED = 250


def status(context: BatchContext) -> str:
    """Return the status line, which is empty until there is something to show."""
    tracker, running = context.tracker(), context.running()
    spending = tracker.spending
    parts = [*_cost_and_context(context, tracker)]
    if spending.tallies:
        parts.append(f"{_agents(tracker, running)} {dollars(usd(spending.total))}")
    has_limits = spending.tallies or totals(context.policy["limits"])
    nearest = tracker.nearest_limit(context, running) if has_limits else None
    if nearest and nearest[1]["key"] not in PLAN_KEYS:
        parts.append(tr("limit: {share}", share=share_of(*nearest)))
    if window := fullest(context.info.plan):
        parts.append(tr("{window} plan {percent:.0f}% used", window=window_name(window.window), percent=window.percent))
    return " · ".join(parts)


def picture(context: BatchContext, columns: int) -> Picture:
    tracker, running = context.tracker(), context.running()
    tracker.reconcile_main(context)
    ended = len(tracker.spending.tallies.keys() - running)
    trials_key = " ".join(f"{trial['id']} {trial['ended']} {ended}" for trial in context.policy["trials"].values())
    return Picture(list(_summary(context, tracker, running)), list(_table(tracker, running, columns)), trials_key)


def _cost_and_context(context: BatchContext, tracker: SpendTracker) -> Iterator[str]:
    main, bill = tracker.spending.main, context.info.bill
    overbilled = usd(tracker.spending.billed_to_agents - tracker.spending.total)
    inherited = bill.usd - overbilled if bill and main.is_metered else 0  # a resumed session may predate our count
    if cost := max(usd(main.cost + tracker.spending.total), inherited):
        yield tr("session {cost}", cost=dollars(cost))
    pause = main.pause
    if pause.is_compacted:  # only the next request tells the new size
        yield tr("compacted")
    elif pause.context:
        yield tr("context {tokens}", tokens=tokens(pause.context))
        if pause.lifetime and pause.expires_at <= context.info.now and not context.info.is_in_a_turn:
            _, write = tracker.cache_rates(context, main)
            yield tr("cache expired, next message about {cost}", cost=dollars(usd(pause.context * write)))


def _summary(context: BatchContext, tracker: SpendTracker, running: Collection[str]) -> Iterator[str]:
    main, agents = tracker.spending.main.cost, tracker.spending.total
    parts = tr(
        "main {main}, {agents} {cost}",
        main=dollars(usd(main)),
        agents=_agents(tracker, running),
        cost=dollars(usd(agents)),
    )
    yield tr("This session: {cost} ({parts})", cost=dollars(usd(main + agents)), parts=parts)
    if nearest := tracker.nearest_limit(context, running):
        yield tr("Nearest limit: {share}", share=share_of(*nearest))
    elif not context.policy["limits"]:
        yield tr("No limit is set. To add one: /model-guard setup")
    for window in open_windows() if context.info.plan else ():
        yield tr("Plan: {usage}", usage=describe(window))


def _table(tracker: SpendTracker, running: Collection[str], columns: int) -> Iterator[str]:
    """Yield the table's lines: running agents first, then the most expensive. A narrow pane omits the context."""
    tallies = sorted(tracker.spending.tallies.values(), key=lambda tally: (tally.agent_id not in running, -tally.cost))
    rows = [
        (tr("State"), tr("Cost"), tr("Context"), tr("Model"), tr("Agent")),
        _cells(tracker.spending.main, "", tr("main conversation")),
        *(_cells(tally, _state(tally, running), plain_name(tally.agent)) for tally in tallies[:_MOST_LISTED]),
    ]
    lines = _aligned(rows, "<>><<")
    if 0 < columns < max(map(_width, lines)):
        lines = _aligned([(*row[:2], *row[3:]) for row in rows], "<><<")
    yield from lines
    if len(tallies) > _MOST_LISTED:
        yield tr("and {count:,} more: see /model-guard report", count=len(tallies) - _MOST_LISTED)


def _state(tally: AgentSpend, running: Collection[str]) -> str:
    if tally.agent_id in running:
        return tr("running")
    return tr("stopped") if tally.was_stopped else tr("done")


def _cells(tally: AgentSpend, state: str, name: str) -> tuple[str, ...]:
    model = "/".join(filter(None, (tally.model.removeprefix("claude-"), tally.effort)))
    context = tokens(tally.context) if tally.context else "-"
    return state, dollars(usd(tally.cost)), context, plain_name(model) if model else "-", name


def _aligned(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Return the rows as lines, with each column as wide as its widest cell."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(_padded, row, alignments, widths)).rstrip() for row in rows]


def _padded(cell: str, alignment: str, width: int) -> str:
    return f"{cell:{alignment}{width - _width(cell) + len(cell)}}"


def _width(text: str) -> int:
    """Return the text's width on the screen, where a Korean letter takes two columns."""
    return len(text) + sum(east_asian_width(letter) == "W" for letter in text)


def _agents(tracker: SpendTracker, running: Collection[str]) -> str:
    tallies = tracker.spending.tallies
    at_work = sum(agent_id in tallies for agent_id in running)
    agents = localize(count_of_agents(len(tallies)))
    return tr("{agents} ({count} running)", agents=agents, count=at_work) if at_work else agents
