"""What another lifetime of the cache would have saved, replayed from the times of the requests."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from statistics import median_low

from audit.analysis.causes.context import READ, WRITE_1H, WRITE_5M
from audit.analysis.causes.explanation import HELPERS, MAIN, OUTSIDE_TRANSCRIPTS, ExplainedRun, Explanation, Rates
from audit.pricing.price_list import Picodollars
from audit.usage import Tokens
from claude_code.cost_settings import AGENT_CACHE, LIFETIMES, MAIN_CACHE, ClientSetting

Kin = tuple[str, str, str]  # runs of one agent on one model in one project, whose prompts start alike


def savings(explanation: Explanation, setting: ClientSetting, lifetime: str) -> Counter[str]:
    """By agent, for all that the setting reaches. Below zero where it would have cost more."""
    runs = [run for run in explanation.runs if run.slices and (run.agent == MAIN) == (setting == MAIN_CACHE)]
    saved: Counter[str] = Counter()
    for run in runs:
        saved[run.agent] += run.saving(lifetime)
    for run, saving in _savings_at_the_start(runs, lifetime):
        saved[run.agent] += saving
    if setting == AGENT_CACHE and lifetime == "1h":
        saved[HELPERS] -= _premium_outside_transcripts(explanation.runs)
    return saved


def leads(explanation: Explanation, setting: ClientSetting, lifetime: str) -> Counter[str]:
    """By agent, how much less a lifetime would have cost throughout than the other one. A history may have both."""
    (other,) = LIFETIMES.keys() - {lifetime}
    lead = savings(explanation, setting, lifetime)
    lead.subtract(savings(explanation, setting, other))
    return lead


def latest_lifetimes(runs: Sequence[ExplainedRun]) -> dict[str, str]:
    """By agent, that of its newest run."""
    oldest_first = sorted(runs, key=lambda run: run.first.timestamp)
    return {run.agent: run.attribution.lifetime for run in oldest_first if run.attribution.lifetime}


def _premium_outside_transcripts(runs: Sequence[ExplainedRun]) -> Picodollars:
    """The client's helpers follow the agents' setting. Their times are not known, so only their loss is counted."""
    return sum(
        counts[WRITE_5M] * (rates[WRITE_1H] - rates[WRITE_5M])
        for run in runs
        if OUTSIDE_TRANSCRIPTS in run.costs
        for piece, rates in run.slices
        for source, counts in piece.shares
        if source == OUTSIDE_TRANSCRIPTS
    )


def _savings_at_the_start(runs: Sequence[ExplainedRun], lifetime: str) -> Iterator[tuple[ExplainedRun, Picodollars]]:
    """A run's first request reads the tools and the system prompt from the cache, if its kin used them lately."""
    uses: dict[Kin, list[float]] = defaultdict(list)
    openings: dict[Kin, list[tuple[ExplainedRun, Tokens]]] = defaultdict(list)
    for run in runs:
        for piece, _ in run.slices:
            uses[run.first.project_folder, run.agent, piece.subtotal.terms.model] += piece.sent
        first, _ = run.slices[0]
        if run.attribution.opening and first is run.attribution.slices[0]:
            kin = (run.first.project_folder, run.agent, first.subtotal.terms.model)
            openings[kin].append((run, run.attribution.opening))
    for kin, alike in openings.items():
        times = sorted(uses[kin])
        shared = median_low([tokens.cache_read for _, tokens in alike if tokens.cache_read] or [0])
        for run, tokens in alike:
            first, rates = run.slices[0]
            earlier = bisect_left(times, first.sent[0])
            pause = first.sent[0] - times[earlier - 1] if earlier else inf
            yield run, _saving_of_opening(tokens, rates, lifetime, pause, shared)


def _saving_of_opening(tokens: Tokens, rates: Rates, lifetime: str, pause: float, shared: int) -> Picodollars:
    """`shared` is how much the kin's first requests were seen to read."""
    if pause <= LIFETIMES["5m"]:
        return 0
    if lifetime == "5m":
        return 0 if tokens.cache_write_5m else tokens.cache_read * (rates[READ] - rates[WRITE_5M])
    spared = min(max(shared - tokens.cache_read, 0), tokens.cache_write_5m) if pause <= LIFETIMES["1h"] else 0
    return spared * (rates[WRITE_1H] - rates[READ])
