"""Compare the models that a run used with its policy, and price the run."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import astuple

from audit.history import SEVERAL, PricedRun, RunFacts, cached_key
from audit.pricing.price_list import PriceList
from audit.usage import Subtotal, Terms, summed
from claude_code.names import FORK, MODELS, effort_on, family, is_above, serves

_FACTS = len(RunFacts.__struct_fields__)

_Rule = tuple[str, str, str, str, tuple[tuple[str, str], ...]]  # agent, model, effort, ceiling, remapped aliases


class _Service(NamedTuple):
    """The models and efforts that a run was served with. Many runs share the same ones."""

    models: str
    efforts: str
    is_off_effort: bool
    due_models: dict[Terms, str]  # the models that the policy wanted instead of the off-policy ones


def assess(run: RunFacts, usage: Sequence[Subtotal], prices: PriceList) -> PricedRun:
    """Return the run with its actual models, its cost, and the same tokens' cost on policy and without the guard."""
    rule = (run.agent, run.resolved_model, run.resolved_effort, run.ceiling, tuple(run.aliases.items()))
    service = _service(frozenset([subtotal.terms for subtotal in usage]), rule, prices)
    unaided_model = run.aliases.get(run.unaided_model, run.unaided_model)
    unpriced: set[str] = set()
    requests = incomplete_requests = 0
    cost = excess = repriced = None
    for subtotal in usage:
        requests += subtotal.requests
        incomplete_requests += subtotal.incomplete_requests
        if (paid := prices.price(subtotal)) is None:
            unpriced.add(subtotal.terms.model)
            continue
        cost = (cost or 0) + paid
        due_model = service.due_models.get(subtotal.terms, "")
        if (on_policy := prices.price(subtotal, due_model) if due_model else paid) is None:
            unpriced.add(due_model)
        else:
            excess = (excess or 0) + paid - on_policy
        if (unaided := prices.price(subtotal, unaided_model) if unaided_model else paid) is None:
            unpriced.add(unaided_model)
        else:
            repriced = (repriced or 0) + unaided - paid
    return PricedRun(  # type: ignore[misc]
        *astuple(run)[:_FACTS],
        served_model=service.models,
        served_effort=service.efforts,
        off_policy=bool(service.due_models),
        off_effort=service.is_off_effort,
        requests=requests,
        incomplete_requests=incomplete_requests,
        tokens=summed([subtotal.tokens for subtotal in usage]),
        cost=cost,
        excess=excess,
        repriced=repriced,
        unpriced_models=SEVERAL.join(sorted(unpriced)),
        usage=usage,
    )


@lru_cache(maxsize=4096)
def _service(served: frozenset[Terms], rule: _Rule, prices: PriceList) -> _Service:
    _, _, due_effort, ceiling, remaps = rule
    models = {terms: prices.model_behind(terms.model) for terms in served if not terms.is_advisor}
    due_aliases = {terms: _due_instead_of(model, rule) for terms, model in models.items()}
    allowed_remaps = {alias: model for alias, model in remaps if not is_above(family(model), ceiling)}
    return _Service(
        models=SEVERAL.join(sorted({terms.model for terms in models})),
        efforts=SEVERAL.join(sorted({terms.effort for terms in models} - {""})),
        is_off_effort=bool(due_effort)
        and any(terms.effort not in ("", due_effort, effort_on(model, due_effort)) for terms, model in models.items()),
        due_models={terms: allowed_remaps.get(alias, alias) for terms, alias in due_aliases.items() if alias},
    )


def _due_instead_of(model: str, rule: _Rule) -> str:
    """Return the alias that the policy sets in place of a model, or "" if the model is on policy or unknown."""
    agent, resolved_model, _, ceiling, remaps = rule
    is_above_ceiling = is_above(family(model), ceiling)  # no remap puts such a model on policy
    served_as = [alias for alias in MODELS if serves(model, alias, {} if is_above_ceiling else dict(remaps))]
    if not served_as:
        return ""
    if resolved_model in MODELS:
        return "" if resolved_model in served_as else resolved_model
    is_too_expensive = all(is_above(alias, ceiling) for alias in served_as)
    return ceiling if is_too_expensive and cached_key(agent) != FORK else ""  # a fork has its parent's model
