"""Store a session's running totals, and the user's answers about its limits, in the journal."""

import os
import time
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audit.guard_logs import MAIN_AGENT
from audit.journal import JournalRow, open_journal
from audit.pricing.price_list import Picodollars
from common.jsonl import today
from common.state_files import file_name
from hooks.server.limits.day import DaySpending, spending_folder
from hooks.server.pauses import Pause
from hooks.upgrade import old_spending
from resolver.limits import DAY_KEYS, can_be_lifted, identity
from resolver.policy_data import Limit

LimitAnswer = Literal["lifted", "kept"]

_RESERVATION_SECONDS = 120  # after this, a spawn that never reported its start counts as failed
_FIELDS_OF_ONE_CLIENT = ("client_total", "client_started_at", "reporter", "number", "pause")


class AgentSpend(Struct, frozen=True, omit_defaults=True):
    """The spending of one agent across its resumes and retries, or of the main conversation."""

    agent_id: str
    agent: str
    model: str = ""
    effort: str = ""
    spawn_key: str = ""
    context: int = 0  # tokens in the prompt of its last request
    cost: Picodollars = 0  # the cost that limits use: the higher of our count and the client's
    day: str = ""  # the day on which the cost last changed
    earlier_cost: Picodollars = 0  # the cost before that day

    # Our count, from the mod's reports and the transcripts.
    requests: int = 0
    counted: Picodollars = 0
    side_cost: Picodollars = 0  # the cost of requests that are in no transcript
    reported: int = 0  # how many of the requests the mod has reported. A transcript can be ahead of that
    reporter: str = ""  # with `number`, the ID of the last one
    number: int = 0
    reconciled_bytes: int = -1  # the transcript's size when it was last reconciled
    opened_at: int = 0  # when the guard first saw the session, in milliseconds since the epoch

    # The client's count. The main conversation's is that of the whole session, with its agents.
    billed: Picodollars = 0
    client_total: Picodollars | None = None  # its last running total, which may have been restarted or inherited
    client_started_at: int = 0  # tells one running total from another
    is_repriced: bool = False  # it has used another vendor's model whose price we know better than the client
    overbilled: Picodollars = 0  # by how much the client's rates for that model exceed ours

    was_warned: bool = False
    requests_at_limit: int = -1  # how many it had made when it was told to stop, or -1
    was_stopped: bool = False

    pause: Pause = Pause()

    @property
    def is_metered(self) -> bool:
        """Return whether the client's count applies."""
        return self.client_total is not None and not self.is_repriced

    @property
    def share_of_bill(self) -> Picodollars:
        """Return what the client's total for the session includes for this agent."""
        return self.billed if self.is_repriced and self.client_total is not None else self.cost + self.overbilled


class SessionSpending:
    """A session's spending, as stored in its journal.

    It is read again only when another process has changed it. Changed totals stay in memory until `save`.
    """

    def __init__(self, session_id: str) -> None:
        self.journal = open_journal(session_id)
        self.tallies: dict[str, AgentSpend] = {}  # of the agents
        self.total: Picodollars = 0  # of the agents
        self.billed_to_agents: Picodollars = 0  # their share of the client's total
        self.main = AgentSpend(MAIN_AGENT, "")
        self.day = DaySpending()
        self.main_day = DaySpending("main")
        self.error: OSError | None = None  # from the last `save`. While there is one, no limit is enforced
        self._name = file_name(session_id)
        self._unsaved: dict[str, AgentSpend] = {}
        self._answers: dict[str, JournalRow] = {}  # by a limit's identity
        self._reservations: dict[str, float] = {}
        self._load_from_release_0_3(session_id)
        self._load()
        self._saved_main = self.main

    def read_other_writers(self) -> None:
        """Take in what the same session has spent in another terminal, whose client has a running total of its own."""
        saved, own = _as_tally(self.journal.last("tally", MAIN_AGENT)), self.main
        if saved and saved != self._saved_main and not self._unsaved:
            self._load()
            self._saved_main = self.main
            self.main = replace(self.main, **{name: getattr(own, name) for name in _FIELDS_OF_ONE_CLIENT})

    def agents(self) -> int:
        """Return how many have started, or are about to."""
        now = time.time()
        return len(self.tallies) + sum(until > now for until in self._reservations.values())

    def update(self, tally: AgentSpend, found_earlier: Picodollars = 0) -> None:
        """Work out a changed tally's cost. `found_earlier` is the part of the change that was spent before today."""
        if tally.agent_id == MAIN_AGENT:
            self._set(tally, tally.billed - self.billed_to_agents, found_earlier)
        else:
            self._set(tally, tally.billed, found_earlier)
            self.update(self.main)

    def add_billed(self, cost: Picodollars) -> None:
        """Correct the client's total for a cost that is the session's but not in it, or the other way round."""
        self.update(replace(self.main, billed=self.main.billed + cost))

    def answer(self, limit: Limit) -> LimitAnswer | None:
        """Return what the user said about a limit. An answer about a day's limit ends with that day."""
        row = self._answers.get(identity(limit), {})
        return None if limit["key"] in DAY_KEYS and row.get("day") != today() else row.get("answer")

    def is_lifted(self, limit: Limit) -> bool:
        return can_be_lifted(limit) and self.answer(limit) == "lifted"

    def record_answer(self, limit: str, answer: LimitAnswer) -> None:
        self._answers[limit] = row = {"answer": answer, "day": today()}
        self.journal.append("answer", limit, row)

    def reserve(self, spawn_key: str) -> None:
        """Reserve a place among `session_agents` for a spawn that was let through and has no agent yet."""
        self._reservations[spawn_key] = until = time.time() + _RESERVATION_SECONDS
        self.journal.append("reservation", spawn_key, {"until": until})

    def release(self, spawn_key: str) -> None:
        self._reservations.pop(spawn_key, None)
        self.journal.append("reservation", spawn_key, {"until": 0})

    def save(self) -> None:
        """Write what has changed. Whatever a full disk refuses is written by a later call."""
        while self.journal.flush() and self._unsaved:
            tally = self._unsaved.pop(next(iter(self._unsaved)))
            self.journal.append("tally", tally.agent_id, msgspec.to_builtins(tally))
            if tally.agent_id == MAIN_AGENT:
                self._saved_main = tally
        self.error = self.journal.error
        try:
            if not os.path.isdir(spending_folder()):
                os.makedirs(spending_folder(), 0o700, exist_ok=True)
            self.day.save()
            self.main_day.save()
        except OSError as error:
            self.error = error

    def _set(self, tally: AgentSpend, billed: Picodollars, found_earlier: Picodollars) -> None:
        last = self._last(tally.agent_id)
        cost = max(tally.counted + tally.side_cost, billed if tally.is_metered else 0)
        if last and (cost == last.cost and not found_earlier):
            tally = replace(tally, cost=cost, day=last.day, earlier_cost=last.earlier_cost)
        else:
            earlier_cost = found_earlier + (self._earlier_cost(last) if last else 0)
            tally = replace(tally, cost=cost, day=today(), earlier_cost=earlier_cost)
        if tally != last:
            self._remember(tally)
            self._unsaved[tally.agent_id] = tally

    def _earlier_cost(self, tally: AgentSpend) -> Picodollars:
        if tally.day == today():
            return tally.earlier_cost
        day, payer = self._day_of(tally)  # it has its share already if the clock went back over midnight
        return max(tally.cost - day.spent_by(payer), 0)

    def _last(self, agent_id: str) -> AgentSpend | None:
        return self.main if agent_id == MAIN_AGENT else self.tallies.get(agent_id)

    def _day_of(self, tally: AgentSpend) -> tuple[DaySpending, str]:
        return self.main_day if tally.agent_id == MAIN_AGENT else self.day, f"{self._name} {tally.agent_id}"

    def _remember(self, tally: AgentSpend) -> None:
        if tally.agent_id == MAIN_AGENT:
            self.main = tally
        else:
            last = self.tallies.get(tally.agent_id)
            self.total += tally.cost - (last.cost if last else 0)
            self.billed_to_agents += tally.share_of_bill - (last.share_of_bill if last else 0)
            self.tallies[tally.agent_id] = tally
            self._reservations.pop(tally.spawn_key, None)
        if tally.day == today():
            day, payer = self._day_of(tally)
            day.set(payer, max(tally.cost - tally.earlier_cost, 0))

    def _load(self) -> None:
        journal = self.journal
        self._answers |= {limit: journal.last("answer", limit) for limit in journal.keys("answer")}
        for key in journal.keys("reservation"):
            if isinstance(until := journal.last("reservation", key).get("until"), int | float):
                self._reservations[key] = until
        for agent_id in journal.keys("tally"):
            if tally := _as_tally(journal.last("tally", agent_id)):
                self._remember(tally)
                self._unsaved.pop(agent_id, None)

    def _load_from_release_0_3(self, session_id: str) -> None:
        """Take over its file's last rows. Tallies go into the journal, whose own rows replace them."""
        rows = old_spending(session_id)
        self._answers |= {str(row["limit"]): row for row in rows if "limit" in row}
        for tally in {tally.agent_id: tally for tally in filter(None, map(_as_tally, rows))}.values():
            self._unsaved[tally.agent_id] = replace(tally, counted=tally.cost, reported=tally.requests)
            self._remember(self._unsaved[tally.agent_id])
        if self._unsaved:
            self.main = self._unsaved[MAIN_AGENT] = replace(self.main, billed=self.main.cost + self.total)


def _as_tally(row: JournalRow) -> AgentSpend | None:
    try:
        return msgspec.convert(row, AgentSpend)
    except msgspec.ValidationError:  # a damaged row is ignored
        return None
