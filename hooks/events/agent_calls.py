"""PreToolUse on the Agent tool: judge the call, and advise, block or, where there is no mod, rewrite it."""

from __future__ import annotations

import os

from audit import guard_logs
from claude_code.events import reply
from claude_code.names import DEFAULT_AGENT, INHERIT, MAX_NAME_LENGTH, MODELS, agent_key, plain_name
from claude_code.permissions import takes_rewrite
from claude_code.project import claude_folder
from hooks.spawns.decision import Spawn, with_changes
from resolver.verdicts import Call, Decision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event, Reply
    from hooks.events.context import Context

_DENIALS = 2  # of one mismatch, before inject starts it on the policy's model
_NO_WAY_IN = (
    "In {mode} mode only the plugin can set an agent's model, and it is not loaded, so spawns are not corrected. "
    "Run `model-guard init` and restart Claude Code (2.1.287 or newer)."
)
_OLD_PLUGIN = "The plugin is older than the package. Run `model-guard init` again, and restart Claude Code."


class _CalledSpawn(Spawn):
    was_uncorrectable = False

    def can_correct(self) -> bool:
        if self.context.has_mod:
            return True
        self.was_uncorrectable = not takes_rewrite(self.context.event.detail("permission_mode"))
        return not self.was_uncorrectable and not self._may_raise_a_pin()

    def is_third_mismatch(self) -> bool:
        """Counts this one as a denial, unless two have been counted."""
        mismatch = f"{agent_key(self.call.agent)} {self.call.model}"
        return not any(self.context.state.claim(f"denial {number} {mismatch}") for number in range(_DENIALS))

    def _may_raise_a_pin(self) -> bool:
        """An agent that a flag or an SDK defines has no file, and may pin a cheaper model than a glob gives."""
        is_by_glob = self.resolution.source == "pattern" and self.resolution.model != MODELS[0]
        return is_by_glob and not self.call.model and self.context.agents.find(self.call.agent) is None


def before_call(context: Context) -> Reply:
    event = context.event
    tool_use_id = event.detail("tool_use_id")
    if tool_use_id and not context.state.claim(f"judge {tool_use_id}"):  # the hook is wired more than once
        return {}
    try:
        spawn = _CalledSpawn(context, _read_call(event), event.detail("model"))
        if context.state.rewrite(spawn.call.agent):
            from hooks.spawns.refusals import stand_down_if_refused

            stand_down_if_refused(context, spawn.call.agent)
        decision = spawn.decide()
    except Exception as fault:
        context.log(guard_logs.SPAWNS, {**_unjudged(event), "error": type(fault).__name__})
        raise
    _record(spawn, decision, tool_use_id)
    context.tell_of_broken_config()
    if not context.has_mod:
        _tell_of_missing_mod(spawn)
    if decision.action == "blocked":
        reason = f"AGENT_MODEL_VIOLATION: {_finding(spawn)} Call it again with {_arguments(spawn)}."
        return reply(event, to_person=context.to_person, permissionDecision="deny", permissionDecisionReason=reason)
    if decision.action == "advised":
        return _advise(spawn, decision)
    if decision.changes and not context.has_mod:
        return reply(event, to_person=context.to_person, updatedInput=event.fields["tool_input"] | decision.changes)
    return reply(event, to_person=context.to_person)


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


def _record(spawn: Spawn, decision: Decision, tool_use_id: str) -> None:
    """Where the mod may yet change or refuse the spawn, the row waits for it, so that it claims only what was done."""
    context, policy = spawn.context, spawn.policy
    row = spawn.row(Decision(decision.verdict, "none") if decision.changes else decision)
    row["tool_use_id"] = tool_use_id
    mod_may_act = context.has_mod and (policy["inject"] or policy["enforced_ceiling"] or policy["limits"])
    if mod_may_act and decision.action != "blocked":
        is_overruled = decision.verdict == "mismatch" and decision.changes.get("model") == spawn.resolution.model
        context.state.await_mod(tool_use_id, is_overruled=is_overruled)
    else:
        row = with_changes(row, decision.changes, spawn.unaided_model() if "model" in decision.changes else "")
        context.log(guard_logs.SPAWNS, row)
    context.state.keep_spawn(tool_use_id, row)
    # With block on, a call that names the policy's model is as much our doing as a rewritten one.
    if row["action"] == "injected" or (policy["block"] and decision.verdict == "ok"):
        model = decision.changes.get("model", spawn.resolution.model)
        context.state.keep_rewrite(spawn.call.agent, model, tool_use_id, _callers_transcript(context.event))


def _callers_transcript(event: Event) -> str:
    session, caller = event.detail("transcript_path"), event.detail("agent_id")
    if not caller:
        return session
    from claude_code.transcript_paths import agent_transcript

    return agent_transcript(session, caller)


def _tell_of_missing_mod(spawn: _CalledSpawn) -> None:
    context = spawn.context
    copy = os.path.join(claude_folder(), "agent-model-guard", "plugin", "hooks")
    is_old = os.path.exists(os.path.join(copy, "bridge.js")) and not os.path.exists(os.path.join(copy, "guard.js"))
    if is_old and "CLAUDE_PLUGIN_ROOT" not in os.environ:  # a plugin that runs this hook does not use that copy
        context.tell_once("no mod", _OLD_PLUGIN)
    elif spawn.was_uncorrectable:
        context.tell_once("no mod", _NO_WAY_IN.format(mode=plain_name(context.event.detail("permission_mode"))))


def _advise(spawn: _CalledSpawn, decision: Decision) -> Reply:
    context, finding = spawn.context, _finding(spawn)
    topic = f"advice {agent_key(spawn.call.agent)}"
    if decision.verdict == "mismatch":
        context.tell_once(topic, f"{finding} `model-guard mode --block` refuses such spawns.")
    elif not spawn.policy["inject"]:
        context.tell_once(topic, f"{finding} `model-guard mode --inject` corrects such spawns.")
    advice = f"model-guard: {finding} Let this one run; next time pass {_arguments(spawn)}."
    return reply(context.event, to_person=context.to_person, to_model=advice)


def _finding(spawn: Spawn) -> str:
    declared = f"model {plain_name(spawn.call.model)}" if spawn.call.model else "no model"
    return f"{plain_name(spawn.call.agent)} was called with {declared}; the policy gives it {spawn.resolution}."


def _arguments(spawn: Spawn) -> str:
    model, effort = spawn.resolution.model, spawn.resolution.effort
    return f'model: "{model}" and effort: "{effort}"' if effort else f'model: "{model}"'
