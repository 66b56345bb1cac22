"""Track what one session's agents and its main conversation have used, and which limits apply to them."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from audit.guard_logs import MAIN_AGENT
from audit.pricing.price_list import Picodollars, PriceList, usd
from claude_code.billing import Request, Tokens
from claude_code.names import MAX_NAME_LENGTH
from claude_code.transcript_paths import find_agent_transcripts, find_main_transcripts
from common.files import size_of
from common.i18n import Translatable
from common.jsonl import timestamp
from hooks.server.limits import meter, pricing
from hooks.server.limits.meter import Meter
from hooks.server.limits.plan import fullest_percent
from hooks.server.limits.spending import AgentSpend, SessionSpending
from hooks.server.messages import Answered, MainAnswered, PlanWindow, Report, SessionInfo, SideRequest, Usage
from hooks.session import Session
from hooks.spawns.record import SpawnRecord
from resolver.limits import MONEY_KEYS, WARNING_SHARE, Used, nearest, totals
from resolver.policy_data import Limit


class SpendTracker:
    def __init__(self, session_id: str) -> None:
        self.spending = SessionSpending(session_id)
        self.plan: list[PlanWindow] = []
        self._session_id = session_id
        self._has_tried_saving = False
        self._client_guesses = False  # whether the client has billed a model that it has no price for
        self._prices: PriceList | None = None
        self._meters: dict[str, Meter] = {}  # by spawn key
        self._main_meter = Meter(partial(find_main_transcripts, session_id))

    def limits(self, session: Session) -> list[Limit]:
        """Return those that the user has not lifted. None is enforced while spending cannot be recorded."""
        limits = session.policy["limits"]
        if limits and (self.spending.error or not self._has_tried_saving):
            self._has_tried_saving = True
            self.spending.save()
        if limits and self.spending.error:
            if session.tell_once(
                "unwritable spending",
                Translatable(
                    "Spending cannot be recorded, so the limits are not enforced. Run `model-guard doctor` for details."
                ),
            ):
                session.record_exception(self.spending.error)
            return []
        return [limit for limit in limits if not self.spending.is_lifted(limit)]

    def used(self, agent_id: str = "") -> Used:
        spending = self.spending
        tally, agents_today = spending.tallies.get(agent_id), spending.day.total()
        return Used(
            run_usd=usd(tally.cost) if tally else 0,
            session_usd=usd(spending.total),
            day_usd=usd(agents_today),
            total_session_usd=usd(spending.total + spending.main.cost),
            total_day_usd=usd(agents_today + spending.main_day.total()),
            session_agents=spending.agents(),
            plan_percent=fullest_percent(self.plan),
        )

    def nearest_limit(self, session: Session, running: Collection[str]) -> tuple[float, Limit] | None:
        """Return the largest share that is used of any limit, and that limit."""
        limits, tallies = self.limits(session), self.spending.tallies
        at_work = [tallies[agent_id] for agent_id in running if agent_id in tallies]
        shares = [nearest(limits, "", self.used()._replace(run_usd=None))]
        shares += [nearest(limits, tally.agent, Used(run_usd=usd(tally.cost))) for tally in at_work]
        return max(filter(None, shares), key=lambda share: share[0], default=None)

    def tally(self, record: SpawnRecord) -> AgentSpend:
        return self.spending.tallies[record.facts["agent_id"]]

    def open_tally(self, record: SpawnRecord, agent: str) -> None:
        if record.facts["agent_id"] not in self.spending.tallies:
            self.spending.update(AgentSpend(record.facts["agent_id"], agent[:MAX_NAME_LENGTH], spawn_key=record.key))

    def has_made_requests(self, record: SpawnRecord) -> bool:
        return bool(self._meter(record).requests())

    def note_client_total(self, info: SessionInfo) -> None:
        self.spending.read_other_writers()
        main = self.spending.main
        main = replace(main, opened_at=main.opened_at or info.entered_at)
        if info.bill:
            self._client_guesses = info.bill.has_unknown_price
            main = meter.with_session_total(main, info.bill)
        self.spending.update(main)

    def note_step(self, record: SpawnRecord, model: str, effort: str) -> None:
        """Record that an agent is about to make a request.

        Before a request, each earlier one has been reported or never will be.
        """
        tally = self.tally(record)
        self.spending.update(replace(tally, model=model, effort=effort, reported=tally.requests))

    def note_main_step(self, session: Session) -> None:
        if totals(session.policy["limits"]) and self.spending.main.reconciled_bytes < 0:
            self.reconcile_main(session)
        self.spending.update(replace(self.spending.main, reported=self.spending.main.requests))

    def count_request(self, session: Session, record: SpawnRecord, answered: Answered) -> None:
        tally = self.tally(record)
        if not answered.usage or meter.is_repeated(tally, answered):
            return
        if answered.total_usd is not None:
            tally = meter.with_agent_total(tally, answered.total_usd)
        cost = self._count(session, tally, answered, answered.usage)
        tally = self.tally(record)
        needs_transcripts = not tally.is_metered and self._could_be_near_a_limit(session, tally)
        if needs_transcripts and (saved := self._meter(record).requests_if_due(tally.requests)):
            self._catch_up(session, tally, saved, cost)

    def count_main_request(self, session: Session, answered: MainAnswered) -> None:
        if meter.is_repeated(self.spending.main, answered):
            return
        effort = answered.sent.effort if answered.sent else ""
        cost = self._count(session, replace(self.spending.main, effort=effort), answered, answered.usage)
        main = self.spending.main
        needs_transcripts = not main.is_metered and totals(session.policy["limits"])
        if needs_transcripts and (saved := self._main_meter.requests_if_due(main.requests)):
            self._catch_up(session, main, saved, cost)

    def count_side_request(self, session: Session, agent_id: str, side: SideRequest) -> Picodollars:
        """Put a request that no transcript has into the journal, once, and into its conversation. Return its cost."""
        tally, request = self.spending.tallies.get(agent_id, self.spending.main), meter.as_request(side.usage)
        if not self.spending.journal.last("request", side.id):
            served = {"model": request.model, "effort": side.effort, "tokens": request.tokens}
            origin = {"session_id": self._session_id, "agent_id": side.agent_id, "source": side.source}
            self.spending.journal.append("request", side.id, origin | served)
            self.spending.update(replace(tally, side_cost=tally.side_cost + self._cost(session, tally, [request])))
        return self._estimate(session, request)

    def cache_rates(self, session: Session, tally: AgentSpend) -> tuple[Picodollars, Picodollars]:
        """Return what it costs to read a token of a conversation from the cache, and to write one."""
        pause = tally.pause
        size = max(pause.cached, 1)  # a long prompt can have its own rates
        written = Tokens(cache_write_1h=size) if pause.lifetime == "1h" else Tokens(cache_write_5m=size)
        read, write = (
            self._estimate(session, Request("", timestamp(), pause.served_model, "", tokens)) // size
            for tokens in (Tokens(cache_read=size), written)
        )
        return read, write

    def is_reconciled(self, record: SpawnRecord, transcript: str) -> bool:
        tally = self.spending.tallies.get(record.facts["agent_id"])
        return "refused_at" in record.facts or bool(tally and tally.reconciled_bytes == size_of(transcript))

    def reconcile(self, session: Session, record: SpawnRecord, agent: str, transcript: str) -> None:
        """Bring our count of an agent up to its transcripts."""
        size = size_of(transcript)
        requests = self._meter(record).requests()
        del self._meters[record.key]
        if requests:
            self.open_tally(record, agent)
            tally = replace(meter.after(self.tally(record), requests[-1]), reconciled_bytes=size)
            self._catch_up(session, tally, requests)

    def reconcile_main(self, session: Session) -> None:
        """Do the same for the main conversation. Under the client's total, once is enough, for what came before us."""
        main = self.spending.main
        if main.is_metered and main.reconciled_bytes >= 0:
            return
        size = sum(map(size_of, find_main_transcripts(self._session_id)))
        if size != main.reconciled_bytes:
            requests = self._main_meter.requests()
            main = meter.after(main, requests[-1]) if requests else main
            self._catch_up(session, replace(main, reconciled_bytes=size), requests)

    def _count(self, session: Session, tally: AgentSpend, report: Report, usage: Usage) -> Picodollars:
        prices, request = self._price_list(session), meter.as_request(usage)
        if pricing.is_another_vendors(usage.model, prices):
            if prices.cost(request) is not None:
                overbilled = tally.overbilled + pricing.overbilling(request, prices)
                tally = replace(tally, is_repriced=True, overbilled=overbilled)
            elif any(limit["key"] in MONEY_KEYS for limit in session.policy["limits"]):
                pricing.tell_of_missing_price(session, usage.model)
        cost = self._cost(session, tally, [request])
        self.spending.update(meter.with_report(tally, report, request, cost))
        return cost

    def _catch_up(self, session: Session, tally: AgentSpend, saved: Sequence[Request], last: Picodollars = 0) -> None:
        """Count the transcript's requests that were missed.

        Only requests that nobody reported are placed by their time, so a clock that jumps moves no others.
        """
        found = max(len(saved) - tally.requests, 0)

        def found_before(moment: float) -> Picodollars:
            return self._cost(session, tally, meter.made_before(moment, saved)[:found]) if found else 0

        opened_at = self.spending.main.opened_at
        day_began = max(meter.last_midnight(), opened_at if tally.agent_id == MAIN_AGENT else 0)
        caught_up = meter.with_transcripts(tally, len(saved), self._cost(session, tally, saved), last)
        self.spending.update(caught_up, found_earlier=found_before(day_began))
        self.spending.add_billed(found_before(opened_at))

    def _could_be_near_a_limit(self, session: Session, tally: AgentSpend) -> bool:
        """Return whether an agent would be, if all that the client has billed beyond our count were that agent's."""
        limits = [limit for limit in session.policy["limits"] if limit["key"] in MONEY_KEYS]
        main = self.spending.main
        if not limits or not main.is_metered:
            return bool(limits)
        used, unexplained = self.used(tally.agent_id), usd(main.cost - main.counted - main.side_cost)
        return any((used.of(limit["key"]) or 0) + unexplained >= WARNING_SHARE * limit["value"] for limit in limits)

    def _cost(self, session: Session, tally: AgentSpend, requests: Sequence[Request]) -> Picodollars:
        prices = self._price_list(session)
        return pricing.cost_of(requests, prices, is_metered=tally.is_metered, client_guesses=self._client_guesses)

    def _estimate(self, session: Session, request: Request) -> Picodollars:
        prices = self._price_list(session)
        return pricing.cost_of([request], prices, is_metered=False, client_guesses=self._client_guesses)

    def _meter(self, record: SpawnRecord) -> Meter:
        if record.key not in self._meters:
            self._meters[record.key] = Meter(partial(_transcripts_of, record))
        return self._meters[record.key]

    def _price_list(self, session: Session) -> PriceList:
        self._prices = self._prices or pricing.prices_for(session)
        return self._prices


def _transcripts_of(record: SpawnRecord) -> Iterator[str]:
    for session_id, agent_id in record.facts.get("attempts", []):
        yield from find_agent_transcripts(session_id, agent_id)
