"""What the limits take a request to cost."""

import time
from collections.abc import Sequence

from audit.pricing.own_prices import own_prices
from audit.pricing.price_list import PriceList
from claude_code.billing import Request
from claude_code.names import plain_name
from claude_code.settings import settings_path
from common.errors import UserError
from hooks.server.limits.meter import Reading, milliseconds
from hooks.session import Session
from resolver.limits import can_be_lifted


def prices_for(session: Session) -> PriceList:
    """The report's, with the user's own. But those may not get round a managed limit, or come from a project."""
    is_managed = not all(map(can_be_lifted, session.policy["limits"]))
    projects_files = [settings_path(scope, session.project) for scope in ("project", "local")]
    is_the_projects = session.settings.origins.get("DELEGATE_VAULT") in projects_files
    try:
        return own_prices(session.project, with_users=not (is_managed or is_the_projects))
    except (UserError, OSError):  # `audit report` names the fault
        return own_prices(session.project, with_users=False)


def reading_of(requests: Sequence[Request], prices: PriceList, opened_at: int) -> Reading:
    midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1)) * 1000
    times = list(map(milliseconds, requests))
    earlier = [request for request, at in zip(requests, times, strict=True) if 0 < at < max(midnight, opened_at)]
    return Reading(len(requests), prices.cost(*requests) or 0, max(times, default=0), prices.cost(*earlier) or 0)


def tell_of_missing_price(session: Session, model: str) -> None:
    name = plain_name(model)
    if session.tell_once(f"no price {name}", f"{name} has no price, so the limits in dollars do not count it."):
        session.record_fault("no price", name)
