"""A trial in plain sentences, which say what was measured and what was not."""

import math
from collections.abc import Iterator
from functools import reduce

from audit.analysis.command_lines import guard_command
from audit.analysis.intervals import Interval
from audit.analysis.trials.evidence import FEWEST_RATED
from audit.analysis.trials.pace import HALF, RECENT_DAYS, THREE_QUARTERS, Pace
from audit.analysis.trials.results import Comparison, TrialResult, named_in
from claude_code.names import plain_name
from common.i18n import N_, Translatable

SIZES = {HALF: "half as much", THREE_QUARTERS: "25% less"}

_SHOWN_AS_TIMES = 2
_UNITS = (
    (N_("{number:,} years"), 365),
    (N_("{number:,} months"), 30),
    (N_("{number:,} weeks"), 7),
)
_NO_QUALITY = "Quality was not measured"
_ENDINGS = {"stopped": N_("The trial is stopped."), "adopted": N_("You have adopted it.")}


def verdict_line(result: TrialResult) -> str:
    return Translatable("{agent}: {verdict}", agent=plain_name(result.agent), verdict=_finding(result))


def summary(result: TrialResult) -> str:
    """Return the whole answer, for someone who reads no further."""
    caveats = []
    if result.verdict == "cheaper" and (whole := result.evidence.whole_ratio) and whole.high >= 1:
        caveats.append(Translatable("It is too early to say whether your whole bill falls."))
    if result.evidence.turns and result.verdict != "worse" and not result.evidence.quality_gap:
        caveats.append(Translatable("Quality was not measured."))
    return reduce(
        lambda text, caveat: Translatable("{text} {caveat}", text=text, caveat=caveat), caveats, verdict_line(result)
    )


def measurements(result: TrialResult) -> Iterator[str]:
    """Yield a sentence or two on each thing that a trial measures."""
    evidence = result.evidence
    if result.is_drawn_by_run or not (evidence.control.turns and evidence.candidate.turns):
        return
    yield f"The agent's own cost: {_measured(evidence.own_ratio, 'its runs have no cost or no price')}"
    whole = _measured(evidence.whole_ratio, "a transcript or a price is missing")
    yield f"The whole turn's cost, with the main conversation: {whole}"
    yield _quality(result)


def state_line(result: TrialResult) -> str:
    if result.entry is None:
        return "It is not a trial of this policy."
    if ended := result.entry["ended"]:
        return Translatable(_ENDINGS.get(ended, N_("The trial has ended.")))
    if result.is_paused_here:
        stop = guard_command("trial stop", result.agent)
        return Translatable("The trial is paused on this machine. To end it for everyone: `{command}`", command=stop)
    return Translatable("The trial is paused, since {reason}.", reason=result.obstacle) if result.obstacle else ""


def forecast_lines(pace: Pace, percent: float) -> list[str]:
    """Return how long a trial that has not begun will take."""
    if pace.turns_per_day:
        heading = f"You use it in {_rate(pace.turns_per_day)}, so a verdict takes about:"
    else:
        heading = f"It has not run in {RECENT_DAYS} days, so your pace is unknown. A verdict takes about:"
    lines = [heading, *(f"  {trial_length(pace, ratio, percent)} if it costs {size}" for ratio, size in SIZES.items())]
    if pace.turns_per_day and not pace.ends_in_time(percent):
        lines.append("That is too slow to be of much use, unless a team pools its runs.")
    return lines


def trial_length(pace: Pace, ratio: float, percent: float = 50) -> str:
    turns = pace.turns_to_show(ratio, percent)
    days = pace.days_for(turns)
    length = Translatable("{turns:,} turns", turns=_rounded(turns))
    return Translatable("{span} ({length})", span=_span(days), length=length) if days else length


def difference(ratio: float) -> str:
    if ratio >= _SHOWN_AS_TIMES:
        times = f"{ratio:,.{1 if ratio < 10 else 0}f}"
        return Translatable("{times} times as much", times=times)
    percent = 100 * abs(ratio - 1)
    size = f"{percent:.1f}" if percent < 1 or 99 < percent < 100 else f"{percent:.0f}"
    if size == "0.0":
        return Translatable("the same")
    return Translatable("{size}% less", size=size) if ratio < 1 else Translatable("{size}% more", size=size)


def arm_names(comparison: Comparison) -> tuple[str, str]:
    """Return the candidate and the control, with efforts only where the trial names one."""
    named, control = named_in(comparison.id), comparison.control
    if not named.model:
        candidate = Translatable("{effort} effort", effort=plain_name(named.effort))
        effort = plain_name(control.effort)
        usual = Translatable("{effort} effort", effort=effort) if effort else Translatable("its usual effort")
        if control.model:
            usual = Translatable("{effort} on {model}", effort=usual, model=plain_name(control.model))
        return candidate, usual
    model = plain_name(str(control) if named.effort else control.model)
    return plain_name(str(named)), model or Translatable("its usual model")


def _finding(result: TrialResult) -> str:
    own, whole = result.evidence.own_ratio, result.evidence.whole_ratio
    candidate, control = arm_names(result)
    if result.is_drawn_by_run:
        return f"release 0.3 drew these runs of {candidate} one by one, which cannot support a verdict."
    if result.verdict == "worse":
        return Translatable(
            "{candidate} does worse than {control}. {trouble}",
            candidate=candidate,
            control=control,
            trouble=_trouble(result),
        )
    if result.verdict == "undecided" or own is None or whole is None:
        return _why_undecided(result, candidate, control)
    if result.verdict == "cheaper":
        return Translatable(
            "{candidate} is cheaper than {control}. The agent costs {difference}.",
            candidate=candidate,
            control=control,
            difference=difference(own.estimate),
        )
    subject, ratio = (Translatable("The agent"), own) if own.low > 1 else (Translatable("The whole turn"), whole)
    return Translatable(
        "{candidate} is more expensive than {control}. {subject} costs {difference}.",
        candidate=candidate,
        control=control,
        subject=subject,
        difference=difference(ratio.estimate),
    )


def _why_undecided(result: TrialResult, candidate: str, control: str) -> str:
    own, whole, needed = result.evidence.own_ratio, result.evidence.whole_ratio, result.turns_needed
    if own and needed is None:
        agent = Translatable(
            "no verdict on {candidate} against {control}. The agent costs {difference}",
            candidate=candidate,
            control=control,
            difference=difference(own.estimate),
        )
        if whole is None:
            return Translatable("{agent}, but the whole turn's cost was not measured.", agent=agent)
        return Translatable(
            "{agent}, but so far the whole turn costs {difference}.", agent=agent, difference=difference(whole.estimate)
        )
    if not needed:
        return Translatable(
            "the agent costs about the same on {candidate} as on {control}.", candidate=candidate, control=control
        )
    if result.evidence.is_concentrated:
        return Translatable(
            "cannot tell whether {candidate} is cheaper than {control}: a few tasks make up most of the cost.",
            candidate=candidate,
            control=control,
        )
    if result.state == "ended":
        return Translatable("the trial of {candidate} ended too early to tell.", candidate=candidate)
    more = Translatable("1 more turn") if needed == 1 else Translatable("{turns:,} more turns", turns=_rounded(needed))
    if result.days_needed and result.state == "running":
        more = Translatable("{turns} ({span})", turns=more, span=_span(result.days_needed))
    return Translatable(
        "too early to tell whether {candidate} is cheaper than {control}. It needs about {more}.",
        candidate=candidate,
        control=control,
        more=more,
    )


def _trouble(result: TrialResult) -> str:
    evidence = result.evidence
    ours, theirs = evidence.candidate, evidence.control
    if (gap := evidence.trouble_gap) and gap.low > 0:
        return Translatable(
            "{bad:,} of {turns:,} turns had trouble, against {usual_bad:,} of {usual_turns:,}.",
            bad=ours.troubled,
            turns=ours.turns,
            usual_bad=theirs.troubled,
            usual_turns=theirs.turns,
        )
    return Translatable(
        "{bad:,} of {turns:,} rated turns were bad, against {usual_bad:,} of {usual_turns:,}.",
        bad=ours.rated_bad,
        turns=ours.rated,
        usual_bad=theirs.rated_bad,
        usual_turns=theirs.rated,
    )


def _measured(ratio: Interval | None, obstacle: str) -> str:
    if ratio is None:
        return f"not measured, since {obstacle}."
    if not ratio.is_bounded:
        return f"{difference(ratio.estimate)} so far, which could be chance."
    if ratio.low <= 1 <= ratio.high:
        bounds = f"{difference(ratio.low)} to {difference(ratio.high)}"
        return f"{difference(ratio.estimate)} so far, but it could be anything from {bounds}."
    return (
        f"{difference(ratio.estimate)}, and very likely between {difference(ratio.low)} and {difference(ratio.high)}."
    )


def _quality(result: TrialResult) -> str:
    candidate, control, gap = result.evidence.candidate, result.evidence.control, result.evidence.quality_gap
    if gap is None:
        rated = f"{control.rated:,} and {candidate.rated:,} are" if control.rated + candidate.rated else "none is"
        return (
            f"{_NO_QUALITY}: a wrong answer looks like any other. That takes {FEWEST_RATED} rated turns on each side, "
            f"and {rated} rated. `model-guard rate` rates them."
        )
    counts = f"Quality: {candidate.rated_bad:,} of {candidate.rated:,} rated turns were bad, against "
    counts += f"{control.rated_bad:,} of {control.rated:,} on {arm_names(result)[1]}."
    if gap.low <= 0 < gap.high:
        return f"{counts} It could still be worse by up to {math.ceil(100 * gap.high)} turns in 100."
    return counts


def _rounded(turns: int) -> int:
    """Round to two figures, since it is a guess."""
    return round(turns, min(0, 2 - len(str(turns))))


def _span(days: float) -> str:
    for span, length in _UNITS:
        if days >= 2 * length:
            return Translatable(span, number=round(days / length))
    return Translatable("1 day") if math.ceil(days) == 1 else Translatable("{number:,} days", number=math.ceil(days))


def _rate(per_day: float) -> str:
    unit, number = ("day", per_day) if per_day >= 1 else ("month", per_day * RECENT_DAYS)
    return f"{number:,.0f} turn{'s' * (round(number) != 1)} a {unit}"
