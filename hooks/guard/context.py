"""What every handler of the guard works with."""

from __future__ import annotations

from functools import cached_property

from audit import logs
from hooks.fail_open import record_exception, record_fault
from resolver.agents import Agents
from resolver.places import Project
from resolver.policy import describe, load_policy
from resolver.resolution import Resolution, resolve
from resolver.session_notes import SessionNotes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from hooks.protocol import Event
    from resolver.policy import Policy


class Context:
    def __init__(self, event: Event) -> None:
        self.event = event
        self.project = Project(event.folder())
        self.agents = Agents(self.project)
        self.session_id = event.detail("session_id")
        self.notes = SessionNotes(
            self.session_id, spare_folder=self.project.logs if logs.is_plain(self.project) else ""
        )
        self._messages: list[str] = []

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self.project)

    def resolve(self, agent: str) -> Resolution:
        return resolve(self.policy, agent, self.agents.pins_model)

    def log(self, log: str, row: Mapping[str, object]) -> bool:
        """A log that cannot be written changes no decision."""
        try:
            logs.write_row(self.project, log, {"session_id": self.session_id, **row})
        except OSError as fault:
            record_exception(self.event, fault)
            return False
        return True

    def tell_once(self, topic: str, message: str) -> bool:
        """Queue a line for the person, unless this session has had one on the topic."""
        is_news = self.notes.first_time(f"told {topic}")
        if is_news:
            self._messages.append(f"model-guard: {message}")
        return is_news

    def tell_of_broken_config(self) -> None:
        if problems := self.policy["problems"]:
            problem = self.policy["fault"] or problems[0]
            effect = "No policy applies until this is fixed. " if self.policy["fault"] else ""
            if self.tell_once(describe(problem), f"{describe(problem)} {effect}Run `model-guard check`."):
                record_fault(self.event, "config", problem["place"])

    @property
    def to_person(self) -> str:
        return "\n".join(self._messages)
