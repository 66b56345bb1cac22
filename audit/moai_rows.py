"""The rows that MoAI-ADK's own guard writes into the same log."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from audit.records import Spawn, cached_key

NEWER_VERDICTS = {"declared": "unmapped", "inherit": "unmapped"}

_TWIN_SECONDS = (-2, -1, 0, 1, 2)


class Batch:
    """Neighbouring lines of a log, sorted by who wrote them."""

    def __init__(self, ours: list[Spawn], theirs: list[Spawn]) -> None:
        self.ours = ours
        self.theirs = theirs

    @cached_property
    def unpaired(self) -> Counter[tuple[str, str, int]]:
        return Counter(map(_moment, self.ours))


def without_twins(batches: Iterable[Batch]) -> Iterator[list[Spawn]]:
    """Where both guards logged one spawn, ours stands. Rows seconds apart are at most one batch apart."""
    previous = current = Batch([], [])
    for following in chain(batches, [Batch([], [])]):
        near = [batch for batch in (previous, current, following) if batch.ours]
        yield current.ours + [row for row in current.theirs if not (near and _take_twin(row, near))]
        previous, current = current, following


def _take_twin(row: Spawn, near: list[Batch]) -> bool:
    session_id, agent, second = _moment(row)
    for offset in _TWIN_SECONDS:
        moment = (session_id, agent, second + offset)
        for batch in near:
            if batch.unpaired.get(moment):
                batch.unpaired[moment] -= 1
                return True
    return False


def _moment(row: Spawn) -> tuple[str, str, int]:
    return row.session_id, cached_key(row.agent), int(row.timestamp.timestamp())
