"""Reuse the results of replays, within a command and from one command to the next.

Choosing settings takes dozens of replays of the whole history, of which usually only today's part has changed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import json

from audit.analysis.causes.replay import ReplayConversation, ReplayResult, ReplaySettings, replay
from audit.history import Archive
from audit.store.records import digest

_NAME = "replays"
_MOST_SETTINGS = 64  # stored for one batch. A proposal tries about 30

_Results = dict[int, dict[int, ReplayResult]]  # by the digests of the agent's name and of the settings

_decode = json.Decoder(_Results).decode  # JSON, since MessagePack's integers are too short for picodollars


class Outcomes:
    """What each agent's conversations would have cost under any settings."""

    def __init__(self, conversations: Mapping[str, Sequence[ReplayConversation]], archive: Archive) -> None:
        self._archive = archive
        self._totals: dict[tuple[str, ReplaySettings], ReplayResult] = {}
        batches: dict[int, dict[str, list[ReplayConversation]]] = defaultdict(lambda: defaultdict(list))
        for agent, theirs in conversations.items():
            for conversation in theirs:
                batches[conversation.batch][agent].append(conversation)
        self._inputs = {batch: digest(json.encode(each)) for batch, each in batches.items()}
        stored = archive.results(_NAME, self._inputs)
        self._results = {batch: _decode(stored.get(batch, b"{}")) for batch in batches}
        self._changed: set[int] = set()
        self._parts: dict[str, list[_Part]] = defaultdict(list)
        for batch, by_agent in batches.items():
            for agent, theirs in by_agent.items():
                self._parts[agent].append(_Part(batch, theirs, self._results[batch].setdefault(digest(agent), {})))

    def of(self, agent: str, settings: ReplaySettings) -> ReplayResult:
        if (agent, settings) not in self._totals:
            parts, key = self._parts[agent], digest(settings)
            for part in parts:
                if key not in part.results:
                    part.results[key] = part.replay(settings)
                    self._changed.add(part.batch)
            self._totals[agent, settings] = ReplayResult.total_of([part.results[key] for part in parts])
        return self._totals[agent, settings]

    def save(self) -> None:
        """Store the new results for later commands."""
        changed = {batch: (self._inputs[batch], json.encode(_latest(self._results[batch]))) for batch in self._changed}
        self._archive.save_results(_NAME, changed)
        self._changed.clear()


class _Part:
    """One agent's conversations in one batch."""

    def __init__(self, batch: int, conversations: list[ReplayConversation], results: dict[int, ReplayResult]) -> None:
        self.batch, self.results = batch, results
        self._conversations = conversations
        self._without_saver: dict[ReplaySettings, ReplayResult] = {}

    def replay(self, settings: ReplaySettings) -> ReplayResult:
        waiting, busy = self._by_waiting
        without_saver = settings._replace(keep_warm=0, compact_at=0, compact_idle_at=0)
        if without_saver not in self._without_saver:
            self._without_saver[without_saver] = replay(busy, without_saver)
        return replay(waiting, settings, self._without_saver[without_saver])

    @cached_property
    def _by_waiting(self) -> tuple[list[ReplayConversation], list[ReplayConversation]]:
        """Return the conversations that have pauses, and the others, which the saver cannot affect."""
        waiting: list[ReplayConversation] = []
        busy: list[ReplayConversation] = []
        for conversation in self._conversations:
            (waiting if conversation.ever_waits else busy).append(conversation)
        return waiting, busy


def _latest(results: _Results) -> _Results:
    return {agent: dict(list(theirs.items())[-_MOST_SETTINGS:]) for agent, theirs in results.items()}
