"""Draw a chart of how the interval around a trial's cost has narrowed, turn by turn."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from markupsafe import Markup

from audit.analysis.intervals import Interval
from audit.analysis.savings import Saving
from audit.analysis.trials.evidence import Evidence, outcome_of
from audit.analysis.trials.results import Comparison
from audit.analysis.trials.words import arm_names, difference

_MOST_CHARTS = 4
_STEPS = 60
_LEFT, _RIGHT, _TOP, _BOTTOM = 74, 436, 8, 168
_WIDEST = 4  # times the cost, and a quarter of it
_RULES = {4: "4 times", 2: "twice", 1: "same cost", 0.5: "half", 0.25: "a quarter"}

_CHART = Markup("""\
<svg viewBox="0 0 440 190" role="img" aria-label="{label}" font-size="12" fill="var(--soft)"
 style="width: 100%; max-width: 36rem; height: auto"><title>{label}</title>
<polygon points="{band}" fill="var(--blue)" opacity=".22"/>
{rules}
<polyline points="{line}" fill="none" stroke="var(--blue)" stroke-width="2"/>
<text x="{left}" y="186">{first}</text><text x="{right}" y="186" text-anchor="end">{last}</text>
</svg>""")
_RULE = Markup("""\
<line x1="{left}" x2="{right}" y1="{y}" y2="{y}" stroke="var({colour})"/>\
<text x="{left}" dx="-6" y="{y}" dy="4" text-anchor="end">{label}</text>""")


class TrialChart(NamedTuple):
    title: str
    caption: str
    svg: Markup


class _Look(NamedTuple):
    """The interval after a number of turns."""

    time: datetime
    turns: int
    ratio: Interval


def charts(saving: Saving) -> list[TrialChart]:
    """Return a chart for each of the comparisons on which most was spent."""
    found = []
    for comparison in saving.comparisons[:_MOST_CHARTS]:
        (candidate, control), looks = arm_names(comparison), list(_looks(comparison))
        ratio = looks[-1].ratio
        answer = f"A turn costs {difference(ratio.estimate)}"
        answer += " so far, which could be chance" if ratio.low <= 1 <= ratio.high else ""
        title = f"The whole cost of a turn: {comparison.agent} on {candidate}, against {control}"
        found.append(TrialChart(title, f"{answer}. The true figure is very likely in the band.", _svg(looks, answer)))
    return found


def _looks(comparison: Comparison) -> Iterator[_Look]:
    evidence = Evidence()
    for turn in comparison.counted:
        evidence.add(outcome_of(turn))
        if evidence.whole_ratio:
            yield _Look(turn.first.timestamp, evidence.turns, evidence.whole_ratio)


def _svg(every_look: Sequence[_Look], label: str) -> Markup:
    looks = [every_look[round(step * (len(every_look) - 1) / _STEPS)] for step in range(_STEPS + 1)]
    highs, lows = (_points([getattr(look.ratio, bound) for look in looks]) for bound in ("high", "low"))
    rules = (
        _RULE.format(left=_LEFT, right=_RIGHT, y=_y(at), label=text, colour="--ink" if at == 1 else "--rule")
        for at, text in _RULES.items()
    )
    return _CHART.format(
        label=label,
        band=" ".join([*highs, *reversed(lows)]),
        line=" ".join(_points([look.ratio.estimate for look in looks])),
        rules=Markup("\n").join(rules),
        first=_moment(looks[0]),
        last=_moment(looks[-1]),
        left=_LEFT,
        right=_RIGHT,
    )


def _points(ratios: Sequence[float]) -> list[str]:
    step = (_RIGHT - _LEFT) / _STEPS
    return [f"{_LEFT + step * index:.1f},{_y(ratio)}" for index, ratio in enumerate(ratios)]


def _y(ratio: float) -> float:
    height = math.log(min(max(ratio, 1 / _WIDEST), _WIDEST), _WIDEST)
    return round((_TOP + _BOTTOM) / 2 - height * (_BOTTOM - _TOP) / 2, 1)


def _moment(look: _Look) -> str:
    return f"{look.time.astimezone():%Y-%m-%d}, {look.turns:,} turns"
