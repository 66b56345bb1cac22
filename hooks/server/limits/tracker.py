"""What one session's agents and its main conversation have used."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from audit.pricing.price_list import PriceList, usd
from claude_code.billing import Request
from claude_code.names import MAX_NAME_LENGTH
from claude_code.transcript_paths import find_agent_transcripts, find_main_transcripts
from common.files import size_of
from hooks.server.limits.meter import Meter, Reading, after, step_request, with_step, with_transcripts
from hooks.server.limits.plan import fullest_percent
from hooks.server.limits.pricing import prices_for, reading_of, tell_of_missing_price
from hooks.server.limits.spending import SessionSpending, Tally
from hooks.server.messages import Answered, MainAnswered, PlanWindow, Usage
from hooks.session import Session
from hooks.spawns.record import SpawnRecord
from resolver.limits import MONEY_KEYS, TOTAL_KEYS, Used, can_be_lifted, identity, nearest
from resolver.policy_data import Limit, LimitKey


class SpendTracker:
    def __init__(self, session_id: str) -> None:
        self.spending = SessionSpending(session_id)
        self.plan: list[PlanWindow] = []
        self._session_id = session_id
        self._is_tried = False
        self._prices: PriceList | None = None
        self._meters: dict[str, Meter] = defaultdict(Meter)  # by spawn key
        self._main_meter = Meter()

    def limits(self, session: Session) -> list[Limit]:
        """Those that the user has not lifted. None holds while spending cannot be recorded."""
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
        """The day's files are read only for a limit that needs them."""
        spending = self.spending
        tally = spending.tallies.get(agent_id)
        has_total_day = _has_limit(session, ["total_day_usd"])
        return Used(
            run_usd=usd(tally.cost) if tally else 0,
            session_usd=usd(spending.total),
            day_usd=usd(spending.day.total()) if _has_limit(session, ["day_usd"]) else None,
            total_session_usd=usd(spending.total + spending.main.cost),
            total_day_usd=usd(spending.day.total() + spending.main_day.total()) if has_total_day else None,
            session_agents=spending.agents(),
            plan_percent=fullest_percent(self.plan),
        )

    def nearest_limit(self, session: Session, running: Collection[str]) -> tuple[float, Limit] | None:
        """The one of which the largest share is used, after that share."""
        limits, tallies = self.limits(session), self.spending.tallies
        at_work = [tallies[agent_id] for agent_id in running if agent_id in tallies]
        shares = [nearest(limits, "", self.used(session)._replace(run_usd=None))]
        shares += [nearest(limits, tally.agent, Used(run_usd=usd(tally.cost))) for tally in at_work]
        return max(filter(None, shares), key=lambda share: share[0], default=None)

    def tally(self, record: SpawnRecord) -> Tally:
        return self.spending.tallies[record.facts["agent_id"]]

    def open_tally(self, record: SpawnRecord, agent: str) -> None:
        if record.facts["agent_id"] not in self.spending.tallies:
            self.spending.keep(Tally(record.facts["agent_id"], agent[:MAX_NAME_LENGTH], spawn_key=record.key))

    def note_model(self, record: SpawnRecord, model: str, effort: str) -> None:
        self.spending.keep(replace(self.tally(record), model=model, effort=effort))

    def has_made_requests(self, record: SpawnRecord) -> bool:
        return bool(self._saved_requests(record))

    def count_request(self, session: Session, record: SpawnRecord, answered: Answered) -> None:
        if answered.usage:
            saved = self._saved_requests(record) if _has_limit(session, MONEY_KEYS) else None
            self._count(session, self.tally(record), answered.usage, answered.began_at, saved)

    def count_main_request(self, session: Session, answered: MainAnswered, entered_at: int) -> None:
        tally = replace(self._main_tally(entered_at), effort=answered.effort)
        saved = self._main_requests() if _has_limit(session, TOTAL_KEYS) else None
        self._count(session, tally, answered.usage, answered.began_at, saved)

    def is_reconciled(self, record: SpawnRecord, transcript: str) -> bool:
        tally = self.spending.tallies.get(record.facts["agent_id"])
        return "refused_at" in record.facts or bool(tally and tally.settled_bytes == size_of(transcript))

    def reconcile(self, session: Session, record: SpawnRecord, agent: str, transcript: str) -> None:
        """Brings an agent's cost to the figure that `audit report` will give."""
        size = size_of(transcript)
        requests = self._saved_requests(record)
        self._meters.pop(record.key)
        if requests:
            self.open_tally(record, agent)
            self._reconcile(session, self.tally(record), requests, size)

    def reconcile_main(self, session: Session, entered_at: int) -> None:
        size = sum(map(size_of, find_main_transcripts(self._session_id)))
        if size != self.spending.main.settled_bytes and (requests := self._main_requests()):
            self._reconcile(session, self._main_tally(entered_at), requests, size)

    def _count(
        self, session: Session, tally: Tally, usage: Usage, began_at: int, saved: Sequence[Request] | None
    ) -> None:
        """`saved` are the transcripts' requests, which are read only where a limit makes that worth its time."""
        prices, request = self._price_list(session), step_request(usage)
        cost = prices.cost(request)
        step = Reading(1, cost or 0, began_at)
        tally = with_step(after(tally, request), step)
        if saved is not None:
            tally = with_transcripts(tally, reading_of(saved, prices, tally.opened_at), step)
            if cost is None:
                tell_of_missing_price(session, usage.model)
        self.spending.keep(tally)

    def _reconcile(self, session: Session, tally: Tally, requests: Sequence[Request], size: int) -> None:
        tally = with_transcripts(tally, reading_of(requests, self._price_list(session), tally.opened_at))
        self.spending.keep(replace(after(tally, requests[-1]), settled_bytes=size))

    def _saved_requests(self, record: SpawnRecord) -> Sequence[Request]:
        attempts = record.facts.get("attempts", [])
        paths = [path for session_id, agent_id in attempts for path in find_agent_transcripts(session_id, agent_id)]
        return self._meters[record.key].requests(paths)

    def _main_requests(self) -> Sequence[Request]:
        return self._main_meter.requests(find_main_transcripts(self._session_id))

    def _main_tally(self, entered_at: int) -> Tally:
        main = self.spending.main
        return main if main.requests else replace(main, opened_at=entered_at)

    def _price_list(self, session: Session) -> PriceList:
        self._prices = self._prices or prices_for(session)
        return self._prices


def _has_limit(session: Session, keys: Collection[LimitKey]) -> bool:
    return any(limit["key"] in keys for limit in session.policy["limits"])
