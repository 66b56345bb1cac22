"""Reuse the results of replays, within a command and from one command to the next.

Choosing settings takes dozens of replays of the whole history, of which usually only today's part has changed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import json

from audit.analysis.causes.replay import ReplayConversation, ReplayResult, ReplaySettings, replay
from audit.history import Archive
from audit.store.records import digest

_NAME = "replays"
_MOST_SETTINGS = 64  # stored for one part. A proposal tries about 30

_Group = tuple[str, bool]  # an agent, and whether these conversations of its ever wait
_Results = dict[int, dict[int, ReplayResult]]  # by the digests of the group and of the settings

_decode = json.Decoder(_Results).decode  # JSON, since MessagePack's integers are too short for picodollars


class _Part(NamedTuple):
    """A group's conversations in one batch."""

    batch: int
    conversations: list[ReplayConversation]
    results: dict[int, ReplayResult]


class Outcomes:
    """What each agent's conversations would have cost under any settings."""

    def __init__(self, conversations: Mapping[str, Sequence[ReplayConversation]], archive: Archive) -> None:
        batches: dict[int, dict[_Group, list[ReplayConversation]]] = defaultdict(lambda: defaultdict(list))
        for agent, theirs in conversations.items():
            for conversation in theirs:
                batches[conversation.batch][agent, conversation.ever_waits].append(conversation)
        self._archive = archive
        # The encoder copies packed stretches as they are, so the fingerprint covers them without unpacking.
        self._inputs = {batch: digest(json.encode(list(groups.items()))) for batch, groups in batches.items()}
        stored = archive.results(_NAME, self._inputs)
        self._results = {batch: _decode(stored.get(batch, b"{}")) for batch in batches}
        self._changed: set[int] = set()
        self._totals: dict[tuple[_Group, ReplaySettings], ReplayResult] = {}
        self._parts: dict[_Group, list[_Part]] = defaultdict(list)
        for batch, groups in batches.items():
            for group, theirs in groups.items():
                self._parts[group].append(_Part(batch, theirs, self._results[batch].setdefault(digest(group), {})))

    def of(self, agent: str, settings: ReplaySettings) -> ReplayResult:
        without_saver = settings._replace(keep_warm=0, compact_at=0, compact_idle_at=0)  # it acts only in pauses
        return ReplayResult.total_of([self._total((agent, True), settings), self._total((agent, False), without_saver)])

    def save(self) -> None:
        """Store the new results for later commands."""
        changed = {batch: (self._inputs[batch], json.encode(_latest(self._results[batch]))) for batch in self._changed}
        self._archive.save_results(_NAME, changed)
        self._changed.clear()

    def _total(self, group: _Group, settings: ReplaySettings) -> ReplayResult:
        if (group, settings) not in self._totals:
            parts, key = self._parts[group], digest(settings)
            for part in parts:
                if key not in part.results:
                    part.results[key] = replay(part.conversations, settings)
                    self._changed.add(part.batch)
            self._totals[group, settings] = ReplayResult.total_of(part.results[key] for part in parts)
        return self._totals[group, settings]


def _latest(results: _Results) -> _Results:
    return {group: dict(list(theirs.items())[-_MOST_SETTINGS:]) for group, theirs in results.items()}
