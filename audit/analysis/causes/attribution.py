"""Which tokens of a run were paid for what. No price is in it, so it is worked out once and kept in the store."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from audit.analysis.causes.context import OUTPUT, Source, Step, billed_as, steps
from audit.analysis.causes.replays import Changes, changes
from audit.usage import Subtotal, grouped, summed
from claude_code.billing import Request, Tokens

VERSION = 1  # raise it with any change in what `attribute` gives

UNSTATED_EFFORT = "default"


class Slice(Struct, array_like=True, gc=False):
    """One of a run's subtotals. Its shares add up to its tokens, kind by kind, and so to its cost at any price."""

    subtotal: Subtotal
    shares: list[tuple[Source, list[int]]]  # counts in the order of Tokens
    changes: Changes = {}
    sent: tuple[float, ...] = ()  # when its first and its last request were


class Attribution(Struct, array_like=True, gc=False):
    slices: list[Slice]
    opening: Tokens | None = None  # of its first request, which can read only what another run has cached
    lifetime: str = ""  # of the cache at its end, or "" if it wrote nothing to it


def attribute(requests: Sequence[Request], inherited: Sequence[Request] = ()) -> Attribution:
    """`inherited` are another run's requests, whose conversation this one goes on with."""
    if not requests:
        return Attribution([])
    all_steps = list(steps([*inherited, *requests]))
    own_steps, own_changes = all_steps[len(inherited) :], changes(all_steps)[len(inherited) :]
    slices = []
    for subtotal, places in grouped(requests):
        if subtotal.terms.is_advisor:
            slices.append(extra(subtotal, Source("extras", "advisors")))
            continue
        alike = [own_steps[place] for place in places]
        changed = _summed_changes(own_changes[place] for place in places)
        slices.append(Slice(subtotal, _shares(alike), changed, (alike[0].sent, alike[-1].sent)))
    has_cached = any(request.tokens.cache_write_5m or request.tokens.cache_write_1h for request in requests)
    return Attribution(slices, None if inherited else requests[0].tokens, own_steps[-1].lifetime if has_cached else "")


def extra(subtotal: Subtotal, source: Source) -> Slice:
    """Usage that is no turn of a conversation."""
    return Slice(subtotal, [(source, list(subtotal.tokens))])


def _shares(alike: Iterable[Step]) -> list[tuple[Source, list[int]]]:
    shares: dict[Source, list[int]] = defaultdict(lambda: list(Tokens()))
    for step in alike:
        request = step.request
        shares[Source("output", request.effort or UNSTATED_EFFORT)][OUTPUT] += request.tokens.output
        if step.rebuilt:
            source = Source("cache_rebuilds", step.reason)
            shares[source] = list(summed([shares[source], step.rebuild]))
        for source, kind, count in billed_as(step.layers, step.tokens_if_cached):
            shares[source][kind] += count
    return [(source, counts) for source, counts in shares.items() if any(counts)]


def _summed_changes(of_steps: Iterable[Changes]) -> Changes:
    by_value = defaultdict(list)
    for of_step in of_steps:
        for value, change in of_step.items():
            by_value[value].append(change)
    return {value: summed(alike) for value, alike in by_value.items()}
