"""Ruling on an agent that is about to start or resume."""

import msgspec

from hooks.server.circumstances import AnnouncedSpawn
from hooks.server.limits import enforcement
from hooks.server.messages import Resuming, Ruling, Spawning, Started, StepChanges
from hooks.server.visit import Visit
from hooks.spawns.record import SpawnRecord
from hooks.spawns.standing_down import is_served_another, tell_of_overruling

_ECONOMY = "The plan has reached economy_at, so new agents follow the low profile until its window resets."


def rule_on_spawn(visit: Visit, spawning: Spawning) -> Ruling:
    """The client builds an agent's prompt and context window from the model of its spawn, so that is the best place.

    Only a step shows what an agent with no file would get, so such a one is decided there.
    """
    record = visit.record(spawning.key)
    spawn = AnnouncedSpawn(visit, spawning, record)
    if "announced" not in record.facts:
        if refusal := admission(visit, spawn):
            return refusal
        visit.books().spending.reserve(record.key)
        record.add({"announced": msgspec.to_builtins(spawning)})
    if spawn.is_foreseeable():
        decide_once(visit, spawn)
    is_the_hooks = "made" in record.facts  # which rewrote the call during a lapse
    model = "" if is_the_hooks else record.facts.get("proposed", {}).get("model", "")
    return Ruling(changes=StepChanges(model=model))


def rule_on_resume(visit: Visit, resuming: Resuming) -> Ruling:
    """An agent that is woken by its own agents' reports has no call, and must get its chance to report."""
    if not resuming.spawning.tool_use_id:
        return Ruling()
    spawn = AnnouncedSpawn(visit, resuming.spawning, visit.record(resuming.spawning.key))
    return admission(visit, spawn, resumed_id=resuming.agent_id) or Ruling()


def note_start(visit: Visit, started: Started) -> None:
    record = visit.record(started.key)
    books = visit.books(record)
    if not started.agent_id:
        books.spending.release(record.key)
        record.write_row(visit)
        return
    visit.adopt(record, started.agent_id)
    agent = announcement(record).agent_type
    books.open_tally(record, agent)
    if is_served_another(started.given_model, started.model):
        tell_of_overruling(visit, agent, started.given_model, started.model)
        proposed = record.facts.get("proposed", {})
        record.add({"proposed": {setting: value for setting, value in proposed.items() if setting != "model"}})
    elif started.given_model:
        record.add({"given_model": started.given_model})


def decide_once(visit: Visit, spawn: AnnouncedSpawn) -> None:
    record = spawn.record
    if "decided" not in record.facts:
        record.add(spawn.decision(record.key, is_overruled=record.facts.get("is_overruled", False)))
        if spawn.economy:
            visit.tell_once("economy", _ECONOMY)


def admission(visit: Visit, spawn: AnnouncedSpawn, resumed_id: str = "") -> Ruling | None:
    """A question for the person or a denial, or None for an agent that may start."""
    if denial := spawn.ceiling_denial():
        spawn.record.add({"decided": {**spawn.judgement(spawn.resolution), "action": "blocked"}})
        spawn.record.write_row(visit)
        return Ruling(denial=denial)
    resumed = visit.record_of(resumed_id) if resumed_id else None
    books = visit.books(resumed)
    used = books.used(visit, resumed.facts["agent_id"] if resumed else "")
    if resumed_id:
        used = used._replace(session_agents=None)
    barrier = enforcement.barrier(visit, books, spawn.call.agent, used, can_ask=visit.scene.can_ask)
    if barrier is None:
        return None
    if barrier.question:
        return Ruling(question=barrier.question)
    spawn.record.add({"decided": spawn.judgement(spawn.resolution), "refused_at": barrier.limit})
    spawn.record.write_row(visit)
    return Ruling(denial=barrier.denial)


def announcement(record: SpawnRecord) -> Spawning:
    blank = {"type": "Spawning", "key": record.key, "agent_type": "", "parent_model": ""}
    return msgspec.convert(record.facts.get("announced", blank), Spawning)
