"""The rows that MoAI-ADK's own guard writes into the same log."""

from collections import Counter

from audit.history import SpawnGroup, SpawnKey, cached_key

NEWER_VERDICTS = {"declared": "unmapped", "inherit": "unmapped"}
SIGNS_OF_ANOTHER_KIND = ("agent_id", "kind", "event", "served_model", "served_models")  # of row than a spawn's

_TWIN_SECONDS = (-2, -1, 0, 1, 2)


def without_twins(groups: list[SpawnGroup]) -> list[SpawnGroup]:
    """Of one log. Where both guards logged a spawn, ours stands."""
    ours = [group for group in groups if group.is_ours]
    theirs = [group for group in groups if not group.is_ours]
    if not (ours and theirs):
        return groups
    unpaired = Counter(_moment(group, spawn) for group in ours for spawn in group.spawns())
    sessions = {session_id for session_id, _, _ in unpaired}
    candidates = (
        (spawn.line, _moment(group, spawn))
        for group in theirs
        for spawn in group.spawns()
        if spawn.session_id in sessions
    )
    twins = set()
    for line, (session_id, agent, second) in sorted(candidates):
        nearby = ((session_id, agent, second + offset) for offset in _TWIN_SECONDS)
        if moment := next(filter(unpaired.get, nearby), None):
            unpaired[moment] -= 1
            twins.add(line)
    return ours + [group.where(lambda spawn: spawn.line not in twins) for group in theirs] if twins else groups


def _moment(group: SpawnGroup, spawn: SpawnKey) -> tuple[str, str, int]:
    return spawn.session_id, cached_key(group.agent), int(spawn.timestamp.timestamp())
