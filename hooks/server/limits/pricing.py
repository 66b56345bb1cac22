"""Price a request for the purpose of the limits."""

from collections.abc import Sequence

from audit.pricing.own_prices import own_prices
from audit.pricing.price_list import Picodollars, PriceList
from audit.usage import subtotals
from claude_code.billing import Request
from claude_code.names import bare_model, family, plain_name
from claude_code.settings import settings_path
from common.errors import UserError
from common.i18n import Translatable
from hooks.session import Session
from resolver.limits import can_be_lifted

_CLIENTS_GUESS = "opus"  # the client bills any model that it does not know at this model's rates


def prices_for(session: Session) -> PriceList:
    """Return the report's prices. The user's own may not get round a managed limit, or come from a project."""
    is_managed = not all(map(can_be_lifted, session.policy["limits"]))
    projects_files = [settings_path(scope, session.project) for scope in ("project", "local")]
    is_the_projects = session.settings.origins.get("DELEGATE_VAULT") in projects_files
    try:
        return own_prices(session.project, with_users=not (is_managed or is_the_projects))
    except (UserError, OSError):  # `audit report` names the error
        return own_prices(session.project, with_users=False)


def cost_of(requests: Sequence[Request], prices: PriceList, *, is_metered: bool, client_guesses: bool) -> Picodollars:
    """Return what requests cost. A model with no price is left to the client's total, or estimated if there is none."""
    cost = 0
    for subtotal in subtotals(requests):
        price = prices.price(subtotal)
        if price is None and not is_metered:
            alias = "" if client_guesses else family(prices.model_behind(subtotal.terms.model))
            price = prices.price(subtotal, as_model=alias or _CLIENTS_GUESS)
        cost += price or 0
    return cost


def is_another_vendors(model: str, prices: PriceList) -> bool:
    name = bare_model(prices.model_behind(model))
    return "claude" not in name and not family(name)


def overbilling(request: Request, prices: PriceList) -> Picodollars:
    """Return how much more than our price the client bills for a request to another vendor's model."""
    if bare_model(request.model) in prices.client.rates:
        return 0
    as_billed = PriceList(client=prices.client).total(subtotals([request]), as_model=_CLIENTS_GUESS)
    return (as_billed or 0) - (prices.cost(request) or 0)


def tell_of_missing_price(session: Session, model: str) -> None:
    name = plain_name(model)
    message = Translatable(
        "{name} has no price, so the limits count it as Claude Code does, at Opus's rates.", name=name
    )
    if session.tell_once(f"no price {name}", message):
        session.record_error("no price", name)
