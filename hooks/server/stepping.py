"""Decide on a request that an agent is about to make: its model and effort, and whether it may be made at all."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from claude_code.names import EFFORTS, FORK, MODELS, agent_key
from claude_code.versions import runs_the_mod
from hooks.server.circumstances import SteppingSpawn
from hooks.server.limits import enforcement
from hooks.server.messages import Ruling, Spawning, StepChanges, Stepping
from hooks.server.spawning import admission, announcement, decide_once
from hooks.server.untracked import as_spawning, identify, transcript_of
from hooks.spawns.record import changes_wanted
from resolver.verdicts import lowering

if TYPE_CHECKING:
    from hooks.server.context import BatchContext
    from hooks.spawns.record import SpawnRecord


def rule_on_step(context: BatchContext, step: Stepping) -> Ruling:
    found = _spawn_of(context, step)
    if not found:
        return Ruling()
    record, spawning = found
    record.add({"is_teammate": spawning.is_teammate})
    tracker = context.tracker(record)
    spawn = SteppingSpawn(context, spawning, record, step)
    is_counted = record.facts["agent_id"] in tracker.spending.tallies
    if "made" not in record.facts and step.index == 0 and not tracker.has_made_requests(record):
        _note_first_step(spawn)
        if not is_counted and (refusal := admission(context, spawn)):
            return refusal
        decide_once(context, spawn)
        record.note_draw(context)
    elif "refused_at" in record.facts and (refusal := admission(context, spawn)):  # auto mode prompts it again
        return refusal
    if step.index == 0 or "turn_model" not in record.facts:
        record.add({"turn_model": step.model})
    changes = _step_changes(spawn, takes_aliases=runs_the_mod(context.info.client))
    tracker.open_tally(record, spawning.agent_type)
    if step.index > tracker.tally(record).requests:  # a reload has lost a report
        tracker.reconcile(context, record, spawning.agent_type, transcript_of(context, step.agent_id))
    tracker.note_step(record, changes.model or step.model, changes.effort or step.effort)
    orders = enforcement.orders_before_a_request(context, tracker, record, len(context.info.running))
    return Ruling(changes=changes, orders=orders)


def _spawn_of(context: BatchContext, step: Stepping) -> tuple[SpawnRecord, Spawning] | None:
    record = context.record_of(step.agent_id)
    if record and "announced" in record.facts:
        context.adopt(record, step.agent_id)
    else:
        transcript = transcript_of(context, step.agent_id)
        spawning = as_spawning(context, step, transcript)
        if not spawning:
            return None
        record = identify(context, step.agent_id, transcript)
        if "announced" not in record.facts:
            called = record.facts.get("called")
            return record, replace(spawning, declared_model=called["declared_model"]) if called else spawning
    spawning = announcement(record)
    return record, replace(spawning, restrictions=step.restrictions or spawning.restrictions)


def _note_first_step(spawn: SteppingSpawn) -> None:
    record = spawn.record
    record.add({"unaided_effort": spawn.step.effort})
    if not record.facts.get("given_model"):
        record.add({"unaided_model": spawn.step_model})
    if "called" not in record.facts:
        spawn.call.effort = spawn.chosen_effort()
        record.add({"chosen_effort": spawn.call.effort})


def _step_changes(spawn: SteppingSpawn, *, takes_aliases: bool) -> StepChanges:
    """Return what the agent was given, under today's rules.

    A fallback of the client's stands, unless above the ceiling.
    """
    facts = spawn.record.facts
    wanted = {setting: value for setting, value in changes_wanted(facts).items() if not spawn.forbids(setting, value)}
    has_fallen_back = spawn.step.model != facts["turn_model"]
    model = spawn.step_family if has_fallen_back else wanted.get("model", spawn.step_family)
    if agent_key(spawn.call.agent) != FORK:
        model = lowering(model, spawn.policy, spawn).get("model", model)
    is_a_change = model != spawn.step_family and model in MODELS and takes_aliases
    effort = wanted.get("effort", "")
    return StepChanges(model if is_a_change else "", effort if effort in EFFORTS else "")
