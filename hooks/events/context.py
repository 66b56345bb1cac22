"""What every handler of the guard works with."""

from __future__ import annotations

import os
from functools import cache, cached_property

from audit import guard_logs
from claude_code.project import Project
from common.session_notes import SessionNotes
from hooks.fail_open import record_exception, record_fault
from hooks.session import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from claude_code.agents import Agents
    from claude_code.events import Event
    from resolver.policy import Policy
    from resolver.resolution import Resolution

_project_at = cache(Project)  # the mod asks one process about the same folder all session


class Context:
    """The policy and the agents are imported on first use: logging a run usually needs neither."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.project = _project_at(event.folder())
        self.session_id = event.detail("session_id")
        spare_folder = guard_logs.log_folder(self.project) if guard_logs.is_plain(self.project) else ""
        self.notes = SessionNotes(self.session_id, spare_folder)
        self.state = SessionState(self.notes)
        self.messages: list[str] = []  # for the person

    @cached_property
    def agents(self) -> Agents:
        from claude_code.agents import Agents

        return Agents(self.project)

    @cached_property
    def policy(self) -> Policy:
        from resolver.policy import load_policy

        return load_policy(self.project)

    @property
    def has_mod(self) -> bool:
        """Whether the plugin's mod is loaded in this session, which it says through a variable."""
        return os.environ.get("AGENT_MODEL_GUARD_MOD") == self.session_id

    @property
    def has_mod_lapsed(self) -> bool:
        """Whether the mod has ever had to go on without our answer."""
        return os.environ.get("AGENT_MODEL_GUARD_LAPSE") == self.session_id

    def resolve(self, agent: str) -> Resolution:
        from resolver.resolution import resolve

        return resolve(self.policy, agent, self.agents.pins_model)

    def log(self, log: str, row: Mapping[str, object]) -> bool:
        """A log that cannot be written changes no decision."""
        try:
            guard_logs.write_row(self.project, log, {"session_id": self.session_id, **row})
        except OSError as fault:
            record_exception(self.event, fault)
            return False
        return True

    def tell_once(self, topic: str, message: str) -> bool:
        """Queue a line for the person, unless this session has had one on the topic."""
        is_news = self.notes.first_time(f"told {topic}")
        if is_news:
            self.messages.append(message)
        return is_news

    def tell_of_broken_config(self) -> None:
        if problems := self.policy["problems"]:
            from resolver.policy import describe

            problem = self.policy["fault"] or problems[0]
            effect = "Most rules are off until this is fixed. " if self.policy["fault"] else ""
            if self.tell_once(describe(problem), f"{describe(problem)} {effect}Run `model-guard check`."):
                record_fault(self.event, "config", problem["place"])

    @property
    def to_person(self) -> str:
        return "\n".join(f"model-guard: {message}" for message in self.messages)
