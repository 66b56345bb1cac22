"""What a drawn run came to, with everything that it set off."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from audit.analysis.trials.evidence import Outcome
from audit.history import PricedRun
from audit.pricing.price_list import usd


class Outcomes:
    """Knows which runs started, or redid, which others."""

    def __init__(self, runs: Iterable[PricedRun]) -> None:
        self._children: dict[tuple[str, str], list[PricedRun]] = defaultdict(list)
        self._by_call: dict[tuple[str, str], PricedRun] = {}
        for run in runs:
            if run.parent:
                self._children[run.session_id, run.parent].append(run)
            if run.tool_use_id:
                self._by_call[run.session_id, run.tool_use_id] = run

    def of(self, run: PricedRun) -> Outcome:
        is_troubled = bool(run.failed or run.stopped or run.interrupted or run.redone_by or run.rating == "bad")
        if run.requests and run.cost is None:
            return Outcome(None, is_troubled, run.requests, run.seconds or None)
        cost = sum(each.cost or 0 for each in self._with_consequences(run))
        return Outcome(usd(cost), is_troubled, run.requests, run.seconds or None)

    def _with_consequences(self, first: PricedRun) -> Iterator[PricedRun]:
        waiting, seen = [first], set()
        while waiting:
            run = waiting.pop()
            if run.agent_id in seen:  # an export is anyone's to edit, so it may hold a loop
                continue
            seen.add(run.agent_id)
            yield run
            waiting += self._children.get((run.session_id, run.agent_id), ())
            if redo := self._by_call.get((run.session_id, run.redone_by)):
                waiting.append(redo)
