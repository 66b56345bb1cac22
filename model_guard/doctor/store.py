"""Whether the store still holds all that was put in it."""

import os
from collections.abc import Iterator
from contextlib import closing

from audit.store import losses
from audit.store.database import Store, store_path
from audit.store.records import LossRecord, RunRecord
from model_guard.doctor.finding import Finding


def check_store() -> Iterator[Finding]:
    """Nothing before there is one."""
    if not os.path.lexists(path := store_path()):
        return
    with closing(Store(path)) as store:
        store.examine()
        lost, runs = store.read(LossRecord), len(store.read(RunRecord))
    if store.problem:
        cause, _, mend = store.problem.partition(". ")
        yield Finding("fail", f"No history is being kept in {path}: {cause}.", f"{mend}.")
    elif not os.access(path, os.W_OK):
        yield Finding("fail", f"No history is being kept in {path}: it is read-only.", "Check its permissions.")
    if lost:
        mend = f"`audit scan --all-projects` makes good what transcripts still hold. {losses.MEND}."
        yield Finding("fail", f"In {path}, {losses.describe(lost)}.", mend)
    elif not store.problem:
        yield Finding("ok", f"The store is sound. Runs kept: {runs:,}.")
