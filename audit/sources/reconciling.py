"""Making many transcripts' usage add up to what was billed: nothing twice, and nothing left out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from audit.sources.transcript_reading import RunSummary, summarise
from audit.usage import Request, Run, Subtotal, Terms, Tokens, summed
from claude_code.billing import Bill, ModelBill, fuller
from claude_code.names import bare_model


class Found(NamedTuple):
    """A run, and the transcript that it is in."""

    path: str
    summary: RunSummary


class Reconciled(NamedTuple):
    runs: list[Found]
    relatives: dict[str, set[str]]  # a session's ID to those of the sessions with which it shares requests or an agent


def counted_once(found: list[Found], whole_runs: Callable[[str], list[Run]]) -> Reconciled:
    """A forked or resumed session repeats requests, and whole agents. Only such runs are looked at again."""
    overlapping = dict.fromkeys((item.path, item.summary.run.key) for item in _overlapping(found))
    paths = dict.fromkeys(path for path, _ in overlapping)
    parts = [(path, run) for path in paths for run in whole_runs(path) if (path, run.key) in overlapping]
    # A request belongs to the main conversation first, and then to the oldest agent.
    parts.sort(key=lambda part: (part[1].kind != "main", part[1].started, part[1].key))

    first_parts: dict[str, tuple[str, Run]] = {}
    requests: dict[str, dict[str, Request]] = defaultdict(dict)  # by run, then by ID
    owners: dict[str, Run] = {}
    relatives: dict[str, set[str]] = defaultdict(set)
    for path, run in parts:
        _, first_part = first_parts.setdefault(run.key, (path, run))
        relatives[run.session_id].add(first_part.session_id)  # an agent that outlives /clear goes on in a new session
        for request in run.requests:
            owner = owners.setdefault(request.id, run)
            owned = requests[owner.key]
            owned[request.id] = fuller(owned.get(request.id, request), request)
            relatives[run.session_id].add(owner.session_id)
            relatives[owner.session_id].add(run.session_id)

    runs = [item for item in found if (item.path, item.summary.run.key) not in overlapping]
    for key, (path, run) in first_parts.items():
        runs.append(Found(path, summarise(run._replace(requests=tuple(requests[key].values())))))
    return Reconciled(runs, relatives)


def unsaved_usage(bills: Iterable[Bill], runs: list[RunSummary]) -> Iterator[Subtotal]:
    """What the client billed for and wrote into no transcript: compaction, web searches and its other helpers.

    The bills are those of a session and its forks, and the runs are all that those bills may cover.
    """
    billed: dict[str, list[ModelBill]] = {}
    for model, used in max(bills, key=_size).by_model.items():
        billed.setdefault(bare_model(model), []).append(used)
    saved: dict[str, list[Subtotal]] = {}
    for subtotal in (subtotal for summary in runs for subtotal in summary.usage):
        saved.setdefault(bare_model(subtotal.terms.model), []).append(subtotal)
    if not saved or not saved.keys() <= billed.keys():  # a gateway renamed a model, so the two cannot be compared
        return
    time = max(subtotal.time for subtotals in saved.values() for subtotal in subtotals)
    for model, entries in billed.items():
        known = saved.get(model, [])
        counts = zip(summed([used.tokens for used in entries]), summed([part.tokens for part in known]), strict=True)
        tokens = Tokens(*(max(in_bill - in_transcripts, 0) for in_bill, in_transcripts in counts))
        if any(part.incomplete_requests for part in known):  # the missing output may well be an agent's
            tokens = tokens._replace(output=0)
        searches = max(sum(used.web_searches for used in entries) - sum(part.web_searches for part in known), 0)
        if any(tokens) or searches:
            terms = known[-1].terms if known else Terms(model)
            yield Subtotal(time, terms, tokens, longest_prompt=0, requests=0, web_searches=searches)


def _overlapping(found: list[Found]) -> list[Found]:
    seen: set[int] = set()
    of_repeaters: set[int] = set()  # all the identities of each run that repeats something of an earlier one
    for item in found:
        identities = item.summary.identities
        size_if_all_are_new = len(seen) + len(identities)
        seen.update(identities)
        if len(seen) < size_if_all_are_new:
            of_repeaters.update(identities)
    if not of_repeaters:
        return []
    return [item for item in found if not of_repeaters.isdisjoint(item.summary.identities)]


def _size(bill: Bill) -> int:
    return sum(sum(used.tokens) for used in bill.by_model.values())
