"""One session's agents and what they have used, kept up to date from the mod's questions."""

from __future__ import annotations

import time

from audit.pricing.price_list import PriceList, load_prices, usd
from claude_code.names import MAX_NAME_LENGTH, plain_name
from claude_code.settings import ClientSettings, settings_path
from common.errors import UserError
from delegate.config import load_config, price_file
from hooks.fail_open import record_exception, record_fault
from hooks.server.limits import words
from hooks.server.limits.meter import Meter
from hooks.server.limits.spending import Account, SessionSpending
from resolver.limits import MONEY_KEYS, Used, can_be_lifted, identity, nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hooks.events.context import Context
    from resolver.policy_data import Limit

_FLUSH_SECONDS = 1  # by when the client has surely written an ended agent's transcript


class Budget:
    def __init__(self, session_id: str) -> None:
        self.spending = SessionSpending(session_id)
        self.spending.open()
        self.running: set[str] = set()
        self.admitted: set[str] = set()  # the keys of spawns that were let through and have no agent yet
        self.plan_percent: float | None = None
        self._prices: PriceList | None = None
        self._meters: dict[str, Meter] = {}
        self._ended: dict[str, float] = {}  # agent ID to when, until its transcript has been read to the end

    def limits(self, context: Context) -> list[Limit]:
        """Those that the person has not lifted. None holds while spending cannot be recorded."""
        limits = context.policy["limits"]
        if limits and self.spending.fault:
            if context.tell_once("unwritable spending", "Spending cannot be recorded, so the limits do not hold."):
                record_exception(context.event, self.spending.fault)
            return []
        answers = self.spending.answers
        return [limit for limit in limits if not (can_be_lifted(limit) and answers.get(identity(limit)) == "lifted")]

    def used(self, context: Context, agent_id: str = "") -> Used:
        account = self.spending.accounts.get(agent_id)
        has_day_limit = any(limit["key"] == "day_usd" for limit in context.policy["limits"])
        return Used(
            run_usd=usd(account.cost) if account else 0,
            session_usd=usd(self.spending.total),
            day_usd=usd(self.spending.day.total()) if has_day_limit else None,
            session_agents=len(self.spending.accounts) + len(self.admitted),
            plan_percent=self.plan_percent,
        )

    def account(self, context: Context) -> Account:
        """That of the question's agent, opened if this is the first that we hear of it."""
        event = context.event
        self.admitted.discard(event.text("spawn_key"))
        agent_id = event.text("agent_id")
        if agent_id not in self.spending.accounts:
            self.spending.keep(Account(agent_id, event.text("agent_type")[:MAX_NAME_LENGTH]))
        return self.spending.accounts[agent_id]

    def turn_began(self, context: Context, model: str, effort: str) -> None:
        account = self.account(context)
        self.spending.keep(account._replace(model=model, effort=effort))
        self.running.add(account.agent_id)
        self._ended.pop(account.agent_id, None)

    def count_request(self, context: Context) -> None:
        account, usage = self.account(context), context.event.fields["usage"]
        if account.agent_id not in self._meters:
            self._prices = self._prices or _prices(context)
            self._meters[account.agent_id] = Meter(account, context.event.text("transcript_path"), self._prices)
        meter = self._meters[account.agent_id]
        is_priced = meter.add_step(usage)
        cost = meter.by_steps()
        if any(limit["key"] in MONEY_KEYS for limit in context.policy["limits"]):
            cost = max(cost, meter.by_transcript())
            if not is_priced:
                _tell_of_missing_price(context, plain_name(usage["model"]))
        self.spending.keep(account._replace(model=usage["model"], requests=account.requests + 1, cost=cost))

    def turn_ended(self, agent_id: str) -> None:
        self.running.discard(agent_id)
        if agent_id in self._meters:
            self._ended[agent_id] = time.monotonic()

    def settle_ended(self) -> None:
        """Brings each ended agent's cost to the figure that `audit report` will give."""
        for agent_id, ended_at in list(self._ended.items()):
            cost = self._meters[agent_id].by_transcript()
            self.spending.keep(self.spending.accounts[agent_id]._replace(cost=cost))
            if time.monotonic() - ended_at > _FLUSH_SECONDS:
                del self._ended[agent_id], self._meters[agent_id]

    def status(self, context: Context) -> str:
        """The status line, or "" before there is an agent."""
        accounts = self.spending.accounts
        if not accounts:
            return ""
        limits, used = self.limits(context), self.used(context)
        shares = [nearest(limits, "", used._replace(run_usd=None))]
        for account in map(accounts.__getitem__, self.running):
            shares.append(nearest(limits, account.agent, Used(run_usd=usd(account.cost))))
        fullest = max(filter(None, shares), key=lambda share: share[0], default=None)
        return words.status(len(accounts), len(self.running), usd(self.spending.total), fullest)


def _prices(context: Context) -> PriceList:
    """The report's, with the user's own. But those may not get round a managed limit, or come from a project."""
    is_managed = not all(map(can_be_lifted, context.policy["limits"]))
    projects_files = [settings_path(scope, context.project) for scope in ("project", "local")]
    if is_managed or ClientSettings(context.project).origins.get("DELEGATE_VAULT") in projects_files:
        return PriceList()
    try:
        return load_prices(price_file(load_config(context.project)))
    except (UserError, OSError):  # `audit report` names the fault
        return PriceList()


def _tell_of_missing_price(context: Context, model: str) -> None:
    if context.tell_once(f"no price {model}", f"{model} has no price, so the limits in dollars do not count it."):
        record_fault(context.event, "no price", model)
