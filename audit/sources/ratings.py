"""What a person, or their tests, made of a run."""

from collections.abc import Iterable
from contextlib import closing

from msgspec import structs

from audit.history import History, PricedRun
from audit.store.database import Store, store_path
from audit.store.records import RatingRecord
from common.errors import UserError
from common.jsonl import timestamp


def rate(runs: Iterable[PricedRun], rating: str) -> None:
    """`rating` is "good" or "bad", and replaces any earlier one."""
    with closing(Store(store_path())) as store:
        store.write(RatingRecord(run.session_id, run.agent_id, rating, timestamp()) for run in runs)
    if store.problem:
        raise UserError(f"The rating was not saved in {store.path}: {store.problem}.")


def add_ratings(history: History, store: Store) -> None:
    ratings = {(record.session_id, record.agent_id): record.rating for record in store.read(RatingRecord)}
    for runs in (history.runs, history.baseline, history.scanned_runs) if ratings else ():
        for place, run in enumerate(runs):
            if rating := ratings.get((run.session_id, run.agent_id)):
                runs[place] = structs.replace(run, rating=rating)
