"""Judging a spawn and putting it on record, however it was started."""

from __future__ import annotations

from audit import guard_logs, rows
from claude_code.names import agent_key
from resolver.verdicts import Call, Decision, decide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hooks.guard.context import Context
    from resolver.resolution import Resolution


def judge_spawn(context: Context, call: Call, parent_model: str) -> tuple[Resolution, Decision]:
    resolution = context.resolve(call.agent)
    policy = context.policy

    def unaided_model() -> str:
        return context.agents.unaided_model(call.agent, parent_model)

    decision = decide(call, resolution, policy, unaided_model)
    if decision.action in ("injected", "blocked"):
        from hooks.guard.refusals import must_stand_down

        if must_stand_down(context, call.agent):
            decision = Decision(decision.verdict, "none")
    return resolution, decision


def record_spawn(context: Context, call: Call, resolution: Resolution, decision: Decision, **origin: str) -> None:
    """`origin` has the `tool_use_id` of an Agent call, or else the `agent_id` and `via`."""
    expectation = rows.expectation(context.policy, resolution)
    judgement = rows.judgement(call, resolution, decision)
    context.log(guard_logs.SPAWNS, judgement | expectation | origin)
    asked_model = decision.changes.get("model") or judgement["declared_model"]
    note = {"agent": judgement["agent"], "asked_model": asked_model, "via": origin.get("via", ""), **expectation}
    note["verdict"] = decision.verdict
    context.notes.write(spawn_note(origin.get("tool_use_id") or origin.get("agent_id", "")), note)
    # With block on, a call that names the policy's model is as much our doing as a rewritten one.
    if decision.changes or (context.policy["block"] and decision.verdict == "ok"):
        from hooks.guard.refusals import watch_rewrite

        watch_rewrite(context, call.agent, origin.get("tool_use_id", ""), origin.get("agent_id", ""))


def spawn_note(identity: str) -> str:
    return f"spawn {identity}"


def agent_topic(topic: str, agent: str) -> str:
    return f"{topic} {agent_key(agent)}"
