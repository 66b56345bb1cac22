"""A trial in plain sentences, for a command and a hook alike."""

import math

from audit.analysis.intervals import Interval
from audit.analysis.trials.pace import RECENT_DAYS, Pace
from audit.analysis.trials.results import LIKELY_RATIO, TrialResult, named_in
from claude_code.names import plain_name

SIZES = {0.5: "half as much", LIKELY_RATIO: "a quarter less"}  # the differences for which a length is foretold

_TOLD_AS_TIMES = 3
_WIDEST_RANGE_TOLD = 25
_UNITS = (("year", 365), ("month", 30), ("week", 7))


def verdict_line(result: TrialResult) -> str:
    """The whole answer, for someone who reads no further."""
    return f"{plain_name(result.agent)}: {_finding(result)}"


def range_line(result: TrialResult) -> str:
    ratio = result.evidence.cost_ratio
    if ratio is None or ratio.high > _WIDEST_RANGE_TOLD * ratio.low:
        return ""
    so_far = f"So far a run costs {difference(ratio.estimate)}. " if result.verdict in ("undecided", "worse") else ""
    return f"{so_far}The true figure is very likely between {ratio_range(ratio)}."


def trouble_line(result: TrialResult) -> str:
    """A small gap takes thousands of runs to see, so this says only how large a one is ruled out."""
    gap = result.evidence.trouble_gap
    if gap is None or result.verdict == "worse":
        return ""
    if gap.high <= 0:
        return "Fewer of its runs had trouble."
    return f"At worst, {math.ceil(100 * gap.high)} more runs in 100 have trouble. A larger gap is ruled out."


def forecast_lines(pace: Pace, share: float) -> list[str]:
    """How long a trial that has not begun will take."""
    if pace.runs_per_day:
        heading = f"At your pace of {_rate(pace.runs_per_day)}, a verdict takes about:"
    else:
        heading = f"It has not run in {RECENT_DAYS} days, so your pace is unknown. A verdict takes about:"
    return [heading, *(f"  {trial_length(pace, ratio, share)} if it costs {size}" for ratio, size in SIZES.items())]


def trial_length(pace: Pace, ratio: float, share: float = 50) -> str:
    runs = pace.runs_to_show(ratio, share)
    days = pace.days_for(runs)
    return f"{_span(days)} ({rounded(runs):,} runs)" if days else f"{rounded(runs):,} runs"


def ratio_range(ratio: Interval) -> str:
    return f"{difference(ratio.low)} and {difference(ratio.high)}"


def difference(ratio: float) -> str:
    if ratio >= _TOLD_AS_TIMES:
        return f"{ratio:,.0f} times as much"
    percent = 100 * abs(ratio - 1)
    size = f"{percent:.1f}" if percent < 1 or 99 < percent < 100 else f"{percent:.0f}"
    return f"{size}% {'less' if ratio < 1 else 'more'}"


def more_runs(runs: int) -> str:
    return "1 more run" if runs == 1 else f"{rounded(runs):,} more runs"


def rounded(runs: int) -> int:
    """To two figures, since it is a guess."""
    return round(runs, min(0, 2 - len(str(runs))))


def _finding(result: TrialResult) -> str:
    evidence, ratio = result.evidence, result.evidence.cost_ratio
    candidate, control = _names(result)
    if result.verdict == "worse":
        ours, theirs = (f"{arm.troubled:,} of {arm.runs:,}" for arm in (evidence.candidate, evidence.control))
        return f"{candidate} does worse. {ours} runs had trouble, against {theirs} on {control}."
    if result.verdict != "undecided":
        figure = f" A run costs {_compared(ratio.estimate)} on {control}." if ratio else ""
        return f"{candidate} is {result.verdict}.{figure}"
    if not result.runs_needed:
        return f"{candidate} costs about the same as {control}."
    if result.state == "ended":
        return f"the trial of {candidate} was stopped too early to tell."
    wait = f" ({_span(result.days_needed)})" if result.days_needed and result.state == "running" else ""
    return f"too early to tell about {candidate}. It needs about {more_runs(result.runs_needed)}{wait}."


def _compared(ratio: float) -> str:
    return f"{difference(ratio)} {'as' if ratio >= _TOLD_AS_TIMES else 'than'}"


def _names(result: TrialResult) -> tuple[str, str]:
    """Of the candidate and the control, with efforts only where the trial names one."""
    named, control = named_in(result.id), result.control
    if not named.model:
        return f"{plain_name(named.effort)} effort", f"{plain_name(control.effort) or 'its usual'} effort"
    usual = str(control) if named.effort else control.model
    return plain_name(str(named)), plain_name(usual) or "its usual model"


def _span(days: float) -> str:
    unit, length = next(((unit, length) for unit, length in _UNITS if days >= 2 * length), ("day", 1))
    number = math.ceil(days) if unit == "day" else round(days / length)
    return f"{number:,} {unit}{'s' * (number != 1)}"


def _rate(runs_per_day: float) -> str:
    unit, number = ("day", runs_per_day) if runs_per_day >= 1 else ("month", runs_per_day * RECENT_DAYS)
    return f"{number:,.0f} run{'s' * (round(number) != 1)} a {unit}"
