"""The session at a glance: the status line, and the pane."""

from collections.abc import Collection, Iterator

from audit.plan_readings import describe, open_windows, window_name
from audit.pricing.price_list import usd
from claude_code.names import plain_name
from hooks.server.limits.books import Books
from hooks.server.limits.plan import fullest
from hooks.server.limits.spending import Tally
from hooks.server.limits.words import count_of_agents, dollars, share_of
from hooks.server.messages import Picture
from hooks.server.visit import Visit
from resolver.limits import PLAN_KEYS, totals

_MOST_LISTED = 250


def status(visit: Visit) -> str:
    """Empty until there is an agent, a plan or a `total_…` limit to tell of."""
    books, running = visit.books(), visit.running()
    parts = [_agents(books, running), dollars(usd(books.spending.total))] if books.spending.tallies else []
    nearest = books.nearest_limit(visit, running) if parts or totals(visit.policy["limits"]) else None
    if nearest and nearest[1]["key"] not in PLAN_KEYS:
        parts.append(share_of(*nearest))
    if window := fullest(visit.scene.plan):
        parts.append(f"{window_name(window.window)} plan {window.percent:.0f}%")
    return " · ".join(parts)


def picture(visit: Visit) -> Picture:
    books, running = visit.books(), visit.running()
    books.settle_main(visit, visit.scene.entered_at)
    ended = len(books.spending.tallies.keys() - running)
    trials_key = " ".join(f"{trial['id']} {trial['ended']} {ended}" for trial in visit.policy["trials"].values())
    return Picture(list(_summary(visit, books, running)), list(_table(books, running)), trials_key)


def _summary(visit: Visit, books: Books, running: Collection[str]) -> Iterator[str]:
    main, agents = books.spending.main.cost, books.spending.total
    parts = f"main {dollars(usd(main))}, {_agents(books, running)} {dollars(usd(agents))}"
    yield f"This session: {dollars(usd(main + agents))} ({parts})"
    if nearest := books.nearest_limit(visit, running):
        yield f"Nearest limit: {share_of(*nearest)}"
    elif not visit.policy["limits"]:
        yield "No limit is set. /model-guard setup offers some."
    for window in open_windows() if visit.scene.plan else ():
        yield f"Plan: {describe(window)}"


def _table(books: Books, running: Collection[str]) -> Iterator[str]:
    """The running agents first, then the dearest."""
    tallies = sorted(books.spending.tallies.values(), key=lambda tally: (tally.agent_id not in running, -tally.cost))
    yield _row("State", "Cost", "Context", "Model", "Agent")
    yield _row_of(books.spending.main, "", "main conversation")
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


def _agents(books: Books, running: Collection[str]) -> str:
    tallies = books.spending.tallies
    at_work = sum(agent_id in tallies for agent_id in running)
    return count_of_agents(len(tallies)) + (f" ({at_work} running)" if at_work else "")
