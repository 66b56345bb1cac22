"""SessionEnd: put the session in the store, so that its history outlasts its transcripts and its project's logs."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks.events.context import Context


_SECONDS_FOR_OTHERS = 0.05  # after which no further session is begun


def keep_session(context: Context) -> None:
    """Call it after the session's last rows are logged. It also catches up on sessions that were killed."""
    from audit.sources import catching_up

    if catching_up.keep_session(context.event.text("transcript_path"), context.project, _SECONDS_FOR_OTHERS):
        context.record_fault("unusable store", "a session's end")
