"""The words for what the guard has saved, which claim no more than its interval shows."""

from typing import NamedTuple

from audit.analysis.advice.undoing import Regret
from audit.analysis.savings import Comparison, Saving
from audit.analysis.trials.results import named_in
from audit.analysis.trials.words import more_runs, rounded
from model_guard.views.columns import counted, dollars

_WIDEST_TOLD = 10
_BASES = {"trial": "by trial", "history": "against past runs"}


class SavingLine(NamedTuple):
    label: str
    figure: str
    detail: str
    is_gain: bool = False


def saving_lines(saving: Saving, regrets: list[Regret]) -> list[SavingLine]:
    """The total, and then each change that cost more, unless that is all of it."""
    if len(saving.comparisons) == len(regrets) == 1:
        return [_regret_line(regrets[0])]
    return [_total_line(saving), *map(_regret_line, regrets)]


def change_name(comparison: Comparison) -> str:
    change = comparison.change
    return f"{comparison.agent} on {named_in(change.trial) if change.trial else change.after}"


def _total_line(saving: Saving) -> SavingLine:
    if not saving.moved_runs:
        return SavingLine("Saving", "none yet", "the guard has moved no run")
    if saving.usd is None:
        moved = counted(saving.moved_runs, "moved run")
        return SavingLine("Saving", "unknown", f"no runs to compare {moved} with")
    estimate, low, high = saving.usd
    basis = " and ".join(sorted({_BASES[each.baseline.basis] for each in saving.comparisons}, reverse=True))
    if saving.finding == "saved":
        is_open_ended = high > _WIDEST_TOLD * estimate  # as where some agent has only a run or two
        bounds = f"at least {dollars(low)}" if is_open_ended else f"{dollars(low)} to {dollars(high)}"
        return SavingLine("Saved", dollars(estimate), f"{bounds}, {basis}", is_gain=True)
    if saving.finding == "cost more":
        return SavingLine("Cost more", dollars(-estimate), f"{dollars(-high)} to {dollars(-low)}, {basis}")
    so_far = f"{dollars(abs(estimate))} {'less' if estimate > 0 else 'more'} so far"
    return SavingLine("Saving", "too early", f"{so_far}; {_what_it_needs(saving)}")


def _what_it_needs(saving: Saving) -> str:
    """Going by the change on which most was spent, of those that are still open."""
    first = next((each for each in saving.comparisons if each.finding == "too early"), None)
    if first is None:
        return "the changes cancel out"
    if (needed := first.runs_needed) is None:
        return f"needs a trial of about {rounded(first.runs_of_a_trial):,} runs"
    return f"needs about {more_runs(needed)}" if needed else "the costs are within about 10%"


def _regret_line(regret: Regret) -> SavingLine:
    estimate, low, high = regret.comparison.saved_usd
    detail = f"{dollars(-high)} to {dollars(-low)}: {change_name(regret.comparison)}"
    return SavingLine("Cost more", dollars(-estimate), detail if regret.undo else f"{detail}, since undone")
