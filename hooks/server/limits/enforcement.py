"""Refusing a spawn that would pass a limit, and winding down an agent that has reached one."""

from __future__ import annotations

from claude_code.events import HAND_BACK_TOOLS, TEAMMATE_HAND_BACK_TOOL
from hooks.server.limits import words
from resolver.limits import REQUESTS_TO_REPORT, barring, can_be_lifted, exhausted, identity, nearly_spent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from hooks.events.context import Context
    from hooks.server.limits.books import Budget
    from hooks.server.limits.spending import Account
    from resolver.limits import Used
    from resolver.policy_data import Limit, LimitKey

    class Question(TypedDict):
        text: str
        options: list[str]
        limits: list[str]

    class Admission(TypedDict, total=False):
        """Empty for a spawn that may start."""

        question: Question
        deny: str
        limit: LimitKey

    class Orders(TypedDict, total=False):
        """What the mod is to do with a running agent. Empty for one that goes on as it is."""

        warning: str  # for its next tool result
        refusal: str  # for each of its tool calls, apart from `hand_back`
        hand_back: list[str]
        partial: str  # for its parent
        is_over: bool


def admit(context: Context, budget: Budget, *, is_resume: bool) -> Admission:
    event = context.event
    used = budget.used(context, event.text("agent_id"))
    if is_resume:
        used = used._replace(session_agents=None)
    limits = barring(budget.limits(context), event.text("agent_type"), used)
    if not limits:
        return {}
    is_settled = any(not can_be_lifted(limit) or identity(limit) in budget.spending.answers for limit in limits)
    if is_settled or not event.fields.get("can_ask"):
        return {"deny": words.spawn_refusal(limits, used), "limit": limits[0]["key"]}
    options = [words.KEEP, words.LIFT]
    return {"question": {"text": words.question(limits, used), "options": options, "limits": [*map(identity, limits)]}}


def take_answer(context: Context, budget: Budget) -> None:
    """Anything but a clear yes keeps the limits."""
    is_lifted = context.event.detail("choice") == words.LIFT
    for limit in context.event.fields["limits"]:
        budget.spending.keep_answer(limit, "lifted" if is_lifted else "kept")


def lift_all(context: Context, budget: Budget) -> str:
    limits = [limit for limit in context.policy["limits"] if limit["key"] != "economy_at"]
    for limit in filter(can_be_lifted, limits):
        budget.spending.keep_answer(identity(limit), "lifted")
    return words.lifted(limits)


def orders(context: Context, budget: Budget, *, is_before_a_request: bool) -> Orders:
    account = budget.account(context)
    limits, used = budget.limits(context), budget.used(context, account.agent_id)
    if limit := exhausted(limits, account.agent, used):
        return _wind_down(context, budget, account, limit, used, is_before_a_request)
    near_limit = None if account.was_warned or is_before_a_request else nearly_spent(limits, account.agent, used)
    was_warned = account.was_warned or bool(near_limit)
    budget.spending.keep(account._replace(was_warned=was_warned, requests_at_limit=-1, was_stopped=False))
    return {"warning": words.warning(near_limit, used)} if near_limit else {}


def _wind_down(
    context: Context, budget: Budget, account: Account, limit: Limit, used: Used, is_before_a_request: bool
) -> Orders:
    """An agent hears of the limit through a refused tool, so its last requests count from there.

    One that only reports, or waits for its own agents, is not stopped.
    """
    fields = context.event.fields
    hand_back = [*HAND_BACK_TOOLS, *([TEAMMATE_HAND_BACK_TOOL] if fields.get("is_teammate") else [])]
    wants_to_work = any(tool not in hand_back for tool in fields.get("tools", ()))
    if wants_to_work and not account.was_stopped:
        account = account._replace(requests_at_limit=account.requests, was_stopped=True)
        budget.spending.keep(account)
        context.state.keep_stop(account.agent_id, limit["key"])
        subject = account.agent_id if limit["key"] == "run_usd" else identity(limit)
        context.tell_once(f"stop {subject}", words.stop_notice(account, limit, used))
    has_had_its_requests = account.was_stopped and account.requests - account.requests_at_limit >= REQUESTS_TO_REPORT
    is_over = is_before_a_request and has_had_its_requests
    wind_down: Orders = {"refusal": words.tool_refusal(limit, used), "hand_back": hand_back, "is_over": is_over}
    if account.was_stopped:
        wind_down["partial"] = words.partial_report(limit)
    return wind_down
