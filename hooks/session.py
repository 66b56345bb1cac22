"""What the guard's processes remember about one session."""

from __future__ import annotations

import os
import time

from claude_code.names import agent_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from common.session_notes import SessionNotes
    from resolver.policy_data import LimitKey
    from resolver.verdicts import Action, Verdict

    Via = Literal["workflow", "skill"]

    class SpawnRow(TypedDict):
        """A row of the spawn log. docs/logs.md describes each field."""

        timestamp: str
        session_id: str
        agent: str
        declared_model: str
        resolved_model: str
        verdict: Verdict
        action: Action
        declared_effort: str
        resolved_effort: str
        profile: str
        source: str
        parent_model: str
        tool_use_id: NotRequired[str]
        agent_id: NotRequired[str]
        via: NotRequired[Via]
        ceiling: NotRequired[str]
        injected_model: NotRequired[str]
        injected_effort: NotRequired[str]
        unaided_model: NotRequired[str]
        limit: NotRequired[LimitKey]
        reason: NotRequired[Literal["economy"]]
        error: NotRequired[str]

    class RunFields(TypedDict):
        """What a run's row takes from its spawn."""

        agent: str
        via: str
        resolved_model: str
        resolved_effort: str
        profile: str
        source: str
        ceiling: str
        unaided_model: str
        stopped: str

    class Rewrite(TypedDict):
        """The last call of an agent that we rewrote, until the client is known to have taken it."""

        tool_use_id: str  # "" once the agent has started
        agent_id: str  # of an agent in the background, which may yet find its model unavailable
        model: str
        transcript: str  # of the conversation that made the call
        transcript_size: int  # at the time, so that its result is not looked for in all that came before
        at: float


class SessionState:
    """A spawn is known by its `tool_use_id` or, where no Agent call made it, by its `agent_id`."""

    def __init__(self, notes: SessionNotes) -> None:
        self._notes = notes

    def claim(self, task: str) -> bool:
        """True for exactly one of the processes that ask."""
        return self._notes.first_time(task)

    def spawn(self, spawn_id: str) -> SpawnRow | None:
        row: SpawnRow | None = self._notes.read(f"spawn {spawn_id}")
        return row if row and "verdict" in row else None

    def keep_spawn(self, spawn_id: str, row: SpawnRow) -> None:
        self._notes.write(f"spawn {spawn_id}", row)

    def await_mod(self, spawn_id: str, *, is_overruled: bool) -> None:
        """Marks a spawn whose row is held back until the mod has said what it did."""
        self._notes.write(f"unlogged {spawn_id}", {"spawn_id": spawn_id, "is_overruled": is_overruled})

    def is_awaiting_mod(self, spawn_id: str) -> bool:
        return bool(self._notes.read(f"unlogged {spawn_id}"))

    def is_overruled(self, spawn_id: str) -> bool:
        """Whether the hook let a mismatch through for the mod to start on the policy's model."""
        return self._notes.read(f"unlogged {spawn_id}").get("is_overruled") is True

    def stop_awaiting_mod(self, spawn_id: str) -> bool:
        """True for the one process that must now log the row."""
        return self._notes.remove(f"unlogged {spawn_id}")

    def spawns_awaiting_mod(self) -> list[str]:
        return [str(note.get("spawn_id")) for note in self._notes.read_all("unlogged")]

    def call_of(self, agent_id: str) -> str:
        """The `tool_use_id` of the call that started an agent, or "" if none is known."""
        return str(self._notes.read(f"call of {agent_id}").get("tool_use_id", ""))

    def keep_call(self, agent_id: str, tool_use_id: str) -> None:
        self._notes.write(f"call of {agent_id}", {"tool_use_id": tool_use_id})

    def spawn_of(self, agent_id: str, tool_use_id: str = "") -> SpawnRow | None:
        return self.spawn(agent_id) or self.spawn(tool_use_id or self.call_of(agent_id))

    def rewrite(self, agent: str) -> Rewrite | None:
        rewrite: Rewrite | None = self._notes.read(f"rewrite {agent_key(agent)}")
        return rewrite if rewrite and "transcript" in rewrite else None

    def keep_rewrite(self, agent: str, model: str, tool_use_id: str, transcript: str) -> None:
        rewrite: Rewrite = {
            "tool_use_id": tool_use_id,
            "agent_id": "",
            "model": model,
            "transcript": transcript,
            "transcript_size": os.path.getsize(transcript) if os.path.isfile(transcript) else 0,
            "at": time.time(),
        }
        self._notes.write(f"rewrite {agent_key(agent)}", rewrite)

    def accept_rewrite(self, agent: str, tool_use_id: str, background_agent_id: str) -> None:
        rewrite = self.rewrite(agent)
        if rewrite and rewrite["tool_use_id"] == tool_use_id:
            accepted: Rewrite = {**rewrite, "tool_use_id": "", "agent_id": background_agent_id}
            self._notes.write(f"rewrite {agent_key(agent)}", accepted)

    def refused_models(self, agent: str) -> list[str]:
        """The models that the guard no longer gives this agent, since the client would not run it on them."""
        return list(self._notes.read(f"refused {agent_key(agent)}").get("models", ()))

    def keep_refused_model(self, agent: str, model: str) -> None:
        self._notes.write(f"refused {agent_key(agent)}", {"models": [*self.refused_models(agent), model]})

    def was_refused(self, agent_id: str) -> bool:
        """A forked skill's agent exists before a limit can refuse it, but makes no request."""
        spawn = self.spawn(agent_id)
        return bool(spawn and spawn["action"] == "limited")

    def keep_stop(self, agent_id: str, limit: LimitKey) -> None:
        self._notes.write(f"stop of {agent_id}", {"limit": limit})

    def run_fields(self, agent_id: str, tool_use_id: str) -> RunFields | None:
        """None for an agent whose spawn the guard never saw."""
        spawn = self.spawn_of(agent_id, tool_use_id)
        if not spawn:
            return None
        return {
            "agent": spawn["agent"],
            "via": spawn.get("via", ""),
            "resolved_model": spawn["resolved_model"],
            "resolved_effort": spawn["resolved_effort"],
            "profile": spawn["profile"],
            "source": spawn["source"],
            "ceiling": spawn.get("ceiling", ""),
            "unaided_model": spawn.get("unaided_model", ""),
            "stopped": self._notes.read(f"stop of {agent_id}").get("limit", ""),
        }
