"""Store a session at SessionEnd, so that its history outlasts its transcripts. Report a failure at SessionStart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.store.location import known_problem, leave_problem, store_path
from common.i18n import Translatable

if TYPE_CHECKING:
    from hooks.events.context import Context


_SECONDS_FOR_OTHERS = 0.05


def store_session(context: Context, seconds: float) -> None:
    """Store the session, and catch up on others that were killed. Call it after the session's last rows are logged."""
    from audit.sources.importing import Import
    from audit.store.database import Store, StoreError

    store, transcript = Store(store_path(), is_hurried=True), context.event.text("transcript_path")
    try:
        store.run(
            lambda tables: Import(store, tables, context.project, None).session(
                context.session_id, transcript, seconds, _SECONDS_FOR_OTHERS
            )
        )
    except StoreError as error:
        if not error.is_busy:  # if it is busy, the next session or command stores this one
            leave_problem(store.path, error.problem)
            context.record_error("unusable store", "a session's end")
    else:
        leave_problem(store.path, None)


def tell_of_store_problem(context: Context) -> None:
    if problem := known_problem(path := store_path()):
        context.tell_once(
            "store",
            Translatable(
                "Sessions are not being stored in {path}: {cause}. {fix}.",
                path=path,
                cause=problem.cause,
                fix=problem.fix,
            ),
        )
