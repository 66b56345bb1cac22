"""Saying what damage has taken from the store."""

from collections.abc import Sequence

from audit.history import Gaps
from audit.store.database import Store
from audit.store.records import LossRecord

MEND = "Restore a backup, or accept the loss with `audit forget --damaged`"

_NAMES_SHOWN = 3


def note(store: Store, gaps: Gaps) -> None:
    if lost := store.read(LossRecord):
        gaps.unreadable[store.path] = f"{describe(lost)}. The rest is counted. {MEND}."


def describe(losses: Sequence[LossRecord]) -> str:
    count = sum(loss.count for loss in losses)
    if not all(loss.count for loss in losses):
        lost = "an unknown number of records"
    else:
        lost = "1 record" if count == 1 else f"{count:,} records"
    names = sorted({f"{loss.lost_from} of {loss.name}" if loss.name else loss.lost_from for loss in losses})
    listed = ", ".join(names[:_NAMES_SHOWN]) + ", …" * (len(names) > _NAMES_SHOWN)
    return f"damage took {lost} ({listed})"
