"""Model a history as today's client would run it with the user's current settings. Savings are measured from this."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cache, cached_property
from math import inf
from statistics import median_high, median_low

from msgspec import Struct, field, structs

from audit.analysis.causes.explanation import MAIN, ExplainedRun, Explanation
from audit.analysis.causes.outcomes import Outcomes
from audit.analysis.causes.replay import Compaction, ReplayConversation, ReplayResult, ReplaySettings
from audit.analysis.causes.stretches import PricedStretches, Stretch
from audit.history import Archive
from audit.plan_readings import latest_windows
from audit.pricing.price_list import Picodollars
from audit.store.records import digest
from claude_code import cost_settings as client
from claude_code.names import FORK
from claude_code.project import Project
from claude_code.settings import ClientSettings
from resolver.policy import load_policy

_ENOUGH_COMPACTIONS = 5
_ROOM_TO_WORK = 20_000  # tokens

_Siblings = tuple[str, str, str]  # runs of one agent on one model in one project, whose prompts start alike


class Baseline(Struct, dict=True):
    conversations: Mapping[str, Sequence[ReplayConversation]]  # by agent
    settings: ReplaySettings = ReplaySettings()
    is_subscription: bool = False
    may_ping: bool = True
    may_compact: bool = True
    other_cost: Picodollars = 0  # the part of the bill that is not replayed
    cost_at_the_time: Picodollars = 0
    archive: Archive = field(default_factory=Archive)

    @property
    def bill(self) -> Picodollars:
        return self.other_cost + sum(outcome.cost for outcome in self.outcomes(self.settings))

    def outcomes(self, settings: ReplaySettings) -> list[ReplayResult]:
        return [self.outcome(agent, settings) for agent in self.conversations]

    def outcome(self, agent: str, settings: ReplaySettings) -> ReplayResult:
        if agent != MAIN:  # the saver never compacts an agent, so one replay serves for all those sizes
            settings = settings._replace(compact_at=0, compact_idle_at=0)
        return self._outcomes.of(agent, settings)

    def save_outcomes(self) -> None:
        """Store the replays so far, so that the next command repeats only those of new conversations."""
        self._outcomes.save()

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.conversations, self.archive)

    def saving(
        self, settings: ReplaySettings, agents: Sequence[str] = (), *, reads_are_free: bool = False
    ) -> Picodollars:
        """Return what other settings save on these agents, by default on all. It is negative for a loss."""
        pairs = [
            (self.outcome(each, self.settings), self.outcome(each, settings)) for each in agents or self.conversations
        ]
        if reads_are_free:
            return sum(now.cost_without_reads - then.cost_without_reads for now, then in pairs)
        return sum(now.cost - then.cost for now, then in pairs)

    def has_room_in(self, window: int) -> bool:
        """Return whether each agent could work on after a compaction. The client aborts if it refills at once."""
        startups = (
            median_high([each.startup for each in conversations])
            for agent, conversations in self.conversations.items()
            if conversations and agent != FORK  # a fork's first prompt is its parent's whole conversation
        )
        sizes = self.settings.compaction
        return max(startups, default=0) + sizes.kept + sizes.reread + _ROOM_TO_WORK <= window - client.COMPACTS_EARLY_BY

    def is_safe_on_the_plan(self, settings: ReplaySettings, agents: Sequence[str] = ()) -> bool:
        """Return whether a change is safe on a plan: it must not lose if cache reads count as free."""
        return not self.is_subscription or self.saving(settings, agents, reads_are_free=True) >= 0


def baseline_of(explanation: Explanation, project: Project, whole: Explanation | None = None) -> Baseline:
    """Return the baseline of these runs. Where no setting gives the cache's lifetime, the newest of `whole` do."""
    settings, saver = ClientSettings(project), load_policy(project)["saver"]
    oldest_first = sorted((whole or explanation).runs, key=lambda run: run.ended)
    lifetimes = {run.agent: run.attribution.lifetime for run in oldest_first if run.attribution.lifetime}
    of_main, of_agents = (_lifetime_in_force(setting, settings) for setting in (client.MAIN_CACHE, client.AGENT_CACHE))
    runs = [run for run in explanation.runs if run.slices and run.attribution.threads]
    openings = dict(_openings(runs))
    conversations: dict[str, list[ReplayConversation]] = defaultdict(list)
    for run in runs:
        lifetime = (of_main if run.agent == MAIN else of_agents) or lifetimes.get(run.agent, "5m")
        conversations[run.agent] += _conversations(run, lifetime, openings.get(id(run)), saver["keep_warm"])
    may_compact = client.compacts_when_idle(settings)
    may_ping = not client.is_switched_on(client.CACHING_SWITCHES[0].variable, settings)
    return Baseline(
        dict(conversations),
        ReplaySettings(
            window=client.compaction_window(settings),
            idle_compaction=may_compact,
            keep_warm=saver["keep_warm"],
            compact_at=saver["compact_at"] * may_compact,
            compact_idle_at=saver["compact_idle_at"] * may_compact,
            compaction=typical_compaction(conversations.get(MAIN, ())),
        ),
        # Only a subscription gets the one-hour cache without asking for it.
        is_subscription=(not of_main and lifetimes.get(MAIN) == "1h") or bool(latest_windows(datetime.now(UTC))),
        may_ping=may_ping,
        may_compact=may_compact,
        other_cost=explanation.cost
        - sum(cost for run in runs for source, cost in run.costs.items() if source.cause != "extras"),
        cost_at_the_time=explanation.cost,
        archive=explanation.archive,
    )


def typical_compaction(conversations: Sequence[ReplayConversation]) -> Compaction:
    """Return the size of the user's own compactions where there are enough, and otherwise the usual one."""
    kept = [
        max(prompt - conversation.startup, 0)
        for conversation in conversations
        for prompt in conversation.stretches.prompts_after_compactions
    ]
    # It is rounded so that stored replays outlast the next compaction.
    return Compaction(kept=round(median_low(kept), -3)) if len(kept) >= _ENOUGH_COMPACTIONS else Compaction()


def _lifetime_in_force(setting: client.ClientSetting, settings: ClientSettings) -> str:
    today = client.current_value(setting, settings)
    return today.value if today and today.value in client.LIFETIMES else ""


def _conversations(
    run: ExplainedRun, lifetime: str, opening: Stretch | None, keep_warm: int
) -> Iterator[ReplayConversation]:
    """Yield as much of each thread as the filters kept."""
    attribution = run.attribution
    is_interactive = run.agent == MAIN and not client.is_headless(attribution.entrypoint)
    has_idle_compaction = is_interactive and client.has_idle_compaction(attribution.entrypoint)
    is_in_a_terminal = attribution.entrypoint in ("", "cli")
    rates = {piece.part: known for piece, known in run.slices}
    batch = _batch(run.first.project_folder, run.first.timestamp.date())
    first, *others = attribution.threads
    for thread in (structs.replace(first, opening=opening) if opening else first, *others):
        if stretches := PricedStretches(thread, rates, was_kept_warm=bool(keep_warm)):
            yield ReplayConversation(
                stretches, lifetime, is_interactive, has_idle_compaction, is_in_a_terminal, batch=batch
            )


@cache
def _batch(project_folder: str, day: date) -> int:
    return digest((project_folder, day))


def _openings(runs: Sequence[ExplainedRun]) -> Iterator[tuple[int, Stretch]]:
    """Yield each run's `id` and its first stretch, which reads the system prompt if a sibling used that lately."""
    uses: dict[_Siblings, list[float]] = defaultdict(list)
    starts: dict[_Siblings, list[ExplainedRun]] = defaultdict(list)
    for run in runs:
        for piece, _ in run.slices:
            uses[run.first.project_folder, run.agent, piece.subtotal.terms.model] += piece.sent
        first, _ = run.slices[0]
        if run.attribution.opening and first is run.attribution.slices[0]:
            starts[run.first.project_folder, run.agent, first.subtotal.terms.model].append(run)
    for siblings, alike in starts.items():
        times = sorted(uses[siblings])
        firsts = [run.attribution.threads[0].opening for run in alike]
        shared = median_low([first.warm_read for first in firsts if first.warm_read] or [0])
        for run, stretch in zip(alike, firsts, strict=True):
            sent = run.attribution.slices[0].sent[0]
            earlier = bisect_left(times, sent)
            yield id(run), _opening(stretch, sent - times[earlier - 1] if earlier else inf, shared)


def _opening(stretch: Stretch, pause: float, shared: int) -> Stretch:
    """Return a conversation's first stretch. `shared` is how much its siblings' first requests read from the cache."""
    lifetime = client.LIFETIMES[stretch.lifetime]
    if pause <= lifetime or stretch.lifetime == "1h":  # whatever it read had been used within the hour
        return structs.replace(stretch, pause=min(pause, lifetime))
    warm_read = max(stretch.warm_read, min(shared, stretch.prompts[0] - stretch.inputs))
    return structs.replace(stretch, pause=pause, warm_read=warm_read, cold_read=stretch.warm_read)
