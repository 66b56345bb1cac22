"""Track what all of a user's sessions spent today. The day is the user's, so a project's `TZ` must not change it."""

import json
import os
import time
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct

from audit.journal import state_folder
from audit.pricing.price_list import Picodollars, usd
from claude_code.project import Project
from claude_code.settings import ClientSettings, settings_path
from common import files
from common.jsonl import append_row, today

FORMAT_VERSION = 1


class _Row(Struct):
    v: Literal[1]
    cost: Picodollars  # the cost that was added
    payer: str = ""
    total: Picodollars = 0  # the payer's total for this day, so that a cost written twice counts once


_decode_row = msgspec.json.Decoder(_Row).decode


def spending_folder() -> str:
    return state_folder("spending")


def spent_today() -> float:
    """Return what the agents of all of this user's sessions have spent, in USD."""
    return usd(DaySpending().total())


def main_spent_today() -> float:
    """Return what the main conversations of all of this user's sessions have spent, in USD."""
    return usd(DaySpending("main").total())


class DaySpending:
    """Today's spending file, for either agents or main conversations.

    Only new rows are read, and changes are not written until `save`.
    """

    def __init__(self, payers: Literal["agents", "main"] = "agents") -> None:
        self._prefix = os.path.join(spending_folder(), "day" if payers == "agents" else "main-day")
        self._path = ""
        self._unsaved: dict[str, Picodollars] = {}
        self._restart()

    def total(self) -> Picodollars:
        self._read_new_rows()
        return self._total + sum(total - self._payers.get(payer, 0) for payer, total in self._unsaved.items())

    def spent_by(self, payer: str) -> Picodollars:
        self._read_new_rows()
        return self._unsaved.get(payer, self._payers.get(payer, 0))

    def set(self, payer: str, total: Picodollars) -> None:
        if total != self.spent_by(payer):
            self._unsaved[payer] = total

    def save(self) -> None:
        """Write the changes. After an OSError, those that are left still count, and wait for the next call."""
        for payer, total in list(self._unsaved.items()):
            added = total - self._payers.get(payer, 0)
            append_row(self._path, {"v": FORMAT_VERSION, "cost": added, "payer": payer, "total": total})
            del self._unsaved[payer]

    def _read_new_rows(self) -> None:
        path = f"{self._prefix}-{today()}.jsonl"
        size = files.size_of(path)
        if path != self._path:
            self._path, self._unsaved = path, {}
            self._restart()
        elif size < self._read_to:
            self._restart()
        if size > self._read_to:
            with suppress(OSError), files.reading(path) as file:
                file.seek(self._read_to)
                for line in file:
                    if line.endswith(b"\n"):
                        self._read_to += len(line)
                        self._count(line)

    def _restart(self) -> None:
        self._read_to = 0
        self._total: Picodollars = 0
        self._payers: dict[str, Picodollars] = {}

    def _count(self, line: bytes) -> None:
        try:
            row = _decode_row(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # a damaged row counts for nothing
            return
        if row.payer:
            self._total += row.total - self._payers.get(row.payer, 0)
            self._payers[row.payer] = row.total
        else:
            self._total += row.cost


def use_the_users_zone(project: Project) -> None:
    """Put this process into the time zone of the last one whose `TZ` no project had set."""
    settings = ClientSettings(project)
    trusted = ("the environment", settings_path("user", project), *settings.managed_paths)
    path = os.path.join(spending_folder(), "zone")
    remembered = files.read_object(path).get("TZ")
    if settings.origins.get("TZ", trusted[0]) in trusted:
        if remembered != (zone := settings.environment.get("TZ")):
            with suppress(OSError):  # the limits report it themselves if nothing can be written
                files.replace(path, json.dumps({"v": FORMAT_VERSION, "TZ": zone}).encode(), 0o600)
    else:
        zone = remembered if isinstance(remembered, str) else None
    os.environ.pop("TZ", None)
    if zone is not None:
        os.environ["TZ"] = zone
    if hasattr(time, "tzset"):
        time.tzset()
