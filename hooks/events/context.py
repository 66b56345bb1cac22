"""Define the context that all of the guard's command hooks share."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from claude_code.project import Project
from common.i18n import Translatable
from hooks.mod_variables import current_outage, is_served
from hooks.session import Session

if TYPE_CHECKING:
    from claude_code.events import Event


class Context(Session):
    """A session together with the event that is being handled."""

    def __init__(self, event: Event) -> None:
        super().__init__(Project(event.folder()), event.detail("session_id"), event.detail("hook_event_name"))
        self.event = event

    @cached_property
    def has_mod(self) -> bool:
        """Return whether the mod is loaded, and the server answers it."""
        return is_served(self.session_id) or self.is_served_unseen()

    @property
    def to_user(self) -> str:
        return "\n".join(f"model-guard: {message}" for message in self.notices())

    def has_slash_command(self) -> bool:
        return self.has_mod or bool(current_outage(self.session_id))

    def notice_missing_mod(self, *, can_rewrite: bool) -> None:
        """Leave evidence, and tell the user what it costs.

        `can_rewrite` is whether the policy reaches the agent at hand without the mod.
        """
        if self.has_mod:
            return
        if outage := current_outage(self.session_id):  # the mod has told the user itself
            from hooks import evidence

            evidence.note_outage(self, outage)
            return
        if self.first_time("saw no mod"):
            from hooks import evidence

            evidence.note(self, "no mod")
        policy = self.policy
        losses = []
        if (policy["inject"] or policy["enforced_ceiling"]) and not can_rewrite:
            losses.append(Translatable("agents do not get the policy's model"))
        if policy["limits"]:
            losses.append(Translatable("spending limits are not enforced"))
        if losses:
            loss = Translatable("{first}, and {second}", first=losses[0], second=losses[1]) if losses[1:] else losses[0]
            self.tell_once(
                f"no mod {loss}",
                Translatable(
                    "The plugin is not active in this session, so {loss}. Run `model-guard doctor` to find the cause. "
                    "Running `model-guard init` and restarting often fixes it.",
                    loss=loss,
                ),
            )
