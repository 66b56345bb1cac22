"""List the machines that export to a pool, and how their rows say that they are guarded."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from audit.analysis.report import NO_LABEL
from audit.history import History, Machine, PricedRun


class MachineStatus(NamedTuple):
    label: str
    guarded: bool | None  # None where the rows cannot tell
    last_seen: datetime
    latest: Machine | None  # exports before format 3 have none
    runs: list[PricedRun]


def machines_in(history: History) -> list[MachineStatus]:
    """Return each label's status, the unguarded first."""
    runs: dict[str, list[PricedRun]] = defaultdict(list)
    times: dict[str, list[datetime]] = defaultdict(list)
    for run in (*history.runs, *history.main):
        runs[run.label].append(run)
        times[run.label].append(run.timestamp + timedelta(seconds=run.seconds))
    for group in (*history.spawns, *history.ended_turns):
        times[group.label] += (spawn.timestamp for spawn in group.spawns())
    latest = {}
    for machine in sorted(history.machines, key=lambda machine: machine.timestamp):
        latest[machine.label] = machine
        times[machine.label].append(machine.timestamp)
    found = [
        MachineStatus(
            label or NO_LABEL, _is_guarded(latest.get(label), runs[label]), max(seen), latest.get(label), runs[label]
        )
        for label, seen in times.items()
    ]
    return sorted(found, key=lambda status: ((False, None, True).index(status.guarded), status.label))


def _is_guarded(latest: Machine | None, runs: list[PricedRun]) -> bool | None:
    """Return whether the mod was working in the last session. Older rows show only where the guard was absent."""
    if latest:
        return latest.mod == "served"
    last = max((run for run in runs if run.kind == "agent"), key=lambda run: run.timestamp, default=None)
    return False if last and last.unguarded else None
