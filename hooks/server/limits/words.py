"""What the person, an agent and its parent are told about the limits."""

from __future__ import annotations

from audit.pricing.price_list import usd
from claude_code.names import plain_name
from resolver.limits import MONEY_KEYS, REQUESTS_TO_REPORT, can_be_lifted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from hooks.server.limits.spending import Tally
    from resolver.limits import Used
    from resolver.policy_data import Limit

LIFT = "Allow for this session"
KEEP = "Keep the limit"
USAGE = "`/model-guard` lists this session's agents, and `/model-guard allow` lifts the limits for it."
_MOST_LISTED = 40


def finding(limit: Limit, used: Used) -> str:
    """For example: this session's agents have cost $41.20 (session_usd is $40.00)."""
    figure = used.of(limit["key"]) or 0
    facts = {
        "run_usd": f"the agent has cost {_dollars(figure)}",
        "session_usd": f"this session's agents have cost {_dollars(figure)}",
        "day_usd": f"today's agents have cost {_dollars(figure)}",
        "session_agents": f"this session has started {_count(int(figure))}",
    }
    fact = facts.get(limit["key"], f"the plan is {figure:g}% used")
    return f"{fact} ({limit['key']} is {_value(limit)})"


def question(limits: Iterable[Limit], used: Used) -> str:
    return f"model-guard: {_findings(limits, used)}. Let more agents run?"


def spawn_refusal(limits: list[Limit], used: Used) -> str:
    who = "Only the person can lift it, with `/model-guard allow`"
    if not can_be_lifted(limits[0]):
        who = "An administrator set it, and it cannot be lifted"
    return (
        f"AGENT_LIMIT: the agent was not started, because {_findings(limits, used)}. {who}. "
        "Do not try again: go on without more agents, and tell the person."
    )


def warning(limit: Limit, used: Used) -> str:
    left = _dollars(limit["value"] - (used.run_usd or 0))
    return (
        f"model-guard: you have {left} left of your budget of {_value(limit)}. After that your tools are refused. "
        "Do what matters most, and be ready to report."
    )


def tool_refusal(limit: Limit, used: Used) -> str:
    return (
        f"AGENT_LIMIT: {finding(limit, used)}, so your tools are refused. Report now: hand back what you have found "
        f"and done, say that it is partial, and what is left. You are ended after {REQUESTS_TO_REPORT} more requests."
    )


def partial_report(limit: Limit) -> str:
    return f"AGENT_LIMIT: this report is partial. The agent was stopped at {limit['key']}, which is {_value(limit)}."


def stop_notice(tally: Tally, limit: Limit, used: Used) -> str:
    way_on = " `/model-guard allow` lifts the limits for this session." if can_be_lifted(limit) else ""
    return f"{plain_name(tally.agent)} is told to stop and report: {finding(limit, used)}.{way_on}"


def lifted(limits: list[Limit]) -> str:
    """The answer to `/model-guard allow`."""
    liftable = _keys(limit for limit in limits if can_be_lifted(limit))
    managed = _keys(limit for limit in limits if not can_be_lifted(limit))
    lines = [f"Lifted for this session: {liftable}." if liftable else "There is no limit to lift."]
    if managed:
        lines.append(f"Still in force, since an administrator set it: {managed}.")
    return "\n".join(lines)


def status(agents: int, running: int, session_usd: float, nearest: tuple[float, Limit] | None) -> str:
    parts = [_count(agents) + (f" ({running} running)" if running else ""), _dollars(session_usd)]
    if nearest:
        share, limit = nearest
        parts.append(f"{share:.0%} of {limit['key']} {_value(limit)}")
    return " · ".join(parts)


def listing(tallies: Iterable[Tally], running: Collection[str]) -> str:
    """A line for each agent: the running ones first, then the dearest."""
    ordered = sorted(tallies, key=lambda tally: (tally.agent_id not in running, -tally.cost))
    lines = []
    for tally in ordered[:_MOST_LISTED]:
        state = "running" if tally.agent_id in running else "stopped" if tally.was_stopped else "done"
        model = plain_name("/".join(filter(None, (tally.model.removeprefix("claude-"), tally.effort))))
        lines.append(f"{state:8}{_dollars(usd(tally.cost)):>8}  {model:20} {plain_name(tally.agent)}")
    if len(ordered) > _MOST_LISTED:
        lines.append(f"and {len(ordered) - _MOST_LISTED} more, which `audit report` has")
    return "\n".join(lines)


def _keys(limits: Iterable[Limit]) -> str:
    return ", ".join(dict.fromkeys(limit["key"] for limit in limits))


def _findings(limits: Iterable[Limit], used: Used) -> str:
    return " and ".join(dict.fromkeys(finding(limit, used) for limit in limits))


def _value(limit: Limit) -> str:
    if limit["key"] in MONEY_KEYS:
        return _dollars(limit["value"])
    return f"{limit['value']:g}" if limit["key"] == "session_agents" else f"{limit['value']:g}%"


def _count(agents: int) -> str:
    return "1 agent" if agents == 1 else f"{agents} agents"


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}"
