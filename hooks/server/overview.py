"""The session at a glance: the status line, and the pane."""

from collections.abc import Collection, Iterator

from audit.plan_readings import describe, open_windows, window_name
from audit.pricing.price_list import usd
from claude_code.names import plain_name
from hooks.server.context import BatchContext
from hooks.server.limits.plan import fullest
from hooks.server.limits.spending import Tally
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
        parts.append(share_of(*nearest))
    if window := fullest(context.info.plan):
        parts.append(f"{window_name(window.window)} plan {window.percent:.0f}%")
    return " · ".join(parts)


def picture(context: BatchContext) -> Picture:
    tracker, running = context.tracker(), context.running()
    tracker.reconcile_main(context)
    ended = len(tracker.spending.tallies.keys() - running)
    trials_key = " ".join(f"{trial['id']} {trial['ended']} {ended}" for trial in context.policy["trials"].values())
    return Picture(list(_summary(context, tracker, running)), list(_table(tracker, running)), trials_key)


def _cost_and_context(context: BatchContext, tracker: SpendTracker) -> Iterator[str]:
    main, bill = tracker.spending.main, context.info.bill
    overbilled = usd(tracker.spending.billed_to_agents - tracker.spending.total)
    inherited = bill.usd - overbilled if bill and main.is_metered else 0  # a resumed session may predate our count
    if cost := max(usd(main.cost + tracker.spending.total), inherited):
        yield f"session {dollars(cost)}"
    pause = main.pause
    if pause.is_compacted:  # only the next request tells the new size
        yield "compacted"
    elif pause.context:
        yield f"context {tokens(pause.context)}"
        if pause.lifetime and pause.expires_at <= context.info.now and not context.info.is_in_a_turn:
            _, write = tracker.cache_rates(context, main)
            yield f"cache expired, next message about {dollars(usd(pause.context * write))}"


def _summary(context: BatchContext, tracker: SpendTracker, running: Collection[str]) -> Iterator[str]:
    main, agents = tracker.spending.main.cost, tracker.spending.total
    parts = f"main {dollars(usd(main))}, {_agents(tracker, running)} {dollars(usd(agents))}"
    yield f"This session: {dollars(usd(main + agents))} ({parts})"
    if nearest := tracker.nearest_limit(context, running):
        yield f"Nearest limit: {share_of(*nearest)}"
    elif not context.policy["limits"]:
        yield "No limit is set. /model-guard setup offers some."
    for window in open_windows() if context.info.plan else ():
        yield f"Plan: {describe(window)}"


def _table(tracker: SpendTracker, running: Collection[str]) -> Iterator[str]:
    """The running agents first, then the dearest."""
    tallies = sorted(tracker.spending.tallies.values(), key=lambda tally: (tally.agent_id not in running, -tally.cost))
    yield _row("State", "Cost", "Context", "Model", "Agent")
    yield _row_of(tracker.spending.main, "", "main conversation")
    for tally in tallies[:_MOST_LISTED]:
        state = "running" if tally.agent_id in running else "stopped" if tally.was_stopped else "done"
        yield _row_of(tally, state, plain_name(tally.agent))
    if len(tallies) > _MOST_LISTED:
        yield f"and {len(tallies) - _MOST_LISTED:,} more, which /model-guard report has"


def _row_of(tally: Tally, state: str, name: str) -> str:
    model = "/".join(filter(None, (tally.model.removeprefix("claude-"), tally.effort)))
    context = tokens(tally.context) if tally.context else "-"
    return _row(state, dollars(usd(tally.cost)), context, plain_name(model) if model else "-", name)


def _row(state: str, cost: str, context: str, model: str, name: str) -> str:
    """The name comes last, so that its width on the screen does not matter."""
    return f"{state:7} {cost:>8} {context:>7}  {model:18} {name}"


def _agents(tracker: SpendTracker, running: Collection[str]) -> str:
    tallies = tracker.spending.tallies
    at_work = sum(agent_id in tallies for agent_id in running)
    return count_of_agents(len(tallies)) + (f" ({at_work} running)" if at_work else "")
