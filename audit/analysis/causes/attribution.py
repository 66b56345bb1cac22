"""Attribute a run's tokens to causes. The result has no prices, so it is computed once and stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import add, sub

from msgspec import Raw, Struct, msgpack

from audit.analysis.causes.context import OUTPUT, ContextStep, Source, billed_as, steps
from audit.analysis.causes.stretches import ConversationBranch, threads_of
from audit.usage import Subtotal, grouped
from claude_code.billing import Request, Tokens
from claude_code.cost_settings import BYTES_PER_TOKEN

VERSION = 4  # raise it with any change in what `attribute` gives

UNSTATED_EFFORT = "default"

Share = tuple[Source, list[int]]  # counts in the order of Tokens

_ADVISORS = Source("extras", "advisors")

_unpack_shares = msgpack.Decoder(list[Share]).decode


class Slice(Struct, array_like=True, gc=False):
    """One of a run's subtotals. Its shares add up to its tokens, kind by kind, and so to its cost at any price."""

    subtotal: Subtotal
    packed_shares: Raw  # unpacked, a long history's would take more memory than all the rest
    part: int = -1  # its index among the subtotals, if it has requests of the conversation
    sent: tuple[float, ...] = ()  # when its first and last requests were sent

    @property
    def shares(self) -> list[Share]:
        return _unpack_shares(self.packed_shares)


class Attribution(Struct, array_like=True, gc=False):
    slices: list[Slice]
    opening: Tokens | None = None  # the first request's tokens; it can read only what another run has cached
    lifetime: str = ""  # the cache's lifetime at the end, or "" if it wrote nothing to the cache
    threads: list[ConversationBranch] = []
    entrypoint: str = ""
    first_prompt: dict[str, int] = {}  # its tokens by kind, where the transcript shows any


def attribute(requests: Sequence[Request], inherited: Sequence[Request] = ()) -> Attribution:
    """Attribute a run's requests. `inherited` are another run's, whose conversation this one continues."""
    if not requests:
        return Attribution([])
    all_steps = steps([*inherited, *requests])
    own_steps = all_steps[len(inherited) :]
    slices, parts = [], {}
    for part, (subtotal, places) in enumerate(grouped(requests)):
        if subtotal.terms.is_advisor:
            slices.append(extra(subtotal, _ADVISORS))
            continue
        alike = [own_steps[place] for place in places]
        slices.append(Slice(subtotal, _packed(_shares(alike)), part, (alike[0].sent, alike[-1].sent)))
        parts.update({len(inherited) + place: part for place in places})
    has_cached = any(request.tokens.cache_write_5m or request.tokens.cache_write_1h for request in requests)
    return Attribution(
        slices,
        opening=None if inherited else own_steps[0].tokens,
        lifetime=own_steps[-1].lifetime if has_cached else "",
        threads=threads_of(all_steps, parts),
        entrypoint=next((request.entrypoint for request in reversed(requests) if request.entrypoint), ""),
        first_prompt=_contents_of_first_prompt(all_steps[0]),
    )


def extra(subtotal: Subtotal, source: Source) -> Slice:
    """Return a slice for usage that is no turn of a conversation."""
    return Slice(subtotal, _packed([(source, list(subtotal.tokens))]))


def _packed(shares: list[Share]) -> Raw:
    return Raw(msgpack.encode(shares))


def _shares(alike: Sequence[ContextStep]) -> list[Share]:
    """Split the tokens of one subtotal's steps, which have the same effort."""
    shares: dict[Source, list[int]] = defaultdict(list(Tokens()).copy)
    for step in alike:
        if step.rebuilt:
            _add(shares[Source("cache_rebuilds", step.reason)], step.rebuild)
        if step.request.reread:
            _add(shares[_ADVISORS], map(sub, step.request.tokens, step.tokens))
        for source, kind, count in billed_as(step.layers, step.tokens_if_cached):
            shares[source][kind] += count
    output = Source("output", alike[0].request.effort or UNSTATED_EFFORT)
    shares[output][OUTPUT] = sum(step.tokens.output for step in alike)
    return [(source, counts) for source, counts in shares.items() if any(counts)]


def _add(counts: list[int], more: Iterable[int]) -> None:
    counts[:] = map(add, counts, more)


def _contents_of_first_prompt(step: ContextStep) -> dict[str, int]:
    """Return about how many of its tokens are of each kind. What no row shows is the system prompt and the tools."""
    tokens: Counter[str] = Counter()
    for kind, skill, size in step.request.additions:
        tokens[skill_label(skill) if skill else "prompt" if kind == "messages" else kind] += size // BYTES_PER_TOKEN
    if tokens.keys() <= {"prompt"} and tokens["prompt"] < step.prompt / 2:  # an older client, which shows no more
        return {}
    return {**tokens, "system": max(step.prompt - tokens.total(), 0)}


def skill_label(name: str) -> str:
    return f"skill {name}"
