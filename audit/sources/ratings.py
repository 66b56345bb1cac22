"""Track how a user, or their tests, rated a run."""

from collections.abc import Iterable

from msgspec import structs

from audit.history import History, PricedRun
from audit.store.database import Store
from audit.store.location import store_path
from audit.store.records import RatingRecord
from audit.store.tables import Tables
from common.errors import UserError
from common.jsonl import timestamp


def rate(runs: Iterable[PricedRun], rating: str) -> None:
    """Store "good" or "bad" in place of any earlier rating, and back it up, since no import could bring it back."""
    store = Store(store_path())
    records = [RatingRecord(run.session_id, run.agent_id, rating, timestamp()) for run in runs]

    def save(tables: Tables) -> None:
        tables.write(records)
        store.back_up()

    store.run(save)
    if store.problem:
        raise UserError(f"The rating was not saved in {store.path}: {store.problem}.")


def add_ratings(history: History, tables: Tables) -> None:
    records = tables.read(RatingRecord, {run.session_id for run in (*history.runs, *history.unseen)})
    ratings = {(record.session_id, record.agent_id): record.rating for record in records}
    for runs in (history.runs, history.unseen) if ratings else ():
        for place, run in enumerate(runs):
            if run.kind == "agent" and (rating := ratings.get((run.session_id, run.agent_id))):
                runs[place] = structs.replace(run, rating=rating)
