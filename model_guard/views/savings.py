"""Describe what the guard has saved, claiming no more than a trial has shown."""

from typing import NamedTuple

from audit.analysis.savings import Saving
from common.i18n import tr
from model_guard.views.columns import dollars

_WIDEST_SHOWN = 10


class SavingLine(NamedTuple):
    label: str
    figure: str
    detail: str
    is_gain: bool = False


def less_or_more(saving_usd: float) -> str:
    amount = dollars(abs(saving_usd))
    return tr("{amount} more", amount=amount) if saving_usd < 0 else tr("{amount} less", amount=amount)


def saving_line(saving: Saving, repriced_usd: float | None) -> SavingLine:
    if saving.usd is None:
        detail = tr("only a trial (an A/B test) measures it")
        if repriced_usd:
            detail = tr("estimate: {amount} for the same tokens", amount=less_or_more(repriced_usd))
        return SavingLine(tr("Saving"), tr("not measured"), detail)
    estimate, low, high = saving.usd
    if low > 0:
        detail = _range(low, high)
        if high > _WIDEST_SHOWN * estimate:
            detail = tr("at least {amount}, by trial", amount=dollars(low))
        return SavingLine(tr("Saved"), dollars(estimate), detail, is_gain=True)
    if high < 0:
        return SavingLine(tr("Cost more"), dollars(-estimate), _range(-high, -low))
    detail = tr("{amount} so far by trial, which could be chance", amount=less_or_more(estimate))
    return SavingLine(tr("Saving"), tr("cannot tell"), detail)


def _range(low: float, high: float) -> str:
    return tr("{low} to {high}, by trial", low=dollars(low), high=dollars(high))
