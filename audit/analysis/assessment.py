"""Holding what a run was served against its policy, and pricing it."""

from collections.abc import Sequence
from functools import cache

from audit.history import SEVERAL, PricedRun, cached_key
from audit.pricing.price_list import Picodollars, PriceList
from audit.usage import Subtotal, summed
from claude_code.names import FORK, MODELS, is_above, serves


def assess(run: PricedRun, usage: Sequence[Subtotal], prices: PriceList) -> None:
    """Fills in what the run was served, what that cost, and what it would have cost on policy or unaided."""
    served = {subtotal.terms for subtotal in usage if not subtotal.terms.is_advisor}
    due_instead = {terms.model: _due_instead_of(terms.model, run) for terms in served}
    efforts = {terms.effort for terms in served if terms.effort}
    run.served_model = SEVERAL.join(sorted(due_instead))
    run.served_effort = SEVERAL.join(sorted(efforts))
    run.off_policy = any(due_instead.values())
    run.off_effort = bool(run.resolved_effort and efforts - {run.resolved_effort})
    run.requests = sum(subtotal.requests for subtotal in usage)
    run.incomplete_requests = sum(subtotal.incomplete_requests for subtotal in usage)
    run.tokens = summed([subtotal.tokens for subtotal in usage])

    costs: list[Picodollars] = []
    excesses: list[Picodollars] = []
    savings: list[Picodollars] = []
    unpriced: set[str] = set()

    def price(subtotal: Subtotal, as_model: str = "") -> Picodollars | None:
        as_model = run.aliases.get(as_model, as_model)
        amount = prices.price(subtotal, as_model)
        if amount is None:
            unpriced.add(as_model or subtotal.terms.model)
        return amount

    for subtotal in usage:
        if (cost := price(subtotal)) is None:
            continue
        costs.append(cost)
        due_model = due_instead.get(subtotal.terms.model)
        if (on_policy := price(subtotal, due_model) if due_model else cost) is not None:
            excesses.append(cost - on_policy)
        if (unaided := price(subtotal, run.unaided_model) if run.unaided_model else cost) is not None:
            savings.append(unaided - cost)
    run.cost = sum(costs) if costs else None
    run.excess = sum(excesses) if excesses else None
    run.saved = sum(savings) if savings else None
    run.unpriced_models = SEVERAL.join(sorted(unpriced))


def _due_instead_of(model: str, run: PricedRun) -> str:
    """The alias that the policy wanted in place of a model, or "" if the model is on policy or of no known family."""
    served_as = _aliases_that_give(model, tuple(run.aliases.items()))
    if not served_as:
        return ""
    if run.resolved_model in MODELS:
        return "" if run.resolved_model in served_as else run.resolved_model
    is_too_dear = all(is_above(alias, run.ceiling) for alias in served_as)
    return run.ceiling if is_too_dear and cached_key(run.agent) != FORK else ""  # a fork has its parent's model


@cache
def _aliases_that_give(model: str, remaps: tuple[tuple[str, str], ...]) -> list[str]:
    return [alias for alias in MODELS if serves(model, alias, dict(remaps))]
