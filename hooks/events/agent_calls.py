"""Handle PreToolUse on the Agent tool: judge the call, then advise, block or, without the mod, rewrite it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from audit import guard_logs
from claude_code.events import Event, Reply, reply, takes_rewrite
from claude_code.names import DEFAULT_AGENT, INHERIT, MAX_NAME_LENGTH, MODELS, agent_key, plain_name
from common.i18n import Translatable
from hooks.events.rewrites import record_rewrite, stop_assigning_if_refused
from hooks.mod_variables import current_outage
from hooks.spawns.decision import Spawn
from hooks.spawns.record import SpawnRecord
from resolver.verdicts import Call, names_a_model, respond

if TYPE_CHECKING:
    from hooks.events.context import Context
    from hooks.spawns.shapes import Facts, SpawnRow
    from resolver.resolution import Resolution


_DENIALS = 2  # how often one mismatch is denied before inject starts it on the policy's model


class _CalledSpawn(Spawn):
    def __init__(self, context: Context) -> None:
        super().__init__(context, _read_call(context.event), context.event.detail("model"))
        self.context = context

    def can_correct(self) -> bool:
        if self.context.has_mod:
            return True
        return takes_rewrite(self.context.event.detail("permission_mode")) and not self._may_raise_a_pin()

    def is_third_mismatch(self) -> bool:
        """Count this one as a denial, unless two have been counted."""
        mismatch = f"{agent_key(self.call.agent)} {self.call.model}"
        return not any(self.context.first_time(f"denial {number} {mismatch}") for number in range(_DENIALS))

    def judgement(self, resolution: Resolution) -> SpawnRow:
        return {**super().judgement(resolution), "tool_use_id": self.context.event.detail("tool_use_id")}

    def turn_id(self) -> str:
        from claude_code.turns import current_turn

        event = self.context.event
        return current_turn(event.detail("transcript_path")) or event.detail("prompt_id")

    def _may_raise_a_pin(self) -> bool:
        """Return whether a rewrite could make the agent more expensive.

        An agent that a flag or an SDK defines has no file, and may pin a cheaper model than a glob gives.
        """
        is_by_glob = self.resolution.source == "pattern" and self.resolution.model != MODELS[0]
        return is_by_glob and not self.call.model and self.context.agents.find(self.call.agent) is None


def before_call(context: Context) -> Reply:
    event = context.event
    tool_use_id = event.detail("tool_use_id")
    if tool_use_id and not context.first_time(f"judge {tool_use_id}"):  # the hook is wired more than once
        return {}
    record = SpawnRecord(context, tool_use_id or os.urandom(8).hex())
    try:
        spawn = _CalledSpawn(context)
        stop_assigning_if_refused(context, spawn.call.agent)
        record.add(_judged(spawn))
    except Exception as error:
        context.log(guard_logs.SPAWNS, {**_unjudged(event), "error": type(error).__name__})
        raise
    called, rewrite = record.facts["called"], record.facts.get("made", {})
    if called["action"] == "blocked" or "made" in record.facts or not _awaits_mod(context):
        record.write_row(context)
    # With block on, a call that names the policy's model is as much our doing as a rewritten one.
    if rewrite or (spawn.policy["block"] and called["verdict"] == "ok" and not context.has_mod):
        record_rewrite(context, spawn.call.agent, rewrite.get("model", spawn.resolution.model))
    context.tell_of_broken_config()
    context.notice_missing_mod(can_rewrite=takes_rewrite(event.detail("permission_mode")))
    if called["action"] == "blocked":
        finding = spawn.ceiling_denial() or f"{_finding(spawn)} Call it again with {_arguments(spawn)}."
        reason = f"AGENT_MODEL_VIOLATION: {finding}"
        return reply(event, to_user=context.to_user, permissionDecision="deny", permissionDecisionReason=reason)
    if rewrite:
        return reply(event, to_user=context.to_user, updatedInput=event.fields["tool_input"] | rewrite)
    if called["action"] == "advised":
        return _advise(spawn)
    return reply(event, to_user=context.to_user)


def _judged(spawn: _CalledSpawn) -> Facts:
    """Judge the call, and return the facts to record.

    The decision is the server's, unless the mod is out and a rewrite can do its work.
    """
    response = "blocked" if spawn.ceiling_denial() else respond(spawn.call, spawn.resolution, spawn.policy, spawn)
    called = spawn.judgement(spawn.resolution)
    called["action"] = "none" if response == "overruled" else response
    facts: Facts = {"called": called, "is_overruled": response == "overruled"}
    if response != "blocked" and not spawn.context.has_mod and spawn.can_correct():
        facts |= spawn.decision(is_overruled=facts["is_overruled"])
        facts["made"] = facts["proposed"]
        if "arm" in facts["decided"]:  # the process distinguishes a running agent from a killed one
            spawn.context.journal.append("drew", "", {"pid": os.environ.get("CLAUDE_PID", "")})
    return facts


def _awaits_mod(context: Context) -> bool:
    """Return whether the log row must wait for the mod.

    Where the mod may yet change or refuse the spawn, the row waits, so that it claims only what was done.
    """
    policy = context.policy
    may_come = context.has_mod or bool(current_outage(context.session_id))  # an outage may end before the agent starts
    return may_come and bool(policy["inject"] or policy["enforced_ceiling"] or policy["limits"])


def _read_call(event: Event) -> Call:
    event.text("session_id")  # raises for a wrongly typed event, which is not acted on
    agent = event.text("tool_input", "subagent_type").strip()
    model = event.text("tool_input", "model")
    effort = event.text("tool_input", "effort")
    return Call(agent or DEFAULT_AGENT, model, effort, blockable=bool(agent))


def _unjudged(event: Event) -> dict[str, str]:
    return {
        "agent": event.detail("tool_input", "subagent_type")[:MAX_NAME_LENGTH],
        "declared_model": event.detail("tool_input", "model")[:MAX_NAME_LENGTH],
        "resolved_model": INHERIT,
        "verdict": "unmapped",
        "action": "none",
        "tool_use_id": event.detail("tool_use_id"),
        "parent_model": event.detail("model"),
    }


def _advise(spawn: _CalledSpawn) -> Reply:
    context, finding = spawn.context, _finding(spawn)
    topic = f"advice {agent_key(spawn.call.agent)}"
    if names_a_model(spawn.call.model):
        context.tell_once(
            topic, Translatable("{finding} To block such calls, run `model-guard mode --block`.", finding=finding)
        )
    elif not spawn.policy["inject"]:
        context.tell_once(
            topic,
            Translatable("{finding} To set the model automatically, run `model-guard mode --inject`.", finding=finding),
        )
    advice = f"model-guard: {finding} Let this one run; next time pass {_arguments(spawn)}."
    return reply(context.event, to_user=context.to_user, to_model=advice)


def _finding(spawn: Spawn) -> str:
    agent, expected = plain_name(spawn.call.agent), str(spawn.resolution)
    if spawn.call.model:
        return Translatable(
            "{agent} was called with model {model}; the model policy gives it {expected}.",
            agent=agent,
            model=plain_name(spawn.call.model),
            expected=expected,
        )
    return Translatable(
        "{agent} was called with no model; the model policy gives it {expected}.", agent=agent, expected=expected
    )


def _arguments(spawn: Spawn) -> str:
    model, effort = spawn.resolution.model, spawn.resolution.effort
    return f'model: "{model}" and effort: "{effort}"' if effort else f'model: "{model}"'
