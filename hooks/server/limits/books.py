"""One session's agents and what they have used."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from audit.pricing.own_prices import own_prices
from audit.pricing.price_list import Picodollars, PriceList, usd
from claude_code.billing import Request
from claude_code.names import MAX_NAME_LENGTH, plain_name
from claude_code.settings import ClientSettings, settings_path
from claude_code.transcript_paths import find_agent_transcripts
from common.errors import UserError
from hooks.server.limits import words
from hooks.server.limits.meter import Meter, Reading, milliseconds, step_request, with_step, with_transcripts
from hooks.server.limits.plan import fullest_percent
from hooks.server.limits.spending import SessionSpending, Tally
from hooks.server.messages import PlanWindow, Usage
from hooks.session import Session
from hooks.spawns.record import SpawnRecord
from resolver.limits import MONEY_KEYS, Used, can_be_lifted, identity, nearest
from resolver.policy_data import Limit


class Books:
    def __init__(self, session_id: str) -> None:
        self.spending = SessionSpending(session_id)
        self._is_tried = False
        self._plan: list[PlanWindow] = []
        self._prices: PriceList | None = None
        self._meters: dict[str, Meter] = defaultdict(Meter)  # by spawn key

    def limits(self, session: Session) -> list[Limit]:
        """Those that the person has not lifted. None holds while spending cannot be recorded."""
        limits = session.policy["limits"]
        if limits and (self.spending.fault or not self._is_tried):
            self._is_tried = True
            self.spending.try_writing()
        if limits and self.spending.fault:
            if session.tell_once("unwritable spending", "Spending cannot be recorded, so the limits do not hold."):
                session.record_exception(self.spending.fault)
            return []
        answers = self.spending.answers
        return [limit for limit in limits if not (can_be_lifted(limit) and answers.get(identity(limit)) == "lifted")]

    def used(self, session: Session, agent_id: str = "") -> Used:
        tally = self.spending.tallies.get(agent_id)
        has_day_limit = any(limit["key"] == "day_usd" for limit in session.policy["limits"])
        return Used(
            run_usd=usd(tally.cost) if tally else 0,
            session_usd=usd(self.spending.total),
            day_usd=usd(self.spending.day.total()) if has_day_limit else None,
            session_agents=self.spending.agents(),
            plan_percent=fullest_percent(self._plan),
        )

    def tally(self, record: SpawnRecord) -> Tally:
        return self.spending.tallies[record.facts["agent_id"]]

    def open_tally(self, record: SpawnRecord, agent: str) -> None:
        if record.facts["agent_id"] not in self.spending.tallies:
            self.spending.keep(Tally(record.facts["agent_id"], agent[:MAX_NAME_LENGTH], spawn_key=record.key))

    def note_model(self, record: SpawnRecord, model: str, effort: str) -> None:
        self.spending.keep(replace(self.tally(record), model=model, effort=effort))

    def note_plan(self, plan: list[PlanWindow]) -> None:
        self._plan = plan
        if plan:
            self.spending.keep_plan_seen()

    def has_made_requests(self, record: SpawnRecord) -> bool:
        return bool(self._saved_requests(record))

    def count_request(self, session: Session, record: SpawnRecord, usage: Usage, began_at: int) -> None:
        cost = self._price_list(session).cost(step_request(usage))
        step = Reading(1, cost or 0, began_at)
        tally = with_step(replace(self.tally(record), model=usage.model), step)
        if any(limit["key"] in MONEY_KEYS for limit in session.policy["limits"]):
            tally = with_transcripts(tally, self._reading(session, self._saved_requests(record)), step)
            if cost is None:
                _tell_of_missing_price(session, plain_name(usage.model))
        self.spending.keep(tally)

    def is_settled(self, record: SpawnRecord, transcript: str) -> bool:
        tally = self.spending.tallies.get(record.facts["agent_id"])
        return "refused_at" in record.facts or bool(tally and tally.settled_bytes == _size(transcript))

    def settle(self, session: Session, record: SpawnRecord, agent: str, transcript: str) -> None:
        """Brings an agent's cost to the figure that `audit report` will give."""
        size = _size(transcript)
        requests = self._saved_requests(record)
        self._meters.pop(record.key)
        if not requests:
            return
        self.open_tally(record, agent)
        tally = with_transcripts(self.tally(record), self._reading(session, requests))
        midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1)) * 1000
        todays = self._cost(session, [request for request in requests if milliseconds(request) >= midnight])
        self.spending.keep(replace(tally, model=requests[-1].model, settled_bytes=size), most_today=todays)

    def status(self, session: Session, running: Collection[str]) -> str:
        """The status line, or "" before there is an agent."""
        tallies = self.spending.tallies
        if not tallies:
            return ""
        limits, used = self.limits(session), self.used(session)
        at_work = [tallies[agent_id] for agent_id in running if agent_id in tallies]
        shares = [nearest(limits, "", used._replace(run_usd=None))]
        shares += [nearest(limits, tally.agent, Used(run_usd=usd(tally.cost))) for tally in at_work]
        fullest = max(filter(None, shares), key=lambda share: share[0], default=None)
        return words.status(len(tallies), len(at_work), usd(self.spending.total), fullest)

    def _saved_requests(self, record: SpawnRecord) -> Sequence[Request]:
        attempts = record.facts.get("attempts", [])
        paths = [path for session_id, agent_id in attempts for path in find_agent_transcripts(session_id, agent_id)]
        return self._meters[record.key].requests(paths)

    def _reading(self, session: Session, requests: Sequence[Request]) -> Reading:
        last = max(requests, key=lambda request: request.time, default=None)
        return Reading(len(requests), self._cost(session, requests), milliseconds(last) if last else 0)

    def _cost(self, session: Session, requests: Sequence[Request]) -> Picodollars:
        return self._price_list(session).cost(*requests) or 0

    def _price_list(self, session: Session) -> PriceList:
        self._prices = self._prices or _prices(session)
        return self._prices


def _prices(session: Session) -> PriceList:
    """The report's, with the user's own. But those may not get round a managed limit, or come from a project."""
    is_managed = not all(map(can_be_lifted, session.policy["limits"]))
    projects_files = [settings_path(scope, session.project) for scope in ("project", "local")]
    is_the_projects = ClientSettings(session.project).origins.get("DELEGATE_VAULT") in projects_files
    try:
        return own_prices(with_users=not (is_managed or is_the_projects))
    except (UserError, OSError):  # `audit report` names the fault
        return own_prices(with_users=False)


def _tell_of_missing_price(session: Session, model: str) -> None:
    if session.tell_once(f"no price {model}", f"{model} has no price, so the limits in dollars do not count it."):
        session.record_fault("no price", model)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
