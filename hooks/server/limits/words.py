"""Write the messages about limits for the user, an agent and its parent."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING

from claude_code.names import plain_name
from common.i18n import N_, Translatable, tr, tr_n
from resolver.limits import MONEY_KEYS, REQUESTS_TO_REPORT, Used, can_be_lifted

if TYPE_CHECKING:
    from hooks.server.limits.spending import AgentSpend
    from resolver.policy_data import Limit


LIFT = N_("Yes: turn off only this limit, for this session")
KEEP = N_("No: keep the limit")
_SHARES = {
    "run_usd": N_("{share:.0%} of {value} per agent"),
    "session_usd": N_("{share:.0%} of {value} for this session's agents"),
    "day_usd": N_("{share:.0%} of {value} for today's agents"),
    "total_session_usd": N_("{share:.0%} of {value} for this session"),
    "total_day_usd": N_("{share:.0%} of {value} for today"),
}
PARTIAL_WORKFLOW = Translatable(
    "A limit stopped an agent of this workflow, so its answer and the workflow's result are partial."
)


def finding(limit: Limit, used: Used) -> str:
    """Return what reached the limit, as in: this session's agents have cost $41.20 (session_usd is $40.00)."""
    figure = used.of(limit["key"]) or 0
    facts = {
        "run_usd": Translatable("the agent has cost {cost}", cost=dollars(figure)),
        "session_usd": Translatable("this session's agents have cost {cost}", cost=dollars(figure)),
        "day_usd": Translatable("today's agents have cost {cost}", cost=dollars(figure)),
        "total_session_usd": Translatable("this session has cost {cost}", cost=dollars(figure)),
        "total_day_usd": Translatable("today's sessions have cost {cost}", cost=dollars(figure)),
        "session_agents": Translatable("this session has started {agents}", agents=count_of_agents(int(figure))),
    }
    fact = facts.get(limit["key"], Translatable("the plan is {percent:g}% used", percent=figure))
    return Translatable("{fact} (the limit is {value}, set by {key})", fact=fact, key=limit["key"], value=_value(limit))


def question_to_spawn(limits: Iterable[Limit], used: Used) -> str:
    return tr("Limit reached: {findings}. Let more agents run?", findings=_findings(limits, used))


def question_to_go_on(limits: Iterable[Limit], used: Used) -> str:
    return tr("Limit reached: {findings}. Continue anyway?", findings=_findings(limits, used))


def spawn_refusal(limits: list[Limit], used: Used) -> str:
    return (
        f"AGENT_LIMIT: the agent was not started, because {_findings(limits, used)}. {_who_can_lift(limits[0])}. "
        "Do not try again: go on without more agents, and tell the user."
    )


def turn_ending(limits: list[Limit], used: Used) -> str:
    """Return the reply that ends the turn. Both the user and the model read it."""
    findings = _findings(limits, used)
    if can_be_lifted(limits[0]):
        return Translatable(
            "AGENT_LIMIT: this turn was ended, because {findings}. Run `/model-guard allow` to continue.",
            findings=findings,
        )
    return Translatable(
        "AGENT_LIMIT: this turn was ended, because {findings}. An administrator set it, so you cannot turn it off.",
        findings=findings,
    )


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


def stop_notice(tally: AgentSpend, limit: Limit, used: Used) -> str:
    notice = Translatable(
        "Limit reached: {finding}. {agent} was told to stop and report what it has so far.",
        finding=finding(limit, used),
        agent=plain_name(tally.agent),
    )
    return _with_how_to_allow(notice, limit)


def refusal_notice(limits: list[Limit], used: Used) -> str:
    notice = Translatable("Limit reached: {findings}. A new agent was not started.", findings=_findings(limits, used))
    return _with_how_to_allow(notice, limits[0])


def _with_how_to_allow(notice: str, limit: Limit) -> str:
    if not can_be_lifted(limit):
        return notice
    return Translatable("{notice} To turn off the limits for this session, run `/model-guard allow`.", notice=notice)


def lifted(limits: list[Limit]) -> str:
    """Return the answer to `/model-guard allow`."""
    liftable = _keys(limit for limit in limits if can_be_lifted(limit))
    managed = _keys(limit for limit in limits if not can_be_lifted(limit))
    lines = [
        tr("Turned off for this session: {keys}. Send a message to continue.", keys=liftable)
        if liftable
        else tr("There is no limit to turn off.")
    ]
    if managed:
        lines.append(tr("Still enforced, because an administrator set it: {keys}.", keys=managed))
    return "\n".join(lines)


def share_of(share: float, limit: Limit) -> str:
    """Return how much of a limit is used, as in: 3 of 5 agents."""
    key, value = limit["key"], limit["value"]
    if key in _SHARES:
        return tr(_SHARES[key], share=share, value=_value(limit))
    if key != "session_agents":
        return tr(
            "{used:.0f}% of the plan used, with {key} at {value}", used=share * value, key=key, value=_value(limit)
        )
    if not value:
        return tr("no agents allowed")
    return tr_n("{used} of {count} agent", "{used} of {count} agents", int(value), used=round(share * value))


def _who_can_lift(limit: Limit) -> str:
    if can_be_lifted(limit):
        return "Only the user can lift it, with `/model-guard allow`"
    return "An administrator set it, and it cannot be lifted"


def _keys(limits: Iterable[Limit]) -> str:
    return ", ".join(dict.fromkeys(limit["key"] for limit in limits))


def _findings(limits: Iterable[Limit], used: Used) -> str:
    findings = dict.fromkeys(finding(limit, used) for limit in limits)
    return reduce(lambda earlier, last: Translatable("{earlier} and {last}", earlier=earlier, last=last), findings)


def _value(limit: Limit) -> str:
    if limit["key"] in MONEY_KEYS:
        return dollars(limit["value"])
    return f"{limit['value']:g}" if limit["key"] == "session_agents" else f"{limit['value']:g}%"


def count_of_agents(agents: int) -> str:
    return Translatable("1 agent") if agents == 1 else Translatable("{agents} agents", agents=agents)


def dollars(amount: float) -> str:
    return f"${amount:,.2f}"


def tokens(count: int) -> str:
    return f"{count / 1000:,.0f}k"
