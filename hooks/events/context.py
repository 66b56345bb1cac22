"""What every command hook of the guard works with."""

from __future__ import annotations

from claude_code.project import Project
from hooks import evidence
from hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event


class Context(Session):
    """A session, at one of its events."""

    def __init__(self, event: Event) -> None:
        super().__init__(Project(event.folder()), event.detail("session_id"), event.detail("hook_event_name"))
        self.event = event
        # Whether the mod is loaded, and the server answers it.
        self.has_mod = evidence.is_served(self.session_id) or evidence.is_served_unseen(self)

    @property
    def to_person(self) -> str:
        return "\n".join(f"model-guard: {message}" for message in self.messages)
