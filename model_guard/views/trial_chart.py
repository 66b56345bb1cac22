"""A chart of how the interval around a change's cost has narrowed, run by run."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from audit.analysis.savings import Comparison, Look, Saving
from audit.analysis.trials.words import difference, ratio_range
from model_guard.views.savings import change_name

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


class Chart(NamedTuple):
    title: str
    caption: str
    svg: Markup


def charts(saving: Saving) -> list[Chart]:
    """Of the changes on which most was spent."""
    return [
        Chart(f"The cost of a run: {change_name(comparison)}", _caption(comparison), _svg(comparison))
        for comparison in saving.comparisons[:_MOST_CHARTS]
    ]


def _caption(comparison: Comparison) -> str:
    baseline = "the trial's other runs" if comparison.baseline.basis == "trial" else "past runs"
    answer = "It is too early to tell" if comparison.finding == "too early" else _answer(comparison)
    return f"{answer}, against {baseline}. The true figure very likely lies in the band, which narrows with each run."


def _answer(comparison: Comparison) -> str:
    return f"A run costs {difference(comparison.ratio.estimate)}"


def _svg(comparison: Comparison) -> Markup:
    """The band is the interval. A verdict comes when it leaves the line of the same cost."""
    every_look = comparison.looks()
    looks = [every_look[round(step * (len(every_look) - 1) / _STEPS)] for step in range(_STEPS + 1)]
    highs, lows = (_points([getattr(look.ratio, bound) for look in looks]) for bound in ("high", "low"))
    rules = (
        _RULE.format(left=_LEFT, right=_RIGHT, y=_y(at), label=label, colour="--ink" if at == 1 else "--rule")
        for at, label in _RULES.items()
    )
    return _CHART.format(
        label=f"{_answer(comparison)}, and very likely between {ratio_range(comparison.ratio)}",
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
    height = min(1, max(-1, math.log(ratio, _WIDEST)))
    return round((_TOP + _BOTTOM) / 2 - height * (_BOTTOM - _TOP) / 2, 1)


def _moment(look: Look) -> str:
    return f"{look.time.astimezone():%Y-%m-%d}, {look.runs:,} runs"
