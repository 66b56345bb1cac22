"""Count each request once, although forks, resumes and copies repeat them in many transcripts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from audit.sources.readings import Identity, best_of, identifier
from audit.store.packing import identities_in, unpack_origin
from audit.store.records import RunRecord
from audit.usage import Request, Subtotal, subtotals, without_copy_suffix
from claude_code.conversations import Origin

_RunIdentity = tuple[str, str]  # its key, and its call where several agents have that key


class FoundRun(NamedTuple):
    """A run, and the transcript that it begins in."""

    path: str
    record: RunRecord
    origin: Origin  # with what its parent's transcript adds
    usage: list[Subtotal]
    requests: Sequence[Request] | None = None  # set only if they differ from the record's
    inherited: Sequence[Request] = ()  # requests that its transcript repeats from another run


class Reconciled(NamedTuple):
    runs: list[FoundRun]
    relatives: dict[str, set[str]]  # a session's ID to those of the sessions with which it shares requests or an agent


def counted_once(found: list[FoundRun], requests_of: Callable[[RunRecord], Sequence[Request] | None]) -> Reconciled:
    """Return the runs without the requests and agents that a forked or resumed session repeats."""
    overlapping = {place: requests_of(found[place].record) for place in _overlapping(found)}
    parts = [(found[place], requests) for place, requests in overlapping.items() if requests is not None]
    # A request belongs to the main conversation first, and then to the oldest agent.
    parts.sort(key=lambda part: (part[0].record.kind != "main", part[0].record.started, part[0].record.key))
    identity_of = identifier(requests for _, requests in parts)

    pieces: dict[_RunIdentity, list[FoundRun]] = defaultdict(list)
    own: dict[_RunIdentity, dict[Identity, Request]] = defaultdict(dict)
    inherited: dict[_RunIdentity, dict[Identity, Request]] = defaultdict(dict)
    owners: dict[Identity, _RunIdentity] = {}
    relatives: dict[str, set[str]] = defaultdict(set)
    for run, (item, requests) in zip(_run_identities([item for item, _ in parts]), parts, strict=True):
        pieces[run].append(item)
        sharers = {run}  # an agent that outlives /clear goes on in a new session
        for request in requests:
            identity = identity_of(request)
            sharers.add(owner := owners.setdefault(identity, run))
            known = own[owner].get(identity)
            own[owner][identity] = best_of(known, request) if known and known != request else request
            if owner != run:
                inherited[run][identity] = request
        for session_id in (pieces[sharer][0].record.session_id for sharer in sharers):
            relatives[item.record.session_id].add(session_id)
            relatives[session_id].add(item.record.session_id)

    runs = [item for place, item in enumerate(found) if overlapping.get(place) is None]
    runs += (_whole(pieces[run], [*own[run].values()], [*inherited[run].values()]) for run in pieces)
    return Reconciled(runs, relatives)


def _run_identities(items: list[FoundRun]) -> Iterator[_RunIdentity]:
    """Yield each run's identity. Older clients' short IDs can repeat, and then the call tells the agents apart."""
    calls: dict[str, set[str]] = defaultdict(set)
    for item in items:
        calls[without_copy_suffix(item.record.key)].add(item.origin.tool_use_id)
    for item in items:
        key = item.origin.retry_of or without_copy_suffix(item.record.key)
        yield key, item.origin.tool_use_id if len(calls[key] - {""}) > 1 else ""


def _whole(pieces: list[FoundRun], requests: list[Request], inherited: list[Request]) -> FoundRun:
    first = pieces[0]
    last = max(reversed(pieces), key=lambda piece: piece.record.ended).record
    key = unpack_origin(first.record.origin).retry_of or without_copy_suffix(first.record.key)
    record = structs.replace(first.record, key=key, ended=last.ended, failed=last.failed, interrupted=last.interrupted)
    return FoundRun(first.path, record, first.origin, subtotals(requests), requests, inherited)


def _overlapping(found: list[FoundRun]) -> list[int]:
    """Return the indexes of the runs that share a key or a request. A retry has its first attempt's key."""
    seen: set[int] = set()
    of_repeaters: set[int] = set()  # all the identities of each run that repeats something of an earlier one
    for item in found:
        identities = identities_in(item.record)
        size_if_all_are_new = len(seen) + len(identities)
        seen.update(identities)
        if len(seen) < size_if_all_are_new or item.origin.retry_of:
            of_repeaters.update(identities)
    if not of_repeaters:
        return []
    return [place for place, item in enumerate(found) if not of_repeaters.isdisjoint(identities_in(item.record))]
