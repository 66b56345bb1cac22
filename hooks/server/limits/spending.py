"""The files that hold what agents have spent: one for each session, and one for each local day that all share."""

from __future__ import annotations

import json
import os
import time

from audit.pricing.price_list import usd
from claude_code.project import claude_folder
from common.files import reading
from common.jsonl import append_row
from common.named_tuple import NamedTuple
from common.session_notes import file_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any, Literal

    from audit.pricing.price_list import Picodollars

    Answer = Literal["lifted", "kept"]

FORMAT_VERSION = 1
_KEPT_SECONDS = 30 * 24 * 3600  # as long as Claude Code keeps a session to resume
_PLAN_SEEN = "plan-seen"


class Account(NamedTuple):
    """One agent, across its resumes."""

    agent_id: str
    agent: str
    model: str = ""
    effort: str = ""
    requests: int = 0
    cost: Picodollars = 0
    was_warned: bool = False
    requests_at_limit: int = -1  # how many it had made when it was told to stop, or -1
    was_stopped: bool = False


def spending_folder() -> str:
    """Not in the cache, which anyone may clear."""
    return os.path.join(claude_folder(), "agent-model-guard", "spending")


def spent_today() -> float:
    """In USD, by the agents of all of this user's sessions."""
    return usd(DaySpending().total())


def has_seen_a_plan() -> bool:
    """Whether a recent session has had a subscription's usage figures."""
    return os.path.exists(os.path.join(spending_folder(), _PLAN_SEEN))


class DaySpending:
    """Each reading takes only the rows that were added since the last."""

    def __init__(self) -> None:
        self._path = ""
        self._read_to = 0
        self._total: Picodollars = 0

    def add(self, cost: Picodollars) -> None:
        _append(_todays_path(), {"cost": cost})

    def total(self) -> Picodollars:
        path = _todays_path()
        size = os.path.getsize(path) if os.path.isfile(path) else 0
        if path != self._path or size < self._read_to:
            self._path = path
            self._read_to = self._total = 0
        if size == self._read_to:
            return self._total
        for row, end in _rows(path, self._read_to):
            self._read_to = end
            if type(row.get("cost")) is int:
                self._total += row["cost"]
        return self._total


class SessionSpending:
    """A session's agents, and the person's answers. It is read once, since one process writes it."""

    def __init__(self, session_id: str) -> None:
        self._path = os.path.join(spending_folder(), f"session-{file_name(session_id)}.jsonl")
        self.accounts: dict[str, Account] = {}
        self.answers: dict[str, Answer] = {}  # by a limit's identity
        self.total: Picodollars = 0
        self.day = DaySpending()
        self.fault: OSError | None = None  # from the last write. While there is one, no limit holds
        for row, _ in _rows(self._path, 0):
            if account := _account_in(row):
                self._remember(account)
            elif row.get("answer") in ("lifted", "kept"):
                self.answers[str(row.get("limit"))] = row["answer"]

    def keep(self, account: Account) -> None:
        if account == self.accounts.get(account.agent_id):
            return
        added = self._remember(account)
        self._write(account._asdict(), added)

    def keep_answer(self, limit: str, answer: Answer) -> None:
        self.answers[limit] = answer
        self._write({"limit": limit, "answer": answer})

    def open(self) -> None:
        """Finds out whether spending can be recorded, and clears old files away."""
        self._write({"opened": int(time.time())})
        for entry in () if self.fault else os.scandir(spending_folder()):
            try:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry.path)
            except OSError:  # another session has just removed it
                continue

    def keep_plan_seen(self) -> None:
        if not self.fault and not has_seen_a_plan():
            _append(os.path.join(spending_folder(), _PLAN_SEEN), {})

    def _remember(self, account: Account) -> Picodollars:
        """Returns how much its cost has grown."""
        earlier = self.accounts.get(account.agent_id)
        added = account.cost - (earlier.cost if earlier else 0)
        self.accounts[account.agent_id] = account
        self.total += added
        return added

    def _write(self, row: Mapping[str, object], cost: Picodollars = 0) -> None:
        try:
            _append(self._path, row)
            if cost:
                self.day.add(cost)
        except OSError as fault:
            self.fault = fault
        else:
            self.fault = None


def _todays_path() -> str:
    return os.path.join(spending_folder(), time.strftime("day-%Y-%m-%d.jsonl"))


def _append(path: str, row: Mapping[str, object]) -> None:
    if not os.path.isdir(spending_folder()):
        os.makedirs(spending_folder(), 0o700, exist_ok=True)
    append_row(path, {"v": FORMAT_VERSION, **row})


def _rows(path: str, start: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Each whole line from an offset on, with the offset after it. A damaged one is {}, and counts for nothing."""
    try:
        with reading(path) as file:
            file.seek(start)
            for line in file:
                if line.endswith(b"\n"):
                    start += len(line)
                    yield _parse(line), start
    except OSError:
        return


def _parse(line: bytes) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) and row.get("v") == FORMAT_VERSION else {}


def _account_in(row: dict[str, Any]) -> Account | None:
    blank = Account("", "")
    is_sound = all(type(row.get(name)) is type(value) for name, value in blank._asdict().items())
    return Account(*(row[name] for name in Account._fields)) if is_sound else None
