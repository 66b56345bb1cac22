"""Find what the client billed but wrote to no transcript: compactions, pings, web searches, a reply's last tokens.

The journal names some of those requests. The rest is the client's own total, less all that is known.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from msgspec import json, structs

from audit.history import History, PricedRun
from audit.pricing.price_list import PER_USD
from audit.row_formats import RequestRow, TotalRow
from audit.sources.parts import priced_parts
from audit.sources.reconciling import FoundRun
from audit.sources.scan import Scan
from audit.usage import Subtotal, Terms, Tokens, subtotals, summed
from claude_code.billing import ModelBill, SessionBill
from claude_code.names import bare_model

_ROUNDING = PER_USD // 10_000


def add_unsaved_usage(scan: Scan, history: History, forgotten: set[str]) -> None:
    runs: dict[str, list[FoundRun]] = defaultdict(list)
    for found in scan.runs:
        runs[found.record.session_id].append(found)
    journaled: dict[str, list[Subtotal]] = defaultdict(list)
    totals = []
    for record in scan.journal_rows():
        if record.kind == "total":
            totals.append(json.decode(record.content, type=TotalRow))
            continue
        row = json.decode(record.content, type=RequestRow)
        tokens = Tokens(*row.tokens)
        subtotal = Subtotal(row.timestamp, Terms(row.model, row.effort), tokens, tokens.prompt, requests=1)
        journaled[row.session_id].append(subtotal)
        for part in priced_parts("unsaved", runs[row.session_id][0], [subtotal], scan, history):
            history.main.append(structs.replace(part, via=row.source, part_id=f"{row.source}/{record.key}"))
    for bills in scan.bills.values():
        sessions = sorted(set(bills).union(*(scan.relatives.get(session_id, ()) for session_id in bills)))
        if forgotten.isdisjoint(sessions):
            family = _SessionFamily({session_id: runs[session_id] for session_id in sessions}, journaled, scan)
            if (usage := family.remainder(bills)) is not None:
                history.main += priced_parts("unsaved", family.runs[0], usage, scan, history)
                history.billed_sessions.update(bills)
    # A fork's total cannot be told from its original's.
    alone = [
        total for total in totals if scan.relatives.get(total.session_id, {total.session_id}) == {total.session_id}
    ]
    _add_rest_of_totals([total for total in alone if total.session_id not in forgotten], runs, scan, history)


class _SessionFamily:
    """A session with its forks. A fork's bill begins as a copy of its original's, and then grows separately."""

    def __init__(self, runs: dict[str, list[FoundRun]], journaled: Mapping[str, list[Subtotal]], scan: Scan) -> None:
        self.runs = [found for own in runs.values() for found in own]
        self._runs, self._journaled, self._calls = runs, journaled, scan.calls
        self._requests = cache(self._main_requests)

    def remainder(self, bills: Mapping[str, SessionBill]) -> list[Subtotal] | None:
        """Return what the bills have beyond the known usage, or None if a gateway has renamed their models.

        How much of their remainders two bills share is not known, so each model gets the largest.
        """
        known = [subtotal for found in self.runs for subtotal in found.usage]
        remainders = [_beyond(bill, self._covered_by(session_id)) for session_id, bill in bills.items()]
        if not known or all(each is None for each in remainders):
            return None
        largest: dict[str, ModelBill] = {}
        for model, used in (item for each in remainders if each for item in each.items()):
            so_far = largest.get(model, used)
            tokens = Tokens(*map(max, so_far.tokens, used.tokens))
            largest[model] = ModelBill(tokens, max(so_far.web_searches, used.web_searches))
        last = max(known, key=lambda subtotal: subtotal.time)
        terms = {bare_model(subtotal.terms.model): subtotal.terms for subtotal in known}
        return [
            Subtotal(last.time, terms.get(model, Terms(model)), used.tokens, 0, 0, 0, used.web_searches, last.branch)
            for model, used in largest.items()
            if any(used.tokens) or used.web_searches
        ]

    def _covered_by(self, session_id: str) -> Iterator[Subtotal]:
        """Yield the usage in a session's bill: its own, and its relatives' up to the last request that they share."""
        for other, runs in self._runs.items():
            shared = self._requests(session_id) & self._requests(other) if other != session_id else set()
            if not shared:
                yield from (subtotal for found in runs for subtotal in found.usage)
                yield from self._journaled.get(other, ())
                continue
            parted = max(time for time, _ in shared)
            yield from (subtotal for subtotal in self._journaled.get(other, ()) if subtotal.time <= parted)
            for found in runs:
                _, call = self._calls.get(found.origin.tool_use_id, (None, None))
                if found.record.kind == "main" and found.requests is not None:
                    yield from subtotals([request for request in found.requests if request.time <= parted])
                elif found.record.started <= parted or (call and call.time <= parted):
                    yield from found.usage

    def _main_requests(self, session_id: str) -> set[tuple[str, str]]:
        mains = (found for found in self._runs[session_id] if found.record.kind == "main")
        return {(each.time, each.id) for found in mains for each in (*(found.requests or ()), *found.inherited)}


def _beyond(bill: SessionBill, usage: Iterable[Subtotal]) -> dict[str, ModelBill] | None:
    billed: dict[str, list[ModelBill]] = defaultdict(list)
    for model, used in bill.by_model.items():
        billed[bare_model(model)].append(used)
    saved: dict[str, list[Subtotal]] = defaultdict(list)
    for subtotal in usage:
        saved[bare_model(subtotal.terms.model)].append(subtotal)
    if not saved or not saved.keys() <= billed.keys():
        return None
    remainder = {}
    for model, entries in billed.items():
        known = saved[model]
        counts = zip(summed([used.tokens for used in entries]), summed([part.tokens for part in known]), strict=True)
        searches = sum(used.web_searches for used in entries) - sum(part.web_searches for part in known)
        remainder[model] = ModelBill(Tokens(*(max(whole - part, 0) for whole, part in counts)), max(searches, 0))
    return remainder


def _add_rest_of_totals(totals: list[TotalRow], runs: dict[str, list[FoundRun]], scan: Scan, history: History) -> None:
    """Make a session that is running, or was killed, up to the last total in dollars that its journal has."""
    counted: dict[str, list[PricedRun]] = defaultdict(list)
    for run in (*history.runs, *history.main) if totals else ():
        counted[run.session_id].append(run)
    for total in totals:
        usage = [subtotal for run in counted[total.session_id] for subtotal in run.usage]
        rest = round(total.cost_usd * PER_USD) - sum(run.cost or 0 for run in counted[total.session_id])
        is_priced_alike = all(history.prices.is_clients(subtotal.terms.model) for subtotal in usage)
        if usage and is_priced_alike and rest > _ROUNDING:
            last = max(usage, key=lambda subtotal: subtotal.time)
            empty = Subtotal(last.time, last.terms, Tokens(), 0, requests=0, branch=last.branch)
            parts = priced_parts("unsaved", runs[total.session_id][0], [empty], scan, history)
            history.main += [structs.replace(part, cost=rest, usage=()) for part in parts]
