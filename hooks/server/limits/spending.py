"""The files that hold what was spent: one for each session, and two for each local day that all sessions share."""

import os
import time
from collections.abc import Iterator
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audit.guard_logs import MAIN_AGENT
from audit.pricing.price_list import Picodollars, usd
from claude_code.project import claude_folder
from common.files import reading, size_of
from common.jsonl import append_row, today
from common.session_notes import file_name, forget_old

Answer = Literal["lifted", "kept"]

FORMAT_VERSION = 1
_RESERVATION_SECONDS = 120  # after which a spawn that never reported its start is taken to have failed

_Row = TypeVar("_Row", bound=Struct)


class Tally(Struct, frozen=True):
    """One agent, across its resumes and retries, or the main conversation."""

    agent_id: str
    agent: str
    model: str = ""
    effort: str = ""
    requests: int = 0
    cost: Picodollars = 0
    was_warned: bool = False
    requests_at_limit: int = -1  # how many it had made when it was told to stop, or -1
    was_stopped: bool = False
    spawn_key: str = ""
    counted_until: int = 0  # the time of its last request, in milliseconds since the epoch
    settled_bytes: int = -1  # the size of the transcript that it was last brought up to
    context: int = 0  # tokens in the prompt of its last request
    day: str = ""  # on which it last changed
    earlier_cost: Picodollars = 0  # before that day
    opened_at: int = 0  # what it cost before then is no day's of ours, such as what a forked session copied


class _AnswerRow(Struct):
    limit: str
    answer: Answer


class _Reservation(Struct):
    """A place among `session_agents` for a spawn that was let through and has no agent yet."""

    reserved: str
    until: float


class _DayRow(Struct):
    cost: Picodollars  # that was added
    payer: str = ""
    total: Picodollars = 0  # the payer's on this day, so that two processes which book the same request count it once


def spending_folder() -> str:
    """Not in the cache, which anyone may clear."""
    return os.path.join(claude_folder(), "agent-model-guard", "spending")


def spent_today() -> float:
    """In USD, by the agents of all of this user's sessions."""
    return usd(DaySpending().total())


def main_spent_today() -> float:
    """In USD, by the main conversations of all of this user's sessions."""
    return usd(DaySpending("main").total())


def forget_old_spending() -> None:
    forget_old(spending_folder())


class DaySpending:
    """Each reading takes only the rows that were added since the last."""

    def __init__(self, payers: Literal["agents", "main"] = "agents") -> None:
        self._prefix = "day" if payers == "agents" else "main-day"
        self._start("")

    def add(self, cost: Picodollars, payer: str, total: Picodollars) -> None:
        _append(self._todays_path(), _DayRow(cost, payer, total))

    def total(self) -> Picodollars:
        path = self._todays_path()
        size = size_of(path)
        if path != self._path or size < self._read_to:
            self._start(path)
        for line in _whole_lines(path, self._read_to) if size > self._read_to else ():
            self._read_to += len(line)
            if row := _decode(line, _DayRow):
                self._count(row)
        return self._total

    def _todays_path(self) -> str:
        return os.path.join(spending_folder(), f"{self._prefix}-{today()}.jsonl")

    def _start(self, path: str) -> None:
        self._path = path
        self._read_to = 0
        self._total: Picodollars = 0
        self._payers: dict[str, Picodollars] = {}

    def _count(self, row: _DayRow) -> None:
        self._total += row.total - self._payers[row.payer] if row.payer in self._payers else row.cost
        if row.payer:
            self._payers[row.payer] = row.total


class SessionSpending:
    """A session's tallies, and the user's answers. It is read once, since one process at a time writes it."""

    def __init__(self, session_id: str) -> None:
        self._name = file_name(session_id)
        self._path = os.path.join(spending_folder(), f"session-{self._name}.jsonl")
        self.tallies: dict[str, Tally] = {}
        self.answers: dict[str, Answer] = {}  # by a limit's identity
        self.total: Picodollars = 0  # of the agents
        self.main = Tally(MAIN_AGENT, "")
        self.day = DaySpending()
        self.main_day = DaySpending("main")
        self.fault: OSError | None = None  # from the last write. While there is one, no limit holds
        self._reservations: dict[str, float] = {}
        for line in _whole_lines(self._path, 0):
            if tally := _decode(line, Tally):
                self._remember(tally)
            elif answer := _decode(line, _AnswerRow):
                self.answers[answer.limit] = answer.answer
            elif reservation := _decode(line, _Reservation):
                self._reservations[reservation.reserved] = reservation.until

    def agents(self) -> int:
        """How many have started, or are about to."""
        now = time.time()
        return len(self.tallies) + sum(until > now for until in self._reservations.values())

    def keep(self, tally: Tally) -> None:
        last = self._last(tally.agent_id)
        if tally == last:
            return
        earlier_cost = last.cost - _cost_today(last) if last else 0
        tally = replace(tally, day=today(), earlier_cost=max(tally.earlier_cost, earlier_cost))
        self._remember(tally)
        self._write(tally, added_today=_cost_today(tally) - _cost_today(last))

    def keep_answer(self, limit: str, answer: Answer) -> None:
        self.answers[limit] = answer
        self._write(_AnswerRow(limit, answer))

    def reserve(self, spawn_key: str) -> None:
        self._reservations[spawn_key] = until = time.time() + _RESERVATION_SECONDS
        self._write(_Reservation(spawn_key, until))

    def release(self, spawn_key: str) -> None:
        self._reservations.pop(spawn_key, None)
        self._write(_Reservation(spawn_key, 0))

    def try_writing(self) -> None:
        self.release("")

    def _last(self, agent_id: str) -> Tally | None:
        return self.main if agent_id == MAIN_AGENT else self.tallies.get(agent_id)

    def _remember(self, tally: Tally) -> None:
        if tally.agent_id == MAIN_AGENT:
            self.main = tally
            return
        last = self.tallies.get(tally.agent_id)
        self.total += tally.cost - (last.cost if last else 0)
        self.tallies[tally.agent_id] = tally
        self._reservations.pop(tally.spawn_key, None)

    def _write(self, row: Struct, added_today: Picodollars = 0) -> None:
        """The day comes first: after a kill between the two, the same cost is booked again and counts once."""
        try:
            if added_today and isinstance(row, Tally):
                day = self.main_day if row.agent_id == MAIN_AGENT else self.day
                day.add(added_today, f"{self._name} {row.agent_id}", _cost_today(row))
            _append(self._path, row)
        except OSError as fault:
            self.fault = fault
        else:
            self.fault = None


def _cost_today(tally: Tally | None) -> Picodollars:
    return max(tally.cost - tally.earlier_cost, 0) if tally and tally.day == today() else 0


def _append(path: str, row: Struct) -> None:
    if not os.path.isdir(spending_folder()):
        os.makedirs(spending_folder(), 0o700, exist_ok=True)
    append_row(path, {"v": FORMAT_VERSION, **msgspec.structs.asdict(row)})


def _whole_lines(path: str, start: int) -> Iterator[bytes]:
    try:
        with reading(path) as file:
            file.seek(start)
            yield from (line for line in file if line.endswith(b"\n"))
    except OSError:
        return


def _decode(line: bytes, shape: type[_Row]) -> _Row | None:
    """None for a row of another shape or version, and for a damaged one, which counts for nothing."""
    try:
        return msgspec.json.decode(line, type=shape) if line.startswith(b'{"v":%d,' % FORMAT_VERSION) else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
