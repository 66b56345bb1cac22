"""Tell the user about exports when a session starts, and export its usage when it ends."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from common.errors import UserError
from common.i18n import Translatable, message_of
from common.state_files import digest
from hooks.exporting.destination import outbox_of

if TYPE_CHECKING:
    from hooks.events.context import Context

NO_ANSWER = "It did not answer in time"

# The client cancels a plugin's SessionEnd after 1.5 s. What is not done by then waits for the next session.
_SECONDS_FOR_THE_WHOLE_END = 1.0
_SECONDS_TO_STAGE = 0.5
_SECONDS_TO_DELIVER = 0.2


def tell_of_export(context: Context) -> None:
    """Say once that usage is exported, and once that it cannot be."""
    try:
        outbox = outbox_of(context.project, context.policy)
    except UserError as error:
        context.tell_once("export", message_of(error))
        return
    if not outbox or os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"):  # nobody would see it
        return
    if outbox.is_news("announced"):
        context.messages.append(
            Translatable(
                "Your usage in all projects, starting 30 days ago, is exported to {to} as {label}. It has no prompts "
                "or commands. `audit export --all-projects` shows the rows.",
                to=outbox.to,
                label=outbox.label,
            )
        )
    if (problem := outbox.problem()) and outbox.is_news(f"{digest(problem)}.told"):
        context.messages.append(
            Translatable(
                "Usage could not be exported to {to}: {problem}. It will be sent later.", to=outbox.to, problem=problem
            )
        )


@contextmanager
def exporting_afterwards(context: Context) -> Iterator[None]:
    """Export the session once the block has stored it."""
    deadline = time.monotonic() + _SECONDS_FOR_THE_WHOLE_END
    outbox = sender = None
    try:
        outbox = outbox_of(context.project, context.policy)
        # After a timeout the exit does not wait again, since the server of the next session catches up.
        if outbox and not (context.has_mod and outbox.problem() == NO_ANSWER):
            from hooks.exporting.sender import Sender

            sender = Sender(outbox)
    except UserError:  # SessionStart reports it
        pass
    except Exception as error:  # the session must be stored all the same
        context.record_exception(error)
    yield
    if not outbox:
        return
    from threading import Thread

    def stage() -> None:
        try:
            from hooks.exporting.staging import stage_ended

            stage_ended(outbox, context.project, context.session_id)
        except Exception as error:
            if not getattr(error, "is_busy", False):
                context.record_exception(error)

    # A session of any size must not hold up the exit. Each write is atomic, so the hook may end in the middle.
    (staging := Thread(target=stage, daemon=True)).start()
    staging.join(min(_SECONDS_TO_STAGE, deadline - time.monotonic()))
    if sender:
        sender.begin()
        if not sender.finish(_SECONDS_TO_DELIVER) and outbox.waiting():
            outbox.set_problem(NO_ANSWER)
