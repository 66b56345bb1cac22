"""A spawn's facts on disk, where every process finds them and none can lose them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit import guard_logs
from hooks.spawns.facts import Facts, spawn_row

if TYPE_CHECKING:
    from hooks.session import Session


_AGENTS = "agents"  # in place of a session's ID. An agent outlives `/clear`, so all sessions share these notes


class SpawnRecord:
    def __init__(self, session: Session, key: str, home: str = "") -> None:
        self.key = key
        self.home = home or session.session_id  # the session that it was spawned in
        self._notes = session.notes_of(self.home)
        self._agents = session.notes_of(_AGENTS)
        self._is_written = False
        self.facts: Facts = self._notes.gather(f"spawn {key}")

    def add(self, facts: Facts) -> None:
        if any(self.facts.get(name) != value for name, value in facts.items()):
            self._notes.write(f"spawn {self.key}", {"key": self.key, **facts})
            self.facts |= facts
            self.facts["key"] = self.key

    def adopt(self, agent_id: str) -> None:
        """Ties an agent to this spawn. A stalled workflow agent's retry is a second one."""
        self._agents.write(agent_id, {"home": self.home, "key": self.key})
        self.add({"agent_id": self.facts.get("agent_id", agent_id)})

    def write_row(self, session: Session) -> None:
        """Logs the spawn as it is known now, unless some process has done so."""
        row = None if self._is_written else spawn_row(self.facts)
        if row:
            self._is_written = True
            if self._notes.first_time(f"logged {self.key}"):
                session.log(guard_logs.SPAWNS, row)


def record_of_agent(session: Session, agent_id: str) -> SpawnRecord | None:
    tie = session.notes_of(_AGENTS).read(agent_id)
    return SpawnRecord(session, str(tie["key"]), str(tie.get("home", ""))) if "key" in tie else None


def unlogged_records(session: Session) -> list[SpawnRecord]:
    keys = [str(facts["key"]) for facts in session.notes.read_all("spawn") if "key" in facts]
    return [SpawnRecord(session, key) for key in keys if not session.notes.has(f"logged {key}")]


def forget_old_agents(session: Session) -> None:
    session.notes_of(_AGENTS).forget_old_notes()
