"""The words for what the guard has saved, which claim no more than a trial has shown."""

from typing import NamedTuple

from audit.analysis.savings import Saving
from model_guard.views.columns import dollars

_WIDEST_SHOWN = 10


class SavingLine(NamedTuple):
    label: str
    figure: str
    detail: str
    is_gain: bool = False


def saving_line(saving: Saving, repriced_usd: float | None) -> SavingLine:
    if saving.usd is None:
        if not repriced_usd:
            return SavingLine("Saving", "not measured", "only a trial measures it")
        estimate_alone = f"{dollars(abs(repriced_usd))} {'less' if repriced_usd > 0 else 'more'}"
        return SavingLine("Saving", "not measured", f"estimate: {estimate_alone} for the same tokens")
    estimate, low, high = saving.usd
    if low > 0:
        bounds = f"at least {dollars(low)}" if high > _WIDEST_SHOWN * estimate else f"{dollars(low)} to {dollars(high)}"
        return SavingLine("Saved", dollars(estimate), f"{bounds}, by trial", is_gain=True)
    if high < 0:
        return SavingLine("Cost more", dollars(-estimate), f"{dollars(-high)} to {dollars(-low)}, by trial")
    so_far = f"{dollars(abs(estimate))} {'less' if estimate > 0 else 'more'} so far"
    return SavingLine("Saving", "cannot tell", f"{so_far} by trial, which could be chance")
