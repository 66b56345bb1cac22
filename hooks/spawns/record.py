"""Collect a spawn's facts in the journal, where every process can add to them, until they make its log row."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from audit import guard_logs
from audit.journal import open_journal, state_folder
from common.files import read_object
from common.jsonl import append_row
from common.state_files import file_name, remove_expired

if TYPE_CHECKING:
    from hooks.session import Session
    from hooks.spawns.shapes import Facts, SpawnRow
    from resolver.verdicts import Changes


class SpawnRecord:
    def __init__(self, session: Session, key: str, home: str = "") -> None:
        self.key = key
        self.home = home or session.session_id  # the session that it was spawned in
        self._journal = session.journal if self.home == session.session_id else open_journal(self.home)
        self._is_written = False
        self.facts = cast("Facts", self._journal.merged("facts", key))

    def add(self, facts: Facts) -> None:
        if any(self.facts.get(name) != value for name, value in facts.items()):
            self._journal.append("facts", self.key, facts)
            self.facts |= facts
            self.facts["key"] = self.key

    def adopt(self, agent_id: str) -> None:
        """Tie an agent to this spawn. A stalled workflow agent's retry is a second one."""
        self.add({"agent_id": self.facts.get("agent_id", agent_id)})
        path, link = _link_path(agent_id), {"home": self.home, "key": self.key, "v": 1}
        if read_object(path) != link:
            with suppress(OSError):  # the server has it in memory too, and a hook can go by the sidecar
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
                if os.path.exists(path):
                    os.unlink(path)
                append_row(path, link)

    def write_row(self, session: Session) -> None:
        """Log the spawn as it is known now, unless some process has done so."""
        row = None if self._is_written else spawn_row(self.facts)
        if row:
            self._is_written = True
            if self._journal.claim("logged", self.key):
                session.log(guard_logs.SPAWNS, row)

    @property
    def is_drawn(self) -> bool:
        return "arm" in self.facts.get("decided", {})

    def note_draw(self, session: Session) -> None:
        """Journal a drawn spawn before its first request, so that it counts even if the session is killed."""
        if self.is_drawn and (row := spawn_row(self.facts)):
            session.journal.append("spawn", "", {"session_id": session.session_id, **row, "provisional": True})


def spawn_row(facts: Facts) -> SpawnRow | None:
    """Return the spawn's log row, or None if it was never judged.

    The row claims only the changes that were seen to reach the agent.
    """
    called = facts.get("called")
    judged = facts.get("decided") or called
    if not judged:
        return None
    row = judged.copy()
    if called:  # only the hook knows the call as the model typed it, and only the hook can advise
        row["timestamp"] = called["timestamp"]
        row["agent"] = called["agent"]
        row["action"] = called["action"]
    elif "chosen_effort" in facts:
        row["declared_effort"] = facts["chosen_effort"]
    if "tool_use_id" not in row:
        row["agent_id"] = facts.get("agent_id") or facts.get("key", "")
    if "refused_at" in facts:
        row["action"] = "limited"
        row["limit"] = facts["refused_at"]
        return row
    return _with_changes(row, facts)


def changes_made(facts: Facts) -> Changes:
    """Return the changes that reached the agent.

    A teammate in a pane of its own makes no step here, so the model that it was given is all that we see.
    """
    if "made" in facts:
        return facts["made"]
    return {"model": facts["given_model"]} if facts.get("given_model") else {}


def changes_wanted(facts: Facts) -> Changes:
    """Return what an agent's steps should carry. Once it has run, it keeps what it was given."""
    if "made" in facts:
        return facts["made"]
    proposed = facts.get("proposed", {})
    is_effort_taken = bool(facts.get("chosen_effort"))
    return {setting: value for setting, value in proposed.items() if setting == "model" or not is_effort_taken}


def _with_changes(row: SpawnRow, facts: Facts) -> SpawnRow:
    changes = changes_made(facts)
    if changes:
        row["action"] = "injected"
    if "model" in changes:
        row["injected_model"] = changes["model"]
        if facts.get("unaided_model"):
            row["unaided_model"] = facts["unaided_model"]
    if "effort" in changes:
        row["injected_effort"] = changes["effort"]
        if facts.get("unaided_effort", "") not in ("", changes["effort"]):
            row["unaided_effort"] = facts["unaided_effort"]
    return row


def record_of_agent(session: Session, agent_id: str) -> SpawnRecord | None:
    link = read_object(_link_path(agent_id))
    record = SpawnRecord(session, str(link["key"]), str(link.get("home", ""))) if "key" in link else None
    return record if record and "agent_id" in record.facts else None


def unlogged_records(session: Session) -> list[SpawnRecord]:
    logged = set(session.journal.keys("logged"))
    return [SpawnRecord(session, key) for key in session.journal.keys("facts") if key not in logged]


def restore_old_records(session: Session) -> None:
    """Put the spawns that release 0.3 logged for a resumed session into its journal."""
    from hooks.upgrade import old_spawn_facts

    for facts in old_spawn_facts(session.session_id):
        record = SpawnRecord(session, str(facts["key"]))
        if not record.facts:
            record.add(cast("Facts", facts))
            session.journal.claim("logged", record.key)
            for agent_id in {facts.get("agent_id", ""), *(attempt for _, attempt in facts.get("attempts", []))} - {""}:
                record.adopt(agent_id)


def remove_expired_links() -> None:
    remove_expired(state_folder("agents"))


def _link_path(agent_id: str) -> str:
    """Return the file that says which journal has an agent's spawn. An agent outlives `/clear`, and forks share it."""
    return os.path.join(state_folder("agents"), f"{file_name(agent_id)}.json")
