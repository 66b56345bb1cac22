"""Choosing an agent's model and effort for the mod, and logging what came of it.

The client takes a model at the spawn, and a model or an effort at each step. The spawn is the better place, since the
agent's prompt and context window follow from it. But only a step shows what an agent with no file would get.
"""

from __future__ import annotations

import os

from audit import guard_logs
from claude_code.names import FORK, agent_key, is_above, running_family
from claude_code.transcript_paths import agent_transcript
from claude_code.transcripts import read_sidecar
from hooks.events.outcomes import warn_if_overruled
from hooks.server.spawns import ModSpawn, SteppingSpawn
from hooks.spawns.decision import changes_in, with_changes
from hooks.spawns.refusals import stand_down
from resolver.verdicts import Decision, judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hooks.events.context import Context
    from hooks.session import SpawnRow
    from resolver.policy_data import LimitKey
    from resolver.verdicts import Changes

_ECONOMY = "The plan has reached economy_at, so new agents follow the low profile until its window resets."


class Choices:
    def __init__(self) -> None:
        self._proposed: dict[str, SpawnRow] = {}  # by agent ID, until its first request shows what was done

    def at_spawn(self, context: Context) -> Changes:
        spawn = ModSpawn(context)
        context.tell_of_broken_config()
        if not spawn.is_foreseeable():
            return {}
        changes = spawn.decide().changes
        return {"model": changes["model"]} if "model" in changes else {}

    def started(self, context: Context) -> None:
        """Notes the model for the call's row, in case no step follows: a teammate in a pane makes none here."""
        event, state = context.event, context.state
        tool_use_id, given_model = event.text("tool_use_id"), event.text("given_model")
        if not given_model or warn_if_overruled(context, event.text("agent_type"), given_model, event.text("model")):
            return
        if state.is_awaiting_mod(tool_use_id) and (row := state.spawn(tool_use_id)):
            unaided_model = ModSpawn(context).unaided_model()
            state.keep_spawn(tool_use_id, with_changes(row, {"model": given_model}, unaided_model))

    def at_turn(self, context: Context) -> Changes:
        """The changes for each step of the turn that begins."""
        event = context.event
        agent_id = event.text("agent_id")
        sidecar = _sidecar(context)
        spawn = SteppingSpawn(context, sidecar)
        is_resuming = event.fields.get("is_resuming") or "toolUseId" in sidecar or "teamName" in sidecar
        if is_resuming or context.state.spawn(agent_id):
            changes = _kept_changes(spawn, context.state.spawn_of(agent_id))
        else:
            decision = spawn.decide()
            changes = decision.changes
            self._proposed[agent_id] = with_changes(spawn.row(decision), changes, spawn.unaided_model())
            if spawn.economy:
                context.tell_once("economy", _ECONOMY)
        if changes.get("model") == spawn.step_family:  # naming it again would undo the client's own fallbacks
            return {setting: value for setting, value in changes.items() if setting != "model"}
        return changes

    def settle(self, context: Context, *, is_obeyed: bool, served_model: str) -> None:
        """Logs the spawn once its first request is over. `is_obeyed` is false where our answer came too late."""
        agent_id, state = context.event.text("agent_id"), context.state
        row = self._proposed.pop(agent_id, None)
        if not row:
            return
        called = state.spawn(row["tool_use_id"]) if "tool_use_id" in row else None
        was_ignored = warn_if_overruled(context, row["agent"], row.get("injected_model", ""), served_model)
        if was_ignored or not is_obeyed:
            row = called or _without_changes(row)
        state.keep_spawn(agent_id, row)
        if not called or state.stop_awaiting_mod(row["tool_use_id"]):
            context.log(guard_logs.SPAWNS, row)

    def refused(self, context: Context, limit: LimitKey) -> None:
        """Logs a spawn or a resume that a limit kept from starting."""
        event, state = context.event, context.state
        tool_use_id = event.text("tool_use_id")
        spawn = SteppingSpawn(context, _sidecar(context)) if event.text("model") else ModSpawn(context)
        row = spawn.row(Decision(judge(spawn.call.model, spawn.resolution.model), "none"))
        row["action"] = "limited"
        row["limit"] = limit
        state.keep_spawn(tool_use_id or row["agent_id"], row)
        if not spawn.called or state.stop_awaiting_mod(tool_use_id):
            context.log(guard_logs.SPAWNS, row)

    def failed(self, context: Context) -> None:
        """A model that proves unavailable must not keep an agent from ever starting."""
        row = context.state.spawn_of(context.event.text("agent_id"))
        is_our_choice = row and ("injected_model" in row or (context.policy["block"] and row["verdict"] == "ok"))
        if row and is_our_choice and context.event.detail("error") == "model_not_found":
            stand_down(context, row["agent"], row.get("injected_model", row["resolved_model"]))


def _sidecar(context: Context) -> dict[str, Any]:
    """The agent's metadata file, which is needed only where the mod saw no spawn."""
    event = context.event
    if event.text("spawn_key"):
        return {}
    return read_sidecar(agent_transcript(event.text("transcript_path"), event.text("agent_id")))


def _kept_changes(spawn: SteppingSpawn, row: SpawnRow | None) -> Changes:
    """A resumed agent keeps what it was given, under today's ceiling and rules."""
    changes = changes_in(row) if row else {}
    ceiling = spawn.policy["enforced_ceiling"]
    model = changes.get("model") or running_family(spawn.step_model, os.environ)
    if is_above(model, ceiling) and agent_key(spawn.call.agent) != FORK:
        changes["model"] = ceiling
    return {setting: value for setting, value in changes.items() if not spawn.forbids(setting, value)}


def _without_changes(row: SpawnRow) -> SpawnRow:
    unchanged = row.copy()
    unchanged["action"] = "none"
    unchanged.pop("injected_model", None)
    unchanged.pop("injected_effort", None)
    unchanged.pop("unaided_model", None)
    return unchanged
