"""Holding what a run was served against its policy, and pricing it."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import astuple

from audit.history import SEVERAL, PricedRun, RunFacts, cached_key
from audit.pricing.price_list import Picodollars, PriceList
from audit.usage import Subtotal, summed
from claude_code.names import FORK, MODELS, effort_on, is_above, serves

_FACTS = len(RunFacts.__struct_fields__)


def assess(run: RunFacts, usage: Sequence[Subtotal], prices: PriceList) -> PricedRun:
    """The run with what it was served, what that cost, and what the same tokens cost on policy or unaided."""
    models: set[str] = set()
    efforts: set[str] = set()
    unpriced: set[str] = set()
    is_off_policy = is_off_effort = False
    requests = incomplete_requests = 0
    costs: list[Picodollars] = []
    excesses: list[Picodollars] = []
    repricings: list[Picodollars] = []

    def price(subtotal: Subtotal, as_model: str = "") -> Picodollars | None:
        as_model = run.aliases.get(as_model, as_model)
        amount = prices.price(subtotal, as_model)
        if amount is None:
            unpriced.add(as_model or subtotal.terms.model)
        return amount

    for subtotal in usage:
        terms, due_model = subtotal.terms, ""
        requests += subtotal.requests
        incomplete_requests += subtotal.incomplete_requests
        if not terms.is_advisor:
            models.add(terms.model)
            efforts.add(terms.effort)
            model = prices.model_behind(terms.model)
            due_model = _due_instead_of(model, run)
            if run.resolved_effort and terms.effort not in ("", run.resolved_effort):
                is_off_effort |= terms.effort != effort_on(model, run.resolved_effort)
            is_off_policy |= bool(due_model)
        if (cost := price(subtotal)) is None:
            continue
        costs.append(cost)
        if (on_policy := price(subtotal, due_model) if due_model else cost) is not None:
            excesses.append(cost - on_policy)
        if (unaided := price(subtotal, run.unaided_model) if run.unaided_model else cost) is not None:
            repricings.append(unaided - cost)
    efforts.discard("")
    return PricedRun(  # type: ignore[misc]
        *astuple(run)[:_FACTS],
        served_model=SEVERAL.join(sorted(models)),
        served_effort=SEVERAL.join(sorted(efforts)),
        off_policy=is_off_policy,
        off_effort=is_off_effort,
        requests=requests,
        incomplete_requests=incomplete_requests,
        tokens=summed([subtotal.tokens for subtotal in usage]),
        cost=sum(costs) if costs else None,
        excess=sum(excesses) if excesses else None,
        repriced=sum(repricings) if repricings else None,
        unpriced_models=SEVERAL.join(sorted(unpriced)),
        usage=usage,
    )


def _due_instead_of(model: str, run: RunFacts) -> str:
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
