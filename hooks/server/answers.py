"""The answer to each of the mod's questions, in one session."""

from __future__ import annotations

import time

from hooks.events.tampering import before_tool
from hooks.server.choices import Choices
from hooks.server.limits import enforcement, words
from hooks.server.limits.books import Budget
from hooks.server.spawns import plan_percent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from claude_code.events import Reply
    from hooks.events.context import Context
    from resolver.policy_data import Policy

# A spawn always gets the policy as it stands. These questions, which an agent waits for, may get it a moment old.
_FREQUENT = ("AgentStarted", "AgentAnswered", "AgentEnded")
_POLICY_SECONDS = 0.5


class Answers:
    def __init__(self, session_id: str) -> None:
        self._choices = Choices()
        self._budget = Budget(session_id)
        self._policy: Policy | None = None
        self._policy_read_at = 0.0
        self._handlers: dict[str, Callable[[Context], Reply]] = {
            "AgentSpawn": self._spawn,
            "AgentResume": self._resume,
            "AgentStarted": self._started,
            "AgentTurn": self._turn,
            "AgentStep": self._step,
            "AgentAnswered": self._answered,
            "AgentFailed": self._failed,
            "AgentEnded": self._ended,
            "AgentsSettled": self._settled,
            "PersonAnswered": self._person_answered,
            "Command": self._command,
            "PreToolUse": before_tool,
        }

    def answer(self, context: Context) -> Reply:
        name = context.event.text("hook_event_name")
        if self._policy and name in _FREQUENT and time.monotonic() - self._policy_read_at < _POLICY_SECONDS:
            context.policy = self._policy
        else:
            self._policy, self._policy_read_at = context.policy, time.monotonic()
        answer = self._handlers[name](context)
        answer["status"] = self._budget.status(context) if context.policy["status_line"] else ""
        answer["has_limits"] = bool(context.policy["limits"])
        answer["tell"] = "\n".join(context.messages)  # the client puts the plugin's name in front
        return answer

    def _spawn(self, context: Context) -> Reply:
        spawn_key = context.event.text("spawn_key")
        if spawn_key not in self._budget.admitted:  # the mod asks again where a rule forbids our choice
            if refusal := self._refusal(context, is_resume=False):
                return refusal
            self._budget.admitted.add(spawn_key)
        return {"changes": self._choices.at_spawn(context)}

    def _resume(self, context: Context) -> Reply:
        """An agent that is woken by its own agents' reports has no call, and must get its chance to report."""
        return self._refusal(context, is_resume=True) if context.event.text("tool_use_id") else {}

    def _started(self, context: Context) -> Reply:
        self._budget.admitted.discard(context.event.text("spawn_key"))
        if context.event.text("agent_id"):
            self._budget.account(context)
            self._choices.started(context)
        return {}

    def _turn(self, context: Context) -> Reply:
        event = context.event
        if not event.text("agent_type"):  # one of the client's own helpers
            return {}
        is_known = event.text("agent_id") in self._budget.spending.accounts
        is_a_skill = not (is_known or event.text("spawn_key") or event.fields.get("is_resuming"))
        if is_a_skill and (refusal := self._refusal(context, is_resume=False)):
            return refusal
        changes = self._choices.at_turn(context)
        model, effort = changes.get("model", event.text("model")), changes.get("effort", event.detail("effort"))
        self._budget.turn_began(context, model, effort)
        return {"changes": changes, **self._step(context)}

    def _step(self, context: Context) -> Reply:
        return {"orders": enforcement.orders(context, self._budget, is_before_a_request=True)}

    def _answered(self, context: Context) -> Reply:
        event = context.event
        is_obeyed = event.fields.get("is_obeyed") is True
        self._choices.settle(context, is_obeyed=is_obeyed, served_model=event.detail("usage", "model"))
        if not event.text("agent_type"):
            return {}
        if event.fields.get("usage"):
            self._budget.count_request(context)
        return {"orders": enforcement.orders(context, self._budget, is_before_a_request=False)}

    def _failed(self, context: Context) -> Reply:
        self._choices.failed(context)
        return {}

    def _ended(self, context: Context) -> Reply:
        self._choices.settle(context, is_obeyed=context.event.fields.get("is_obeyed") is True, served_model="")
        self._budget.turn_ended(context.event.text("agent_id"))
        return {}

    def _settled(self, _context: Context) -> Reply:
        self._budget.settle_ended()
        return {}

    def _person_answered(self, context: Context) -> Reply:
        enforcement.take_answer(context, self._budget)
        return {}

    def _command(self, context: Context) -> Reply:
        budget = self._budget
        match context.event.text("arguments").strip().lower():
            case "allow":
                return {"text": enforcement.lift_all(context, budget)}
            case "" if budget.spending.accounts:
                budget.settle_ended()
                listing = words.listing(budget.spending.accounts.values(), budget.running)
                return {"text": f"{budget.status(context)}\n{listing}"}
            case "":
                return {"text": "No agent has run in this session."}
            case _:
                return {"text": words.USAGE}

    def _refusal(self, context: Context, *, is_resume: bool) -> Reply:
        """A question for the person or a denial, or {} for an agent that may start."""
        self._budget.plan_percent = plan_percent(context.event)
        if self._budget.plan_percent is not None:
            self._budget.spending.keep_plan_seen()
        admission = enforcement.admit(context, self._budget, is_resume=is_resume)
        if "limit" in admission:
            self._choices.refused(context, admission["limit"])
        return {**admission}
