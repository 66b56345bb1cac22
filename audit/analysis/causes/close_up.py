"""Examine one run or session by request: its context over time, its most expensive steps and its repeated calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from audit.analysis.causes.attribution import UNSTATED_EFFORT
from audit.analysis.causes.context import OUTPUT, READ, Cause, ContextStep, Source, billed_as, end_billed_as, steps
from audit.analysis.causes.explanation import MAIN, ExplainedRun, Explanation
from audit.history import History
from audit.pricing.price_list import Picodollars, TokenPrices, token_cost
from audit.usage import grouped
from claude_code.work import ToolCall, read_work

_MOST_STEPS = 10
_MOST_REPEATS = 10


class Moment(NamedTuple):
    """A request, and its prompt."""

    number: int  # from 1
    step: ContextStep
    rates: TokenPrices

    @property
    def cost(self) -> Picodollars:
        return token_cost(self.step.request.tokens, self.rates)

    @property
    def context(self) -> dict[Cause, int]:
        tokens: dict[Cause, int] = dict.fromkeys(("startup", "tool_results", "injected", "conversation"), 0)
        for source, size in self.step.layers:
            tokens[source.cause] += size
        return tokens


class CostlyStep(NamedTuple):
    """The tokens that one request wrote, added to the context or lost from the cache, and their cost from then on."""

    run: ExplainedRun
    moment: Moment
    source: Source
    tokens: int
    cost: Picodollars
    carried: int = 0  # the number of requests that carried these tokens


class Repeat(NamedTuple):
    run: ExplainedRun
    tool: str
    subject: str
    times: int
    cost: Picodollars  # the cost of the requests that repeated the call


@dataclass(frozen=True)
class CloseUp:
    run: ExplainedRun  # for a session, this is its main conversation
    moments: list[Moment]  # the requests of that run
    most_expensive_steps: list[CostlyStep]
    repeats: list[Repeat]
    task: str
    has_transcript: bool

    def without_words(self) -> "CloseUp":
        """Return a copy with no task name, command or path, for a file that may be shared."""
        repeats = [repeat._replace(subject="") for repeat in self.repeats]
        return CloseUp(self.run, self.moments, self.most_expensive_steps, repeats, "", self.has_transcript)


def close_up(explanation: Explanation, history: History) -> CloseUp:
    """Return the details of an explanation that covers one run or one session."""
    lead = next((run for run in explanation.runs if run.agent == MAIN), explanation.runs[0])
    runs = [(run, _moments(run, history), read_work(run.first.transcript)) for run in explanation.runs]
    costly = (step for run, moments, _ in runs for step in _costly_steps(run, moments))
    repeats = (repeat for run, moments, work in runs if work for repeat in _repeats(run, moments, work.calls))
    moments, work = next((moments, work) for run, moments, work in runs if run is lead)
    return CloseUp(
        run=lead,
        moments=moments,
        most_expensive_steps=nlargest(
            _MOST_STEPS, (step for step in costly if step.cost > 0), key=lambda step: step.cost
        ),
        repeats=nlargest(_MOST_REPEATS, repeats, key=lambda repeat: repeat.cost),
        task=work.task if work else "",
        has_transcript=work is not None,
    )


def _moments(run: ExplainedRun, history: History) -> list[Moment]:
    """Return the run's requests that match the filters and have a price."""
    requests, inherited = history.archive.requests(run.first), history.archive.inherited(run.first)
    kept = {piece.subtotal: rates for piece, rates in run.slices if not piece.subtotal.terms.is_advisor}
    rates = {place: kept[subtotal] for subtotal, places in grouped(requests) if subtotal in kept for place in places}
    own_steps = steps([*inherited, *requests])[len(inherited) :]
    return [Moment(place + 1, step, rates[place]) for place, step in enumerate(own_steps) if place in rates]


def _costly_steps(run: ExplainedRun, moments: Sequence[Moment]) -> Iterator[CostlyStep]:
    """Yield what each step cost. It works backwards, so that a token's later cost is known when it is added."""
    onward = 0.0  # what a token of this prompt costs in the later requests, as a read
    carriers = 0
    startup = 0
    prompts = [moment for moment in moments if moment.step.prompt]
    for place, moment in reversed(list(enumerate(prompts))):
        step, rates = moment.step, moment.rates
        output = step.request.tokens.output
        effort = step.request.effort or UNSTATED_EFFORT
        yield CostlyStep(run, moment, Source("output", effort), output, output * rates[OUTPUT])
        yield CostlyStep(
            run, moment, Source("cache_rebuilds", step.reason), step.rebuilt, token_cost(step.rebuild, rates)
        )
        startup += sum(count * rates[kind] for _, kind, count in billed_as(step.layers[:1], step.tokens_if_cached))
        carriers += 1
        for source, (tokens, cost) in _added(step, rates).items():
            if source.cause == "startup":
                yield CostlyStep(run, moment, source, tokens, startup, len(prompts))
            else:
                yield CostlyStep(run, moment, source, tokens, cost + round(tokens * onward), carriers)
        onward += rates[READ]
        if step.is_compacted:
            onward = carriers = 0
        elif step.has_shrunk and place:
            earlier = prompts[place - 1].step
            onward *= max(step.prompt - step.startup, 0) / max(earlier.prompt - earlier.startup, 1)


def _added(step: ContextStep, rates: TokenPrices) -> dict[Source, tuple[int, Picodollars]]:
    """Return the tokens that a request was the first to send, and what it paid for them."""
    found: dict[Source, tuple[int, Picodollars]] = {}
    for source, kind, count in end_billed_as(step.added, step.tokens_if_cached):
        whole = source._replace(is_over_cap=False)
        tokens, cost = found.get(whole, (0, 0))
        found[whole] = (tokens + count, cost + count * rates[kind])
    return found


def _repeats(run: ExplainedRun, moments: Sequence[Moment], calls: Sequence[ToolCall]) -> Iterator[Repeat]:
    """Yield the repeated tool calls. A request's cost is shared among its calls."""
    costs = {moment.step.request.id: moment.cost for moment in moments}
    calls_of_request = Counter(call.request_id for call in calls)
    alike: dict[tuple[str, str], list[ToolCall]] = defaultdict(list)
    for call in calls:
        if call.request_id in costs:
            alike[call.tool, call.arguments].append(call)
    for first, *again in alike.values():
        if again:
            cost = sum(costs[call.request_id] // calls_of_request[call.request_id] for call in again)
            yield Repeat(run, first.tool, first.subject, len(again) + 1, cost)
