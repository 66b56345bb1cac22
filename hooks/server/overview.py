"""The session at a glance: the status line, and the pane."""

from collections.abc import Collection, Iterator

from audit.plan_readings import describe, open_windows, window_name
from audit.pricing.price_list import usd
from claude_code.names import plain_name
from hooks.server.context import BatchContext
from hooks.server.limits.plan import fullest
from hooks.server.limits.spending import Tally
from hooks.server.limits.tracker import SpendTracker
from hooks.server.limits.words import count_of_agents, dollars, share_of
from hooks.server.messages import Picture
from resolver.limits import PLAN_KEYS, totals

_MOST_LISTED = 250


def status(context: BatchContext) -> str:
    """Empty until there is an agent, a plan or a `total_…` limit to tell of."""
    tracker, running = context.tracker(), context.running()
    parts = [_agents(tracker, running), dollars(usd(tracker.spending.total))] if tracker.spending.tallies else []
    nearest = tracker.nearest_limit(context, running) if parts or totals(context.policy["limits"]) else None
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
    context = f"{tally.context / 1000:,.0f}k" if tally.context else "-"
    return _row(state, dollars(usd(tally.cost)), context, plain_name(model) if model else "-", name)


def _row(state: str, cost: str, context: str, model: str, name: str) -> str:
    """The name comes last, so that its width on the screen does not matter."""
    return f"{state:7} {cost:>8} {context:>7}  {model:18} {name}"


def _agents(tracker: SpendTracker, running: Collection[str]) -> str:
    tallies = tracker.spending.tallies
    at_work = sum(agent_id in tallies for agent_id in running)
    return count_of_agents(len(tallies)) + (f" ({at_work} running)" if at_work else "")
