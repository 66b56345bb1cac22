"""Decide on an agent that is about to start or resume."""

import msgspec

from common.i18n import Translatable
from hooks.server.circumstances import AnnouncedSpawn
from hooks.server.context import BatchContext
from hooks.server.limits import enforcement
from hooks.server.messages import Resuming, Ruling, Spawning, Started, StepChanges
from hooks.spawns.record import SpawnRecord
from hooks.spawns.refused_models import is_served_another, tell_of_overruling

_ECONOMY = Translatable(
    "Your plan's usage has reached economy_at, so new agents use the cheaper low profile until the plan's limit resets."
)


def rule_on_spawn(context: BatchContext, spawning: Spawning) -> Ruling:
    """Decide whether an agent may start, and on which model.

    The client builds an agent's prompt and context window from the model of its spawn, so that is the best place.

    Only a step shows what an agent with no file would get, so such a one is decided there.
    """
    record = context.record(spawning.key)
    spawn = AnnouncedSpawn(context, spawning, record)
    if "announced" not in record.facts:
        if refusal := admission(context, spawn):
            return refusal
        context.tracker().spending.reserve(record.key)
        record.add({"announced": msgspec.to_builtins(spawning)})
    if spawn.is_foreseeable():
        decide_once(context, spawn)
    is_the_hooks = "made" in record.facts  # the hook rewrote the call during an outage
    model = "" if is_the_hooks else record.facts.get("proposed", {}).get("model", "")
    return Ruling(changes=StepChanges(model=model))


def rule_on_resume(context: BatchContext, resuming: Resuming) -> Ruling:
    """Decide whether an agent may resume.

    An agent that is woken by its own agents' reports has no call, and must get its chance to report.
    """
    if not resuming.spawning.tool_use_id:
        return Ruling()
    spawn = AnnouncedSpawn(context, resuming.spawning, context.record(resuming.spawning.key))
    return admission(context, spawn, resumed_id=resuming.agent_id) or Ruling()


def note_start(context: BatchContext, started: Started) -> None:
    record = context.record(started.key)
    tracker = context.tracker(record)
    if not started.agent_id:
        tracker.spending.release(record.key)
        record.write_row(context)
        return
    context.adopt(record, started.agent_id)
    agent = announcement(record).agent_type
    tracker.open_tally(record, agent)
    if is_served_another(started.given_model, started.model):
        tell_of_overruling(context, agent, started.given_model, started.model)
        proposed = record.facts.get("proposed", {})
        record.add({"proposed": {setting: value for setting, value in proposed.items() if setting != "model"}})
    elif started.given_model:
        record.add({"given_model": started.given_model})


def decide_once(context: BatchContext, spawn: AnnouncedSpawn) -> None:
    record = spawn.record
    if "decided" not in record.facts:
        record.add(spawn.decision(is_overruled=record.facts.get("is_overruled", False)))
        if spawn.economy:
            context.tell_once("economy", _ECONOMY)


def admission(context: BatchContext, spawn: AnnouncedSpawn, resumed_id: str = "") -> Ruling | None:
    """Return a question for the user or a denial, or None for an agent that may start."""
    if denial := spawn.ceiling_denial():
        spawn.record.add({"decided": {**spawn.judgement(spawn.resolution), "action": "blocked"}})
        spawn.record.write_row(context)
        return Ruling(denial=denial)
    resumed = context.record_of(resumed_id) if resumed_id else None
    tracker = context.tracker(resumed)
    used = tracker.used(resumed.facts["agent_id"] if resumed else "")
    if resumed_id:
        used = used._replace(session_agents=None)
    barrier = enforcement.barrier(context, tracker, spawn.call.agent, used, can_ask=context.info.can_ask)
    if barrier is None:
        return None
    if barrier.question:
        return Ruling(question=barrier.question)
    spawn.record.add({"decided": spawn.judgement(spawn.resolution), "refused_at": barrier.limit})
    spawn.record.write_row(context)
    return Ruling(denial=barrier.denial)


def announcement(record: SpawnRecord) -> Spawning:
    blank = {"type": "Spawning", "key": record.key, "agent_type": "", "parent_model": ""}
    return msgspec.convert(record.facts.get("announced", blank), Spawning)
