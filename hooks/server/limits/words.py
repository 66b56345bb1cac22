"""What the user, an agent and its parent are told about the limits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from claude_code.names import plain_name
from resolver.limits import MONEY_KEYS, REQUESTS_TO_REPORT, Used, can_be_lifted

if TYPE_CHECKING:
    from hooks.server.limits.spending import Tally
    from resolver.policy_data import Limit


LIFT = "Allow for this session"
KEEP = "Keep the limit"
PARTIAL_WORKFLOW = "A limit has stopped an agent of this workflow, so its answer and the workflow's result are partial."


def finding(limit: Limit, used: Used) -> str:
    """For example: this session's agents have cost $41.20 (session_usd is $40.00)."""
    figure = used.of(limit["key"]) or 0
    facts = {
        "run_usd": f"the agent has cost {dollars(figure)}",
        "session_usd": f"this session's agents have cost {dollars(figure)}",
        "day_usd": f"today's agents have cost {dollars(figure)}",
        "total_session_usd": f"this session has cost {dollars(figure)}",
        "total_day_usd": f"today's sessions have cost {dollars(figure)}",
        "session_agents": f"this session has started {count_of_agents(int(figure))}",
    }
    fact = facts.get(limit["key"], f"the plan is {figure:g}% used")
    return f"{fact} ({limit['key']} is {_value(limit)})"


def question_to_spawn(limits: Iterable[Limit], used: Used) -> str:
    return f"model-guard: {_findings(limits, used)}. Let more agents run?"


def question_to_go_on(limits: Iterable[Limit], used: Used) -> str:
    return f"model-guard: {_findings(limits, used)}. Go on?"


def spawn_refusal(limits: list[Limit], used: Used) -> str:
    return (
        f"AGENT_LIMIT: the agent was not started, because {_findings(limits, used)}. {_who_can_lift(limits[0])}. "
        "Do not try again: go on without more agents, and tell the user."
    )


def turn_ending(limits: list[Limit], used: Used) -> str:
    next_step = "Run `/model-guard allow` to continue" if can_be_lifted(limits[0]) else _who_can_lift(limits[0])
    return f"AGENT_LIMIT: this turn was ended, because {_findings(limits, used)}. {next_step}."


def warning(limit: Limit, used: Used) -> str:
    left = dollars(limit["value"] - (used.run_usd or 0))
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
    note = f"AGENT_LIMIT: this report is partial. The agent was stopped at {limit['key']}, which is {_value(limit)}."
    return f"{note} It can be resumed once the plan's window has reset." if limit["key"] == "wind_down_at" else note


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


def share_of(share: float, limit: Limit) -> str:
    return f"{share:.0%} of {limit['key']} {_value(limit)}"


def _who_can_lift(limit: Limit) -> str:
    if can_be_lifted(limit):
        return "Only the user can lift it, with `/model-guard allow`"
    return "An administrator set it, and it cannot be lifted"


def _keys(limits: Iterable[Limit]) -> str:
    return ", ".join(dict.fromkeys(limit["key"] for limit in limits))


def _findings(limits: Iterable[Limit], used: Used) -> str:
    return " and ".join(dict.fromkeys(finding(limit, used) for limit in limits))


def _value(limit: Limit) -> str:
    if limit["key"] in MONEY_KEYS:
        return dollars(limit["value"])
    return f"{limit['value']:g}" if limit["key"] == "session_agents" else f"{limit['value']:g}%"


def count_of_agents(agents: int) -> str:
    return "1 agent" if agents == 1 else f"{agents} agents"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}"


def tokens(count: int) -> str:
    return f"{count / 1000:,.0f}k"
