"""Define the context in which the server answers one batch of messages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from audit.plan_readings import Recorder, claim_early_warning, early_warning
from claude_code.cost_settings import is_headless
from claude_code.project import Project
from hooks.server.limits.tracker import SpendTracker
from hooks.server.messages import SessionInfo
from hooks.session import Session
from hooks.spawns.record import SpawnRecord, record_of_agent
from resolver.policy import CachedPolicy
from resolver.policy_data import Policy


@dataclass
class Memory:
    """A cache of what the server has read from disk. It only avoids repeated reads, so it is safe to lose."""

    trackers: dict[str, SpendTracker] = field(default_factory=dict)  # by session
    records: dict[str, SpawnRecord] = field(default_factory=dict)  # by key
    agents: dict[str, SpawnRecord] = field(default_factory=dict)  # by agent ID
    plan_readings: Recorder = field(default_factory=Recorder)
    policy: CachedPolicy = field(default_factory=CachedPolicy)


class BatchContext(Session):
    def __init__(self, project: Project, info: SessionInfo, memory: Memory) -> None:
        super().__init__(project, info.session_id, "Batch")
        self.info = info
        self.translations: dict[str, str] | None = None  # for the mod, once it has said hello
        self._memory = memory

    @cached_property
    def policy(self) -> Policy:
        return self._memory.policy.of(self.project)

    @property
    def is_attended(self) -> bool:
        """Return whether a user is there.

        The desktop app and the editors run the client as an SDK does, under their names.
        """
        return self.info.is_interactive or not is_headless(os.environ.get("CLAUDE_CODE_ENTRYPOINT", "sdk"))

    def tracker(self, record: SpawnRecord | None = None) -> SpendTracker:
        """Return the session's tracker, or a spawn's: an agent outlives `/clear`, and stays with its first session."""
        return self.tracker_of(record.home if record else self.session_id)

    def tracker_of(self, session_id: str) -> SpendTracker:
        if session_id not in self._memory.trackers:
            self._memory.trackers[session_id] = SpendTracker(session_id)
        tracker = self._memory.trackers[session_id]
        tracker.plan = self.info.plan
        return tracker

    @contextmanager
    def billing_here(self, tracker: SpendTracker) -> Iterator[None]:
        """Count an agent's costs in this block. If it has outlived `/clear`, they are in the wrong session's total."""
        before = tracker.spending.billed_to_agents
        yield
        if tracker is not self.tracker():
            added = tracker.spending.billed_to_agents - before
            tracker.spending.add_billed(added)
            self.tracker().spending.add_billed(-added)

    def save_spending(self) -> None:
        for tracker in self._memory.trackers.values():
            tracker.spending.save()

    def note_plan_readings(self) -> None:
        with suppress(OSError):  # the limits go by the batch's readings, so they are enforced all the same
            has_changed = self._memory.plan_readings.note(self.info.plan)
            if has_changed and self.is_attended and (window := claim_early_warning()):
                self.messages.append(early_warning(window))

    def record(self, key: str, home: str = "") -> SpawnRecord:
        if key not in self._memory.records:
            self._memory.records[key] = SpawnRecord(self, key, home)
        return self._memory.records[key]

    def record_of(self, agent_id: str) -> SpawnRecord | None:
        if agent_id not in self._memory.agents and (found := record_of_agent(self, agent_id)):
            self._memory.agents[agent_id] = self.record(found.key, found.home)
        return self._memory.agents.get(agent_id)

    def running(self) -> set[str]:
        """Return the agents that are in a turn, each by the ID of its first attempt."""
        return {record.facts["agent_id"] for record in filter(None, map(self.record_of, self.info.running))}

    def adopt(self, record: SpawnRecord, agent_id: str) -> None:
        """Tie an agent to its spawn, and note that it has a transcript in this session."""
        if self._memory.agents.get(agent_id) is not record:
            self._memory.agents[agent_id] = record
            record.adopt(agent_id)
        attempts = record.facts.get("attempts", [])
        if [self.session_id, agent_id] not in attempts:
            record.add({"attempts": [*attempts, [self.session_id, agent_id]]})
