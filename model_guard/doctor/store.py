"""Check whether the store contains all that was put in it."""

import os
from collections.abc import Iterator

from audit.store.database import ACCEPT_LOSS, Store
from audit.store.location import store_path
from audit.store.records import LossRecord, RunRecord
from audit.store.tables import Tables
from common.i18n import tr
from model_guard.doctor.finding import Finding


def check_store() -> Iterator[Finding]:
    """Verify the whole store by backing it up, which also repairs it. Yield nothing before there is one."""
    if not os.path.lexists(path := store_path()):
        return
    store = Store(path)

    def examine(tables: Tables) -> tuple[list[LossRecord], int]:
        store.back_up()
        return tables.read(LossRecord), tables.execute(f"SELECT count(*) FROM {RunRecord.table}")[0][0]

    losses, runs = store.run(examine)
    if store.problem:
        yield Finding(
            "fail",
            tr("No history is being stored in {path}: {cause}.", path=path, cause=store.problem.cause),
            f"{store.problem.fix}.",
        )
    elif not os.access(path, os.W_OK):
        yield Finding(
            "fail",
            tr("No history is being stored in {path}: it is read-only.", path=path),
            tr("Check its permissions."),
        )
    elif losses:
        fix = tr("`audit scan --all-projects` imports what transcripts still contain. {accept}.", accept=ACCEPT_LOSS)
        yield Finding(
            "fail",
            tr("{path} has lost history: {losses}.", path=path, losses="; ".join(loss.description for loss in losses)),
            fix,
        )
    elif store.backup_problem:
        yield Finding(
            "fail",
            tr("{path} is in use, but {cause}.", path=path, cause=store.backup_problem.cause),
            f"{store.backup_problem.fix}.",
        )
    elif store.restored_from:
        fix = tr("Run `audit scan --all-projects` to bring it up to date.")
        yield Finding("warn", tr("{path} was damaged, and has been restored from its backup.", path=path), fix)
    else:
        yield Finding(
            "ok",
            tr(
                "The history database is intact and backed up. Runs stored: {runs:,}. A session is stored when it "
                "ends.",
                runs=runs,
            ),
        )
