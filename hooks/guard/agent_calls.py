"""PreToolUse on the Agent tool: advise, inject or block."""

from __future__ import annotations

from audit import guard_logs
from claude_code.events import reply
from claude_code.names import DEFAULT_AGENT, INHERIT, MAX_NAME_LENGTH
from hooks.guard.spawns import agent_topic, judge_spawn, record_spawn
from resolver.verdicts import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event, Reply
    from hooks.guard.context import Context
    from resolver.resolution import Resolution


def before_call(context: Context) -> Reply:
    event = context.event
    origin = {"tool_use_id": event.detail("tool_use_id"), "parent_model": event.detail("model")}
    try:
        call = _read_call(event)
        resolution, decision = judge_spawn(context, call, origin["parent_model"])
    except Exception as fault:
        context.log(guard_logs.SPAWNS, {**_unjudged(event), **origin, "error": type(fault).__name__})
        raise
    record_spawn(context, call, resolution, decision, **origin)
    context.tell_of_broken_config()
    if decision.action == "blocked":
        reason = f"AGENT_MODEL_VIOLATION: {_finding(call, resolution)} Call it again with {_arguments(resolution)}."
        return reply(event, to_person=context.to_person, permissionDecision="deny", permissionDecisionReason=reason)
    if decision.action == "injected":
        return reply(event, to_person=context.to_person, updatedInput=event.fields["tool_input"] | decision.changes)
    if decision.action == "advised":
        finding = _finding(call, resolution)
        remedy = "block` refuses" if decision.verdict == "mismatch" else "inject` corrects"
        context.tell_once(agent_topic("advice", call.agent), f"{finding} `model-guard mode --{remedy} such spawns.")
        advice = f"model-guard: {finding} Let this one run; next time pass {_arguments(resolution)}."
        return reply(event, to_person=context.to_person, to_model=advice)
    return reply(event, to_person=context.to_person)


def _read_call(event: Event) -> Call:
    event.text("session_id")  # raises for a wrongly typed event, which is not acted on
    agent, model, effort = (event.text("tool_input", key) for key in ("subagent_type", "model", "effort"))
    return Call(agent.strip() or DEFAULT_AGENT, model, effort, blockable=bool(agent.strip()))


def _unjudged(event: Event) -> dict[str, str]:
    return {
        "agent": event.detail("tool_input", "subagent_type")[:MAX_NAME_LENGTH],
        "declared_model": event.detail("tool_input", "model")[:MAX_NAME_LENGTH],
        "resolved_model": INHERIT,
        "verdict": "unmapped",
        "action": "none",
    }


def _finding(call: Call, resolution: Resolution) -> str:
    agent, model = (" ".join(name[:MAX_NAME_LENGTH].split()) for name in (call.agent, call.model))
    return f"{agent} was called with {f'model {model}' if model else 'no model'}; the policy gives it {resolution}."


def _arguments(resolution: Resolution) -> str:
    return f'model: "{resolution.model}"' + (f' and effort: "{resolution.effort}"' if resolution.effort else "")
