"""Split a history's cost into causes that add up to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple, get_args

from msgspec import Struct, field, json, msgpack, structs

from audit.analysis.causes.attribution import VERSION, Attribution, Slice, attribute, extra, skill_label
from audit.analysis.causes.context import STARTUP, Cause, Source, apportioned
from audit.guard_logs import MAIN_AGENT
from audit.history import Archive, History, PricedRun
from audit.pricing.price_list import PER_USD, Picodollars, TokenPrices, token_cost
from audit.row_formats import Dollars
from audit.usage import Request

MAIN = MAIN_AGENT
HELPERS = "(helpers)"

OUTSIDE_TRANSCRIPTS = Source("extras", "outside_transcripts")
_SEARCHES = Source("extras", "searches")
_UNEXPLAINED = Source("extras", "unexplained")  # what is known only as a sum, from a log or an export

_RunKey = tuple[str, str, str]

_PLAIN_PART = re.compile(r"(mcp__[\w.-]{1,100}|[A-Za-z_]{0,40})", re.ASCII)
_ROUNDING = PER_USD // 10**6  # a spreadsheet keeps fewer digits of a cost than its causes have

_decode = msgpack.Decoder(Attribution).decode
_decode_causes = json.Decoder(dict[str, Dollars]).decode


class Part(NamedTuple):
    name: str
    cost: Picodollars


class CauseCost(NamedTuple):
    cause: Cause
    cost: Picodollars
    parts: list[Part]  # the largest first
    details: list[Part]  # likewise, where transcripts show them: what first prompts contain, or each skill


class ExplainedRun(Struct, dict=True):
    """The part of an agent's run, or of a main conversation, that passed the filters."""

    first: PricedRun
    attribution: Attribution
    slices: list[tuple[Slice, TokenPrices]] = field(default_factory=list)
    costs: dict[Source, Picodollars] = field(default_factory=lambda: defaultdict(int))
    requests: int = 0

    @cached_property
    def agent(self) -> str:
        return agent_of(self.first)

    @property
    def cost(self) -> Picodollars:
        return sum(self.costs.values())

    @property
    def largest_cause(self) -> Cause:
        costs: dict[Cause, Picodollars] = defaultdict(int)
        for source, cost in self.costs.items():
            costs[source.cause] += cost
        return max(costs, key=costs.__getitem__)

    @property
    def ended(self) -> float:
        """Return when its last request was sent."""
        return max((piece.sent[-1] for piece in self.attribution.slices if piece.sent), default=0)


class Explanation(Struct, frozen=True):
    runs: list[ExplainedRun]  # the most expensive first
    causes: list[CauseCost]  # all of them, the largest first
    archive: Archive = field(default_factory=Archive)

    @classmethod
    def of(cls, runs: Iterable[ExplainedRun]) -> "Explanation":
        by_cost = sorted(runs, key=lambda run: -run.cost)
        return cls(by_cost, _causes(by_cost))

    @property
    def cost(self) -> Picodollars:
        return sum(cause.cost for cause in self.causes)

    @property
    def unexplained(self) -> Picodollars:
        return sum(run.costs.get(_UNEXPLAINED, 0) for run in self.runs)

    def by_label(self) -> dict[str, "Explanation"]:
        """Return each label's own explanation, the most expensive first."""
        runs: dict[str, list[ExplainedRun]] = defaultdict(list)
        for run in self.runs:
            runs[run.first.label].append(run)
        return dict(sorted(zip(runs, map(Explanation.of, runs.values()), strict=True), key=lambda pair: -pair[1].cost))

    def cost_by_agent(self) -> list[Part]:
        costs: Counter[str] = Counter()
        for run in self.runs:
            costs[run.agent] += run.cost
        return [Part(agent, cost) for agent, cost in costs.most_common()]


def explain(history: History) -> Explanation:
    """Split a history's cost into causes. What has no price is left out, as it is from the bill."""
    records = [record for record in (*history.runs, *history.main) if record.cost]
    records.sort(key=lambda record: record.kind == "unsaved")  # it joins its session's main conversation
    attributions = _attributions(records, history)
    runs: dict[_RunKey, ExplainedRun] = {}
    for record in records:
        key = _key(record)
        if key not in runs:
            runs[key] = ExplainedRun(record, attributions.get(key) or Attribution([]))
        _add_record(runs[key], record, history)
    return structs.replace(Explanation.of(runs.values()), archive=history.archive)


def with_causes(records: list[PricedRun], history: History) -> Iterator[PricedRun]:
    """Yield each record with its causes as an export has them.

    A skill's name is a tool's argument, so it is left out. So is a tool's name that the model may have made up.
    """
    attributions = _attributions(records, history)
    for record in records:
        run = ExplainedRun(record, attributions.get(_key(record)) or Attribution([]))
        _add_record(run, record, history)
        costs: Counter[str] = Counter()
        for source, cost in run.costs.items():
            part = source.part if _PLAIN_PART.fullmatch(source.part) else "other"
            costs[f"{source.cause}/{part}".rstrip("/")] += cost
        dollars = {name: cost / PER_USD for name, cost in costs.items() if cost}
        yield structs.replace(record, causes=json.encode(dollars).decode())


def agent_of(run: PricedRun) -> str:
    if run.kind == "agent":
        return run.agent
    return HELPERS if run.kind == "helper" else MAIN


def _key(record: PricedRun) -> _RunKey:
    """Return what identifies a run. Older clients' short IDs are not unique by themselves."""
    return record.session_id, record.agent_id, record.tool_use_id


def _packed_attribution(
    inherited: dict[_RunKey, Sequence[Request]], run: PricedRun, requests: Sequence[Request]
) -> bytes:
    return msgpack.encode(attribute(requests, inherited.get(_key(run), ())))


def _attributions(records: list[PricedRun], history: History) -> dict[_RunKey, Attribution]:
    runs = {_key(record): record for record in records if record.kind != "unsaved" and not record.causes}
    inherited = {key: requests for key, run in runs.items() if (requests := history.archive.inherited(run))}
    packed = history.archive.derived("causes", VERSION, partial(_packed_attribution, inherited), list(runs.values()))
    return {key: _decode(data) for key, data in zip(runs, packed, strict=True) if data}


def _add_record(run: ExplainedRun, record: PricedRun, history: History) -> None:
    if record.causes:
        exported = _exported_costs(record.causes)
        for source, cost in exported:
            run.costs[source] += cost
        explained = sum(cost for _, cost in exported)
    else:
        explained = sum(_add(run, piece, history) for piece in _slices_of(record, run.attribution))
    run.requests += record.requests
    if abs(rest := (record.cost or 0) - explained) > _ROUNDING * bool(record.causes):
        run.costs[_UNEXPLAINED] += rest
    elif rest and run.costs:
        run.costs[max(run.costs, key=run.costs.__getitem__)] += rest


def _exported_costs(causes: str) -> list[tuple[Source, Picodollars]]:
    """Return nothing for text that is not ours, which leaves its run's cost unexplained."""
    try:
        return [(_source_named(name), round(amount * PER_USD)) for name, amount in _decode_causes(causes).items()]
    except ValueError:
        return []


@cache
def _source_named(name: str) -> Source:
    cause, _, part = name.partition("/")
    return next((Source(known, part) for known in get_args(Cause) if known == cause), _UNEXPLAINED)


def _slices_of(record: PricedRun, attribution: Attribution) -> list[Slice]:
    if record.kind == "unsaved":
        return [
            extra(subtotal, Source("extras", record.via) if record.via else OUTSIDE_TRANSCRIPTS)
            for subtotal in record.usage
        ]
    return attribution.slices if record.kind == "agent" else attribution.slices[record.part : record.part + 1]


def _add(run: ExplainedRun, piece: Slice, history: History) -> Picodollars:
    """Add a slice's shares to a run, and return its cost."""
    subtotal = piece.subtotal
    rates = history.prices.token_rates(subtotal)
    if rates is None:
        return 0
    run.slices.append((piece, rates))
    for source, counts in piece.shares:
        run.costs[source] += token_cost(counts, rates)
    cost = token_cost(subtotal.tokens, rates)
    if subtotal.web_searches:
        searches = (history.prices.price(subtotal) or 0) - cost
        run.costs[_SEARCHES] += searches
        cost += searches
    return cost


def _causes(runs: list[ExplainedRun]) -> list[CauseCost]:
    parts: dict[Cause, Counter[str]] = {cause: Counter() for cause in get_args(Cause)}
    details: dict[Cause, Counter[str]] = defaultdict(Counter)
    for run in runs:
        for source, cost in run.costs.items():
            parts[source.cause][run.agent if source == STARTUP else source.part] += cost
            if source.skill:
                details[source.cause][skill_label(source.skill)] += cost
        if contents := run.attribution.first_prompt:
            costs = apportioned(run.costs.get(STARTUP, 0), list(contents.values()))
            details["startup"].update(dict(zip(contents, costs, strict=True)))
    causes = [CauseCost(cause, each.total(), _ranked(each), _ranked(details[cause])) for cause, each in parts.items()]
    return sorted(causes, key=lambda cause: -cause.cost)


def _ranked(costs: Counter[str]) -> list[Part]:
    return [Part(name, cost) for name, cost in costs.most_common() if name and cost]
